import type { Payment } from "../../contract/resources.ts";
import type { Review } from "../../contract/risk.ts";
import { withQuery } from "../api.ts";
import { money } from "../format.ts";
import { useList } from "../loading.ts";
import { Choice, useNames } from "../parts/choice.tsx";
import { filtersOf, MerchantFilter } from "../parts/filters.tsx";
import { Heading } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { badgeOf } from "../payments/standing.tsx";
import { goTo, linkTo, type Place } from "../place.ts";
import { HitsPage } from "./hits.tsx";
import { timeLeft } from "./review.tsx";
import { RulesPage } from "./rules-page.tsx";
import { inOneLine } from "./signals.ts";

/** Such as "2 captured, 1 failed". */
function summaryOf(payments: Payment[]): string {
  const states = payments.map((payment) =>
    payment.disputedAmount ? "charged back" : badgeOf(payment)[0].toLowerCase(),
  );
  return (
    [...new Set(states)].map((state) => `${states.filter((one) => one === state).length} ${state}`).join(", ") || "None"
  );
}

const COLUMNS: Column<Review>[] = [
  [
    "Order",
    ({ payment, merchantId }) => (
      <>
        <a class="whole-row" href={linkTo(`/payments/${payment.id}`)}>
          {payment.orderId}
        </a>
        <Below>{merchantId}</Below>
      </>
    ),
  ],
  ["Amount", ({ payment }) => <b>{money(payment.amount, payment.currency)}</b>, "number"],
  [
    "Rules and signals",
    ({ rules, signals: { cardFingerprint, ...signals } }) => (
      <div class="effect">
        {rules.join(", ")}
        <Below>{inOneLine(signals)}</Below>
      </div>
    ),
  ],
  ["Other payments", ({ otherPayments }) => summaryOf(otherPayments)],
  [
    "Waiting since",
    (review) => (
      <>
        <Time of={review.payment.createdAt} />
        <Below>Released in {timeLeft(review)}</Below>
      </>
    ),
  ],
];

function Queue({ query }: Pick<Place, "query">) {
  const reviews = useList<Review>(withQuery("/reviews", { merchantId: query.merchantId, limit: "50" }));
  const merchants = useNames("/merchants");
  return (
    <>
      <Heading title="Risk" lead="Payments that await a review, oldest first. Their money is held, and not captured.">
        <Choice
          name="Rules of"
          value=""
          options={[["", "Open the rules of…"], ...merchants]}
          onChange={(id) => goTo(`/risk/${id}`)}
        />
      </Heading>
      <div class="row filters">
        <MerchantFilter {...filtersOf("/risk", query)("merchantId")} />
      </div>
      <Listed from={reviews} columns={COLUMNS}>
        <Empty title="No payment awaits a review" />
      </Listed>
    </>
  );
}

export function RiskPage({ id, query }: Pick<Place, "id" | "query">) {
  if (!id) return <Queue query={query} />;
  return query.rule ? <HitsPage merchantId={id} rule={query.rule} /> : <RulesPage merchantId={id} />;
}
