import type { BreakGroup, BreakGroups } from "../../contract/breaks.ts";
import type { Break } from "../../contract/resources.ts";
import { count, sums } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { Below } from "../parts/values.tsx";
import { linkTo, type Place, type Query } from "../place.ts";
import { REASONS } from "./reasons.ts";

const SHOWN_AT_FIRST = 5;

type Row = [group: BreakGroup, title: string, narrowing: Query];

export function Groups({
  groups: { count: all, totals, reasons, files, batches },
  query,
}: { groups: BreakGroups } & Pick<Place, "query">) {
  if (!all) return null;
  const lists: Record<string, Row[]> = {
    "By cause": reasons.map((group) => [group, REASONS[group.key as Break["reason"]][0], { reason: group.key }]),
    "By file": files.map((group) => [group, group.name, { fileId: group.key }]),
    "By batch": batches.map((group) => [group, group.name, { batch: group.key, pspAccount: group.pspAccount }]),
  };
  const listOf = (rows: Row[]) => (
    <ul class="lines">
      {rows.map(([group, title, narrowing]) => (
        <li key={`${group.pspAccount} ${group.key}`}>
          <div>
            <a href={linkTo("/breaks", { ...query, ...narrowing })}>{title}</a>
            <Below>{sums(group.totals)}</Below>
          </div>
          <b class="number">{group.count.toLocaleString("en")}</b>
        </li>
      ))}
    </ul>
  );

  return (
    <Card title={count(all, "break")} aside={sums(totals) && <span class="quiet">At stake: {sums(totals)}</span>}>
      <div class="columns three">
        {Object.entries(lists).map(
          ([title, rows]) =>
            rows.length > 0 && (
              <div key={title}>
                <h3>{title}</h3>
                {listOf(rows.slice(0, SHOWN_AT_FIRST))}
                {rows.length > SHOWN_AT_FIRST && (
                  <details>
                    <summary>Smaller groups</summary>
                    {listOf(rows.slice(SHOWN_AT_FIRST))}
                  </details>
                )}
              </div>
            ),
        )}
      </div>
    </Card>
  );
}
