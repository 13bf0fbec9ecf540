import type { Health } from "../../contract/console.ts";
import { Empty } from "../parts/states.tsx";
import { Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";

/** No break proves nothing until a run has compared a file. */
function NoBreaks({ health: { files, lastRunAt } }: { health: Health }) {
  if (!files.inForce)
    return (
      <Empty title="Nothing to compare yet">
        No settlement file is loaded, so the books have not been held against the PSP's.
      </Empty>
    );
  if (files.awaitingRun || !lastRunAt)
    return <Empty title="Not compared yet">The latest files wait for the next run.</Empty>;
  return (
    <Empty title="No unresolved breaks">
      The last run finished on <Time of={lastRunAt} />.
    </Empty>
  );
}

export function BreakAges({ health }: { health: Health }) {
  const ages = health.breaksByAge;
  const most = Math.max(...ages.map(({ count }) => count));
  if (!most) return <NoBreaks health={health} />;
  return (
    <ul class="lines ages">
      {ages.map(({ fromDays, toDays, count, hasMore }) => (
        <li key={fromDays}>
          <a
            title="List the breaks of this age or older"
            href={linkTo("/breaks", { minAgeDays: fromDays ? String(fromDays) : undefined })}
          >
            {fromDays === 0 ? "Under a day" : toDays ? `${fromDays} to ${toDays} days` : `Over ${fromDays} days`}
          </a>
          <span class="track">
            <i
              class={fromDays < 3 ? "cancelled" : fromDays < 7 ? "disputed" : "failed"}
              style={{ width: `${(100 * count) / most}%` }}
            />
          </span>
          <b class="number">
            {count.toLocaleString("en")}
            {hasMore && "+"}
          </b>
        </li>
      ))}
    </ul>
  );
}
