import type { Break, BreakWithEvidence, Page, SettlementFile } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { gainsAndLosses } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { Card, Facts, Heading } from "../parts/layout.tsx";
import { Timeline, tellAction } from "../parts/records.tsx";
import { Loaded } from "../parts/states.tsx";
import { Time } from "../parts/values.tsx";
import { linkTo, type Place } from "../place.ts";
import { forScreen } from "../wording.ts";
import { BreakActions, MissingActions } from "./actions.tsx";
import { Approval } from "./approval.tsx";
import { BreakStatus } from "./break-table.tsx";
import { filterOf } from "./filter.ts";
import { KINDS, REASONS } from "./reasons.ts";
import { Sides } from "./sides.tsx";

/** `query` is that of the list which led here. */
export function BreakPage({ id, query }: { id: string } & Pick<Place, "query">) {
  const found = useAnswer<BreakWithEvidence>(`/breaks/${id}`);
  const following = useAnswer<Page<Break>>(
    withQuery("/breaks", { ...filterOf(query), sort: query.sort, cursor: id, limit: "1" }),
  );
  const next = following.value?.data[0];
  return (
    <Loaded from={found}>
      {(value) => {
        const [title, meaning] = REASONS[value.reason];
        const history = value.evidence.history.map((entry) => ({ at: entry.occurredAt, ...tellAction(entry) }));
        return (
          <>
            <Heading
              title={title}
              badge={<BreakStatus of={value} />}
              lead={`${meaning} ${forScreen(value.detail ?? "")}`}
            >
              <BreakActions found={value} />
              <a class="button" href={next ? linkTo(`/breaks/${next.id}`, query) : linkTo("/breaks", query)}>
                {next ? "Next break" : "Back to the list"}
              </a>
            </Heading>
            {value.evidence.awaitedAction && <Approval id={value.evidence.awaitedAction} />}
            <MissingActions found={value} />
            <Sides found={value} />
            <div class="columns with-aside">
              <Card title="History">
                <Timeline of={[{ at: value.createdAt, source: "Break", title: "First seen" }, ...history]} />
              </Card>
              <Details found={value} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function Details({ found }: { found: BreakWithEvidence }) {
  const { paymentId, fileId, batch, pspAccount, evidence } = found;
  const file = useAnswer<SettlementFile>(fileId ? `/settlement-files/${fileId}` : undefined).value;
  return (
    <Card title="Details">
      <Facts
        of={[
          ["Assignee", found.assignee ?? "Nobody"],
          ["Resolved", found.resolvedAt && <Time of={found.resolvedAt} />],
          [
            found.resolution ? "Written off" : "A write-off would post",
            evidence.writeOff && gainsAndLosses(evidence.writeOff),
          ],
          ["Kind", found.kind && KINDS[found.kind]],
          ["Order", found.orderId && <a href={linkTo("/payments", { q: found.orderId })}>{found.orderId}</a>],
          ["Payment", paymentId && <a href={linkTo(`/payments/${paymentId}`)}>Open the payment</a>],
          ["Merchant", found.merchantId],
          ["PSP account", pspAccount],
          ["PSP reference", found.pspReference && <code>{found.pspReference}</code>],
          ["Refund reference", found.refundReference && <code>{found.refundReference}</code>],
          ["File", file && <a href={linkTo(`/files/${file.id}`)}>{file.key}</a>],
          ["Batch", batch && <a href={linkTo("/payouts", { batch, pspAccount })}>{batch}</a>],
        ]}
      />
    </Card>
  );
}
