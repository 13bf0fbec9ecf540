import type { Balance } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { money } from "../format.ts";
import { useList } from "../loading.ts";
import { DayFilter, filtersOf, startOfDay } from "../parts/filters.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import type { Place } from "../place.ts";
import { accountName } from "../wording.ts";

const COLUMNS: Column<Balance>[] = [
  ["Account", ({ account }) => accountName(account)],
  ["Currency", ({ currency }) => currency],
  ["Debit", ({ balance, currency }) => money(balance > 0 ? balance : null, currency), "number"],
  ["Credit", ({ balance, currency }) => money(balance < 0 ? -balance : null, currency), "number"],
];

export function Balances({ query }: Pick<Place, "query">) {
  const { value, failure } = useList<Balance>(withQuery("/balances", { asOf: startOfDay(query.on, 1) }));
  return (
    <>
      <div class="row filters">
        <DayFilter name="At the end of" {...filtersOf("/books", query)("on")} />
        <small>By your own clock. With no day, as they are now.</small>
      </div>
      <Listed from={{ value: value?.filter(({ balance }) => balance), failure }} columns={COLUMNS}>
        <Empty title="Every account is at zero" />
      </Listed>
    </>
  );
}
