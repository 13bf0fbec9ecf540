import type { BreakWithEvidence } from "../../contract/resources.ts";
import { words } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { Card, Facts, Heading } from "../parts/layout.tsx";
import { Timeline, tellAction } from "../parts/records.tsx";
import { Loaded } from "../parts/states.tsx";
import { Status, Time } from "../parts/values.tsx";
import { BreakActions } from "./actions.tsx";
import { REASONS, RESOLUTIONS } from "./reasons.ts";
import { Sides } from "./sides.tsx";

export function BreakPage({ id }: { id: string }) {
  const found = useAnswer<BreakWithEvidence>(`/breaks/${id}`);
  return <Loaded from={found}>{(value) => <Details found={value} reload={found.reload} />}</Loaded>;
}

function Details({ found, reload }: { found: BreakWithEvidence; reload(): void }) {
  const [title, meaning] = REASONS[found.reason];
  const history = found.evidence.history.map((entry) => ({ at: entry.occurredAt, ...tellAction(entry) }));
  return (
    <>
      <Heading title={title} badge={<Status of={found.status} />} lead={`${meaning} ${found.detail ?? ""}`}>
        <BreakActions found={found} onDone={reload} />
      </Heading>
      <Sides found={found} />
      <div class="columns with-aside">
        <Card title="History">
          <Timeline of={[{ at: found.createdAt, source: "Break", title: "First seen" }, ...history]} />
        </Card>
        <Card title="Details">
          <Facts
            of={[
              ["Assignee", found.assignee ?? "Nobody"],
              ["Resolution", found.resolution && RESOLUTIONS[found.resolution]],
              ["Resolved", found.resolvedAt && <Time of={found.resolvedAt} />],
              ["Kind", found.kind && words(found.kind)],
              ["Merchant", found.merchantId],
              ["PSP account", found.pspAccount],
              ["PSP reference", found.pspReference && <code>{found.pspReference}</code>],
              ["Refund reference", found.refundReference && <code>{found.refundReference}</code>],
              ["Code", <code>{found.reason}</code>],
            ]}
          />
        </Card>
      </div>
    </>
  );
}
