import type { Activity, Health } from "../../contract/console.ts";
import { withQuery } from "../api.ts";
import { useAnswer } from "../loading.ts";
import { Segments } from "../parts/choice.tsx";
import { filtersOf } from "../parts/filters.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Loaded } from "../parts/states.tsx";
import type { Place } from "../place.ts";
import { ActivityCharts } from "./activity.tsx";
import { Attention } from "./attention.tsx";
import { BreakAges } from "./break-ages.tsx";
import { PspBalances } from "./psp-balances.tsx";

export function OverviewPage({ query }: Pick<Place, "query">) {
  const { period = "week", currency } = query;
  const setting = filtersOf("/", { ...query, period });
  const activity = useAnswer<Activity>(withQuery("/activity", { period }));
  const health = useAnswer<Health>("/health");
  return (
    <>
      <Heading title="Overview" />
      <Attention health={health} />
      <div class="row">
        <Segments
          name="Period"
          options={[
            ["day", "24 hours"],
            ["week", "7 days"],
            ["month", "30 days"],
          ]}
          {...setting("period")}
        />
      </div>
      <Loaded from={activity}>
        {(value) => <ActivityCharts activity={value} wanted={currency} onCurrency={setting("currency").onChange} />}
      </Loaded>
      <div class="columns">
        <Card title="Money at the PSP">
          <PspBalances />
        </Card>
        <Card title="Unresolved breaks by age">
          <Loaded from={health}>{(value) => <BreakAges health={value} />}</Loaded>
        </Card>
      </div>
    </>
  );
}
