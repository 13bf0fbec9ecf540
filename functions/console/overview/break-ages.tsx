import type { Health } from "../../contract/console.ts";
import { Empty } from "../parts/states.tsx";
import { linkTo } from "../place.ts";

export function BreakAges({ ages }: { ages: Health["breaksByAge"] }) {
  const most = Math.max(...ages.map(({ count }) => count));
  if (!most) return <Empty title="No open breaks">The orders, the books and the PSP's files agree.</Empty>;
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
