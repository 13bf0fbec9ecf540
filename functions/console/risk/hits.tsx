import type { Payment } from "../../contract/resources.ts";
import type { RuleHits } from "../../contract/risk.ts";
import { withQuery } from "../api.ts";
import { count, money } from "../format.ts";
import { useList } from "../loading.ts";
import { Heading } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { Badges, badgeOf } from "../payments/standing.tsx";
import { linkTo } from "../place.ts";
import { ruleTitle } from "./signals.ts";

export const PAYMENT_COLUMNS: Column<Payment>[] = [
  ["Order", ({ id, orderId }) => <a href={linkTo(`/payments/${id}`)}>{orderId}</a>],
  ["Amount", ({ amount, currency }) => money(amount, currency), "number"],
  ["State", (payment) => <Badges of={payment.disputedAmount ? [["Charged back", "bad"]] : [badgeOf(payment)]} />],
  ["Created", ({ createdAt }) => <Time of={createdAt} />],
];

export function Hits({ merchantId, rule, among }: { merchantId: string; rule: string; among: RuleHits[] }) {
  const found = among.find((one) => one.rule === rule);
  if (!found?.hits) return <>None</>;
  const { hits, hasMore, approved, rejected } = found;
  return (
    <>
      <a href={linkTo(`/risk/${merchantId}`, { rule })}>{`${hasMore ? "At least " : ""}${count(hits, "hit")}`}</a>
      <Below>{approved + rejected > 0 && `${approved} approved, ${rejected} rejected`}</Below>
    </>
  );
}

export function HitsPage({ merchantId, rule }: { merchantId: string; rule: string }) {
  const payments = useList<Payment>(withQuery(`/merchants/${merchantId}/risk-rules/payments`, { rule }));
  return (
    <>
      <Heading
        title={ruleTitle(rule)}
        lead={`The latest payments of ${merchantId} that it fired for, up to a hundred.`}
      />
      <Listed from={payments} columns={PAYMENT_COLUMNS}>
        <Empty title="No payments">It may have fired for cards that were only being saved.</Empty>
      </Listed>
    </>
  );
}
