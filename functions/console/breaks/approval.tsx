import type { BreakAction } from "../../contract/breaks.ts";
import type { Health } from "../../contract/console.ts";
import { post } from "../api.ts";
import { count, sums } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { useOperator } from "../operator.ts";
import { Action } from "../parts/action.tsx";
import { LongText } from "../parts/fields.tsx";
import { Facts } from "../parts/layout.tsx";
import { linkTo } from "../place.ts";

/** A write-off that waits for a second operator. */
export function Approval({ id }: { id: string }) {
  const action = useAnswer<BreakAction>(`/break-actions/${id}`).value;
  const { name } = useOperator();
  if (!action) return null;

  const { operator, count: chosen, gains, losses, reason, status } = action;
  const over = status !== "AWAITING_APPROVAL" && "It no longer waits for approval.";
  const facts = (
    <Facts
      of={[
        ["Asked for by", operator],
        ["Breaks", chosen.toLocaleString("en")],
        ["Losses", sums(losses)],
        ["Gains", sums(gains)],
        ["Reason", reason],
      ]}
    />
  );
  return (
    <div class="alert warn">
      <span>
        {operator === name ? "Your" : `${operator}'s`} write-off of{" "}
        <a href={linkTo("/breaks", { actionId: id })}>{count(chosen, "break")}</a> waits for a second operator.
      </span>
      <div class="row">
        <Action
          title="Approve"
          route="approveBreakAction"
          obstacle={over || (operator === name && "You asked for it.")}
          act={() => post(`/break-actions/${id}/approve`).then(() => "The write-off is approved.")}
        >
          {facts}
        </Action>
        <Action
          title={operator === name ? "Take back" : "Turn down"}
          route="cancelBreakAction"
          obstacle={over}
          act={(fields) => post(`/break-actions/${id}/cancel`, fields).then(() => "Nothing is written off.")}
        >
          {facts}
          <LongText name="reason" title="Why not" />
        </Action>
      </div>
    </div>
  );
}

export function Approvals() {
  const waiting = useAnswer<Health>("/health").value?.awaitedWriteOffs ?? [];
  return waiting.map((id) => <Approval key={id} id={id} />);
}
