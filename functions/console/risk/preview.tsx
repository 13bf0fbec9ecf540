import { useEffect, useState } from "preact/hooks";
import type { RulePreview } from "../../contract/risk.ts";
import type { RiskRule } from "../../contract/rules.ts";
import { post } from "../api.ts";
import { count, money, SHORT_TIME, sum } from "../format.ts";

export interface Previewed {
  rule: RiskRule;
  first: RulePreview;
}

export function askForPreview(path: string, rule: RiskRule, cursor?: string): Promise<RulePreview> {
  return post(`${path}/preview`, { rule, cursor });
}

/** It goes on into the past for as long as it is shown. */
export function Preview({ path, rule, first }: Previewed & { path: string }) {
  const [steps, setSteps] = useState([first]);
  const { nextCursor, backTo } = steps.at(-1) ?? first;
  useEffect(() => {
    // After a failure it still says how far back it has looked.
    if (nextCursor)
      askForPreview(path, rule, nextCursor).then(
        (step) => setSteps([...steps, step]),
        () => {},
      );
  }, [nextCursor]);

  const totals = steps.flatMap((step) => step.totals);
  const total = (of: "count" | "amount" | "captured" | "disputed", currency?: string): number =>
    sum(totals.filter((one) => one.currency === (currency ?? one.currency)).map((one) => one[of]));
  const amounts = [...new Set(totals.map(({ currency }) => currency))].map((currency) =>
    money(total("amount", currency), currency),
  );
  const period =
    nextCursor && backTo ? `So far, back to ${SHORT_TIME.format(new Date(backTo))},` : "In the last 30 days";
  return (
    <div class="alert busy" role="status">
      {period} it would have fired for {total("count").toLocaleString("en")} of{" "}
      {count(sum(steps.map(({ examined }) => examined)), "payment")}
      {totals.length > 0 &&
        `, for ${amounts.join(" and ")}. Of those, captured: ${total("captured")}; later disputed: ${total("disputed")}`}
      .
    </div>
  );
}
