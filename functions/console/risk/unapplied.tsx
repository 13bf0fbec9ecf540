import type { RuleHits } from "../../contract/risk.ts";
import { Card } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { Hits } from "./hits.tsx";
import { ruleTitle } from "./signals.ts";

/** So that an operator notices a rule which does nothing, or something else than it says. */
export function Unapplied({ merchantId, hits }: { merchantId: string; hits: RuleHits[] }) {
  const own = hits.filter(({ rule, hits }) => rule.startsWith("cuadre.") && hits > 0);
  if (own.length === 0) return null;
  return (
    <Card title="Where the rules could not apply">
      <Table
        of={own}
        columns={[
          ["Why", ({ rule }) => ruleTitle(rule)],
          ["Last 30 days", ({ rule }) => <Hits merchantId={merchantId} rule={rule} among={own} />],
        ]}
      />
    </Card>
  );
}
