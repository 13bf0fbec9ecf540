import type { DeliveryAttempt, Resent, WebhookEndpoint } from "../../contract/endpoints.ts";
import { Register } from "../access/access-page.tsx";
import { post } from "../api.ts";
import { count, words } from "../format.ts";
import { useList } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Field } from "../parts/fields.tsx";
import { startOfDay } from "../parts/filters.tsx";
import type { Column } from "../parts/table.tsx";
import { Below, Status, Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";
import { Attempts } from "./attempts.tsx";

async function resendSince(id: string, day: string | undefined): Promise<string> {
  const resent = await post<Resent>(`/webhook-endpoints/${id}/resend`, { since: startOfDay(day) });
  return `${count(resent.count, "event")} will be sent again.${resent.hasMore ? " There are more, so repeat this." : ""}`;
}

const COLUMNS: Column<WebhookEndpoint>[] = [
  [
    "Address",
    ({ id, merchantId, url, types }) => (
      <div class="effect">
        <a href={linkTo(`/access/${merchantId}`, { endpoint: id })}>{url}</a>
        <Below>{types?.map(words).join(", ") ?? "All events"}</Below>
      </div>
    ),
  ],
  [
    "State",
    ({ status, failingSince }) => (
      <>
        <Status of={status} />
        <Below>{failingSince && ["Failing since ", <Time of={failingSince} />]}</Below>
      </>
    ),
  ],
  [
    "",
    ({ id }) => (
      <Action title="Send again" route="resendToEndpoint" act={({ since }) => resendSince(id, since)}>
        <Field title="The events that were given up, from this day on" name="since" type="date" />
      </Action>
    ),
    "number",
  ],
];

export function Endpoints({ merchantId, chosen }: { merchantId: string; chosen: string | undefined }) {
  const attempts = useList<DeliveryAttempt>(chosen && `/webhook-endpoints/${chosen}/deliveries?limit=20`);
  return (
    <>
      <Register title="Webhook endpoints" path={`/webhook-endpoints?merchantId=${merchantId}`} columns={COLUMNS} />
      {attempts.value?.length === 0 && <p class="quiet">Nothing has been sent to this endpoint in the last 30 days.</p>}
      <Attempts title="Attempts" of={attempts} />
    </>
  );
}
