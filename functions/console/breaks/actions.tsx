import { useState } from "preact/hooks";
import type { BreakWithEvidence } from "../../contract/resources.ts";
import { post } from "../api.ts";
import { gainsAndLosses, money } from "../format.ts";
import { useOperator } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { Assignee, LongText } from "../parts/fields.tsx";

const DECIDED: Record<string, string> = { resolved: "resolved it", written_off: "written it off" };

function howItEnded({ resolution, evidence }: BreakWithEvidence, self: string): string {
  const last = evidence.history.findLast(({ action }) => DECIDED[action]);
  if (resolution === "EVIDENCE" || !last) return "The difference is gone, so the break is resolved.";
  return `${last.actor === self ? "You have" : `${last.actor} has`} ${DECIDED[last.action]} already: “${last.evidence.reason}”`;
}

/** The API has the last word on each action. These only leave out what it is sure to refuse. */
function obstaclesOf(found: BreakWithEvidence, self: string) {
  const { status, reason, resolution, paymentId, evidence } = found;
  const payment = evidence.payments.find(({ id }) => id === paymentId);
  const left = payment ? payment.capturedAmount - payment.refundedAmount - payment.disputedAmount : 0;
  const isUnwanted =
    reason === "CANCELLED_ORDER_CHARGED" || ["FAILED", "CANCELLED", "UNKNOWN"].includes(payment?.status ?? "");
  const ended = status === "RESOLVED" && howItEnded(found, self);
  const isUnknown = reason === "UNRESOLVED_OUTCOME";
  const resolve =
    ended || (isUnknown && "An unknown outcome cannot be resolved or written off, as the money may have moved.");
  return {
    refundable: money(left, payment?.currency ?? null),
    replay: evidence.payments.length === 0 && "It has no payment.",
    refund: ended || (!(isUnwanted && left > 0) && "Nothing is left of an unwanted charge."),
    resolve,
    writeOff:
      resolve ||
      (evidence.awaitedAction && "Its write-off waits for a second operator.") ||
      (!evidence.writeOff && "There is nothing to write off, as the ledger does not differ from the PSP's files."),
    reopen: resolution === "EVIDENCE" ? ended : !resolution && "It is open again already.",
    declare: ended || (!(status === "OPEN" && isUnknown) && "Its outcome is not in doubt."),
  };
}

export function MissingActions({ found }: { found: BreakWithEvidence }) {
  const { name, may } = useOperator();
  const why = may.includes("resolveBreak")
    ? obstaclesOf(found, name).writeOff
    : "Resolving and writing off need the finance role.";
  return <Missing because={[found.status !== "RESOLVED" && why]} />;
}

export function BreakActions({ found }: { found: BreakWithEvidence }) {
  const obstacles = obstaclesOf(found, useOperator().name);
  const posting = (action: string, told: string, bodyOf = (fields: Record<string, string>): object => fields) => ({
    act: (fields: Record<string, string>) => post(`/breaks/${found.id}/${action}`, bodyOf(fields)).then(() => told),
  });

  async function writeOff({ reason, amounts = "" }: Record<string, string>): Promise<string> {
    const { evidence } = await post<BreakWithEvidence>(`/breaks/${found.id}/write-off`, {
      reason,
      amounts: JSON.parse(amounts),
    });
    return evidence.awaitedAction
      ? "It is above your threshold, so it waits for a second operator."
      : "The difference is written off.";
  }

  return (
    <>
      <Action
        title="Assign"
        route="assignBreak"
        {...posting("assign", "The assignee is changed.", ({ assignee }) => ({ assignee: assignee || null }))}
      >
        <Assignee />
      </Action>
      <Action title="Add note" route="noteBreak" {...posting("notes", "The note is added.")}>
        <LongText name="note" title="Note" />
      </Action>
      <Action
        obstacle={obstacles.replay}
        title="Replay events"
        route="replayBreak"
        {...posting("replay", "The events will be sent again.")}
      >
        <p>Subscribers get the payment's capture and its latest event again, with the same ids. No money moves.</p>
      </Action>
      <Action
        obstacle={obstacles.refund}
        title="Refund"
        route="refundBreak"
        {...posting("refund", "The refund is on its way.")}
      >
        <p>
          All that is left, <b>{obstacles.refundable}</b>, goes back to the customer. This cannot be undone.
        </p>
      </Action>
      <Action
        obstacle={obstacles.resolve}
        title="Resolve"
        route="resolveBreak"
        {...posting("resolve", "The break is resolved.")}
      >
        <p>This accepts the difference, and posts nothing. The break comes back if its amounts change.</p>
        <LongText name="reason" title="Reason" />
      </Action>
      <Action obstacle={obstacles.writeOff} title="Write off" route="writeOffBreak" act={writeOff}>
        <SumsToWriteOff amounts={found.evidence.writeOff ?? {}} />
        <LongText name="reason" title="Reason" />
      </Action>
      <Action
        obstacle={obstacles.reopen}
        title="Reopen"
        route="reopenBreak"
        {...posting("reopen", "The break is open again.")}
      >
        <p>
          This undoes the decision{found.resolution === "WRITTEN_OFF" && ", and reverses the write-off"}. Both stay on
          record.
        </p>
        <LongText name="reason" title="Reason" />
      </Action>
      <Action
        obstacle={obstacles.declare}
        title="Declare not moved"
        route="declareNotMoved"
        {...posting("declare-not-moved", "It is on record that no money moved.")}
      >
        <p>
          Do this only when you have made sure at the PSP that the money did not move, and will not. It frees the order
          or the amount for another try.
        </p>
        <LongText name="reason" title="Reason" />
      </Action>
    </>
  );
}

/** It keeps the sums that it opened with, so that a refresh cannot change what the operator is agreeing to. */
function SumsToWriteOff({ amounts }: { amounts: Record<string, number> }) {
  const [shown] = useState(amounts);
  return (
    <p>
      This posts <b>{gainsAndLosses(shown)}</b> to the write-offs: what the PSP settled, less what we booked. It is
      reversed if the difference goes away.
      <input type="hidden" name="amounts" value={JSON.stringify(shown)} />
    </p>
  );
}
