import type { DeliveryAttempt } from "../../contract/endpoints.ts";
import { post } from "../api.ts";
import { SHORT_TIME, words } from "../format.ts";
import type { List } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Card } from "../parts/layout.tsx";
import { type Column, More, Table } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { Badges } from "../payments/standing.tsx";
import { linkTo } from "../place.ts";

const FAILURES: Record<NonNullable<DeliveryAttempt["failure"]>, string> = {
  http_error: "Refused",
  redirect: "Redirected",
  timeout: "No answer in time",
  private_address: "The address is private",
  name_not_found: "The name is not found",
  certificate: "Bad certificate",
  connection: "No connection",
};

function sequelOf({ status, failure, nextAttemptAt }: DeliveryAttempt): string | null {
  if (status === "DELIVERED") return failure && "A later attempt delivered it";
  if (status === "FAILED") return "Given up";
  return nextAttemptAt ? `Next attempt on ${SHORT_TIME.format(new Date(nextAttemptAt))}` : "Its endpoint is not active";
}

const COLUMNS: Column<DeliveryAttempt>[] = [
  [
    "Event",
    ({ type, paymentId, url }) => (
      <div class="effect">
        <a href={linkTo(`/payments/${paymentId}`)}>{words(type)}</a>
        <Below>{url}</Below>
      </div>
    ),
  ],
  [
    "Result",
    (attempt) => (
      <>
        <Badges of={[attempt.failure ? [FAILURES[attempt.failure], "bad"] : ["Delivered", "good"]]} />
        <Below>{sequelOf(attempt)}</Below>
      </>
    ),
  ],
  ["Answer", ({ httpStatus, durationMs }) => `${httpStatus ?? "None"}, after ${durationMs.toLocaleString("en")} ms`],
  ["Attempt", ({ attempt }) => attempt],
  ["When", ({ attemptedAt }) => <Time of={attemptedAt} isExact />],
  [
    "",
    ({ endpointId, eventId }) => (
      <Action
        key={endpointId + eventId}
        title="Send again"
        route="resendToEndpoint"
        act={() => post(`/webhook-endpoints/${endpointId}/resend`, { eventId }).then(() => "It will be sent again.")}
      >
        <p>The endpoint gets this event again, with the same id.</p>
      </Action>
    ),
    "number",
  ],
];

export function Attempts({ title, of }: { title: string; of: List<DeliveryAttempt> }) {
  return of.value?.length ? (
    <Card title={title}>
      <Table of={of.value} columns={COLUMNS} />
      <More of={of} />
    </Card>
  ) : null;
}
