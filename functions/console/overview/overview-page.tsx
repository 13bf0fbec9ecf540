import type { Activity, Health } from "../../contract/console.ts";
import { withQuery } from "../api.ts";
import { useAnswer } from "../loading.ts";
import { Segments } from "../parts/choice.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Loaded } from "../parts/states.tsx";
import { goTo, type Place } from "../place.ts";
import { ActivityCharts } from "./activity.tsx";
import { BreakAges } from "./break-ages.tsx";
import { HealthChecks } from "./health.tsx";
import { PspBalances } from "./psp-balances.tsx";

export function OverviewPage({ query: { period = "week", currency } }: Pick<Place, "query">) {
  const activity = useAnswer<Activity>(withQuery("/activity", { period }));
  const health = useAnswer<Health>("/health");
  return (
    <>
      <Heading title="Overview">
        <Segments
          name="Period"
          value={period}
          options={[
            ["day", "24 hours"],
            ["week", "7 days"],
            ["month", "30 days"],
          ]}
          onChange={(period) => goTo("/", { period, currency })}
        />
      </Heading>
      <Loaded from={activity}>
        {(value) => (
          <ActivityCharts
            activity={value}
            wanted={currency}
            onCurrency={(currency) => goTo("/", { period, currency })}
          />
        )}
      </Loaded>
      <div class="columns three">
        <Card title="Money at the PSP">
          <PspBalances />
        </Card>
        <Card title="Open breaks by age">
          <Loaded from={health}>{({ breaksByAge }) => <BreakAges ages={breaksByAge} />}</Loaded>
        </Card>
        <Card title="Health">
          <HealthChecks health={health} />
        </Card>
      </div>
    </>
  );
}
