import type { Activity, ActivityTotal } from "../../contract/console.ts";
import { exponentOf } from "../../contract/money.ts";
import { count, money, sum, words } from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { Card, Figure } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { BarChart, type Series } from "./bar-chart.tsx";

type Outcome = ActivityTotal["outcome"];

interface Props {
  activity: Activity;
  wanted: string | undefined;
  onCurrency(currency: string): void;
}

function countOf(totals: ActivityTotal[], outcome: Outcome): number {
  return sum(totals.filter((total) => total.outcome === outcome).map(({ count }) => count));
}

function amountOf(totals: ActivityTotal[], outcome: Outcome, currency: string): number {
  return sum(
    totals.filter((total) => total.outcome === outcome && total.currency === currency).map(({ amount }) => amount),
  );
}

/** The most used first. */
function currenciesOf(totals: ActivityTotal[]): string[] {
  const uses = (code: string): number =>
    sum(totals.filter(({ currency }) => currency === code).map(({ count }) => count));
  return [...new Set(totals.map(({ currency }) => currency))].sort((left, right) => uses(right) - uses(left));
}

export function ActivityCharts({ activity: { unit, timeZone, buckets }, wanted, onCurrency }: Props) {
  const all = buckets.flatMap(({ totals }) => totals);
  const currencies = currenciesOf(all);
  const currency = currencies.find((code) => code === wanted) ?? currencies[0];
  if (!currency) {
    return (
      <div class="card">
        <Empty title="No payments in this period">A payment is counted here about a minute after its outcome.</Empty>
      </div>
    );
  }

  const clock = new Intl.DateTimeFormat("en-GB", {
    timeZone,
    ...(unit === "hour" ? { timeStyle: "short" } : { day: "numeric", month: "short" }),
  });
  const labels = buckets.map(({ startsAt }) => clock.format(new Date(startsAt)));
  const series = (outcomes: Outcome[], measure: typeof amountOf): Series[] =>
    outcomes.map((outcome) => ({
      name: words(outcome),
      tone: outcome,
      values: buckets.map(({ totals }) => measure(totals, outcome, currency)),
    }));
  const inCurrency = all.filter((total) => total.currency === currency);
  const moved = (outcome: Outcome, noun: string) => (
    <Figure
      name={words(outcome)}
      value={money(amountOf(all, outcome, currency), currency)}
      note={count(countOf(inCurrency, outcome), noun)}
    />
  );
  const [captured, failed] = [countOf(all, "captured"), countOf(all, "failed")];

  return (
    <>
      <div class="figures">
        {moved("captured", "payment")}
        {moved("refunded", "refund")}
        {moved("disputed", "chargeback")}
        <Figure
          name="Success rate"
          value={captured + failed ? `${((100 * captured) / (captured + failed)).toFixed(1)}%` : "—"}
          note={`${failed.toLocaleString("en")} failed, in all currencies`}
        />
      </div>
      <div class="columns">
        <Card
          title="Volume"
          aside={
            <Choice
              name="Currency"
              value={currency}
              options={currencies.map((code) => [code, code])}
              onChange={onCurrency}
            />
          }
        >
          <BarChart
            name={`Volume in ${currency}`}
            labels={labels}
            series={series(["captured", "refunded", "disputed"], amountOf)}
            unit={10 ** exponentOf(currency)}
            format={(amount) => money(amount, currency)}
          />
        </Card>
        <Card
          title="Outcomes"
          aside={
            <small>
              All currencies, by {unit} in {timeZone}
            </small>
          }
        >
          <BarChart
            name="Outcomes"
            labels={labels}
            series={series(["captured", "failed", "cancelled"], countOf)}
            unit={1}
            format={(number) => number.toLocaleString("en")}
          />
        </Card>
      </div>
    </>
  );
}
