import { useState } from "preact/hooks";
import type { PaymentStory, PspCall, TimelineEntry } from "../../contract/console.ts";
import type { DisputeStatus } from "../../contract/resources.ts";
import { count, money, SHORT_TIME, words } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { Timeline, type Told, tellAction, tellLine, tellTransfer } from "../parts/records.tsx";
import { inOneLine, isOwnRule, ruleTitle } from "../risk/signals.ts";
import { reasonOf } from "./returns.tsx";

type Entry<Kind> = Extract<TimelineEntry, { kind: Kind }>;

const REQUESTS: Record<PspCall, string> = {
  charge: "charge",
  details: "result of the authentication",
  capture: "capture",
  cancel: "cancellation",
  refund: "refund",
  lookup: "question",
  save: "request to save the method",
};

/** What the PSP said, in an answer or a webhook. */
const SAID: Record<string, string> = {
  succeeded: "it went through",
  authorized: "it is authorised",
  action_required: "it waits for the customer",
  pending: "it is still pending",
  accepted: "it has been taken in",
  declined: "it was declined",
  rejected: "it was refused",
  failed: "it failed",
  set_back: "it failed, and may be tried again",
  reversed: "it was taken back",
  cancelled: "it is cancelled",
  released: "the hold has ended",
  capture_refused: "the capture was refused",
  cancel_refused: "it cannot be cancelled",
  nothing_to_cancel: "there is nothing to cancel",
  not_found: "it has no result yet",
  INQUIRY: "the bank is asking about the payment",
  CLOSED: "the inquiry is closed",
  OPEN: "the payment was charged back",
  LOST: "it is lost",
  WON: "it is won",
};

const DISPUTE_TITLES: Record<DisputeStatus, string> = {
  INQUIRY: "The bank opened an inquiry. No money is withheld",
  CLOSED: "The dispute was closed, with no money withheld",
  OPEN: "Charged back. The money is withheld",
  LOST: "The chargeback was lost",
  WON: "The chargeback was won, and the money returned",
};

function titleOfCall({ call, isRetry, result, httpStatus }: Entry<"pspCall">): string {
  const request = REQUESTS[call];
  if (result === "paused")
    return `Calls to the PSP were paused, so Cuadre could not ${call === "lookup" ? "ask what had happened" : `send the ${request}`} yet`;
  if (result === "interrupted") return "Cuadre was interrupted before it could record the PSP's answer";

  const said = SAID[result];
  if (!isRetry) {
    if (said) return `The PSP answered the ${request}: ${said}`;
    if (result === "not_received") return `The PSP did not take the ${request}, so no money moved`;
    return httpStatus
      ? `The PSP did not answer whether the ${request} went through`
      : `The PSP did not answer the ${request}`;
  }
  const deed =
    call === "lookup"
      ? "asked the PSP what had happened"
      : `sent the ${request} again, in a way that cannot count twice`;
  return `Cuadre ${deed}${said ? `. The PSP said that ${said}` : ", and got no answer"}`;
}

function tellCall(entry: Entry<"pspCall">): Told {
  const { httpStatus, code, requestId, times, lastAt, result } = entry;
  const facts = [
    httpStatus && `Error ${httpStatus}`,
    code && `PSP's code ${code}`,
    requestId && `PSP's request id ${requestId}`,
    times > 1 && `${count(times, "time")}, the last on ${SHORT_TIME.format(new Date(lastAt))}`,
  ];
  return {
    source: "PSP",
    title: titleOfCall(entry),
    detail: facts.filter(Boolean).join(" · "),
    tone: SAID[result] ? undefined : "warn",
  };
}

function tellWebhook({ topic, says, result }: Entry<"webhook">): Told {
  if (topic === "OTHER")
    return {
      source: "Webhook",
      title: "The PSP sent an event that cannot be booked",
      detail: "See its break.",
      tone: "warn",
    };
  if (topic === "METHOD") return { source: "Webhook", title: "The PSP sent word of how it was paid" };
  const effects: Record<string, string> = {
    already_recorded: "Cuadre knew that already.",
    ignored: "It was out of date, and changed nothing.",
    unmatched: "Cuadre cannot place it yet, and keeps trying.",
  };
  const title = `The PSP sent word of the ${topic.toLowerCase()}: ${SAID[says] ?? words(says).toLowerCase()}`;
  return { source: "Webhook", title, detail: effects[result] };
}

function tellScreening({ hits, signals, version }: Entry<"screening">): Told {
  const told = hits.map(
    ({ rule, then, isShadow }) =>
      `${isOwnRule(rule) ? ruleTitle(rule) : `Rule “${rule}”`}: ${then}${isShadow ? ", not applied" : ""}`,
  );
  return {
    source: version ? `Rules, version ${version}` : "Default rules",
    title: told.join(". "),
    detail: inOneLine(signals),
    tone: "warn",
  };
}

function titleOfEvent({ type, refund, dispute }: Entry<"event">): string {
  if (dispute) return DISPUTE_TITLES[dispute.status];
  if (type === "RefundRequested" && refund?.pspFailureCode) return "Refund set back. The PSP may try it again";
  const titles: Partial<Record<typeof type, string>> = {
    PaymentRequiresAction: "The customer was asked to authenticate",
    PaymentInReview: "The amount is held until somebody has reviewed it",
    PaymentAuthorized: "The amount is held, and not yet charged",
    PaymentMethodSaved: "The payment method was saved",
    PaymentReversed: "The PSP took the capture back",
    UnexpectedCharge: "The PSP charged the customer unexpectedly",
    RefundRequested: refund?.origin === "PSP" ? "Refund made at the PSP" : "Refund requested",
    RefundFailed: "Refund failed. The customer did not get the money",
  };
  return titles[type] ?? words(type);
}

function tellEvent(entry: Entry<"event">, { amount, currency }: PaymentStory["payment"], isDetailed: boolean): Told {
  const { type, sequence, isReplay, isSent, refund, dispute, capturedAmount, declineCode } = entry;
  const delivery = `Event ${sequence} ${isSent ? "was published" : "is waiting to be published"}`;
  if (isReplay) return { source: "Replay", title: `${words(type)}, sent again`, detail: delivery };

  const isCapture = type === "PaymentCaptured" || type === "UnexpectedCharge";
  const code = refund ? refund.pspFailureCode : dispute ? dispute.reason : declineCode;
  const facts = [
    code ? words(code) : type === "RefundRequested" && refund && reasonOf(refund),
    type === "PaymentCaptured" && capturedAmount < amount && `Of a hold of ${money(amount, currency)}`,
    isDetailed && delivery,
  ];
  const about = refund ?? dispute ?? { amount: isCapture ? capturedAmount : 0, currency };
  return {
    source: refund ? "Refund" : dispute ? "Dispute" : "Payment",
    title: titleOfEvent(entry),
    detail: facts.filter(Boolean).join(" · "),
    amount: about.amount ? money(about.amount, about.currency) : undefined,
    tone: "main",
  };
}

function tell(entry: TimelineEntry, { payment }: PaymentStory, isDetailed: boolean): Told {
  switch (entry.kind) {
    case "created": {
      const title = entry.isImported ? "Payment made in an older system" : "Payment requested";
      return { source: "Payment", title, amount: money(payment.amount, payment.currency) };
    }
    case "archived":
      return { source: "Payment", title: "Its older events, webhooks, risk signals and lines are in the archive" };
    case "pspCall":
      return tellCall(entry);
    case "webhook":
      return tellWebhook(entry);
    case "screening":
      return tellScreening(entry);
    case "event":
      return tellEvent(entry, payment, isDetailed);
    case "action":
      return tellAction(entry.action);
    case "transfer":
      return tellTransfer(entry.transfer);
    case "line":
      return tellLine(entry.line);
  }
}

/** A webhook is part of the story only if it changed something. */
function isDetail(entry: TimelineEntry): boolean {
  if (entry.kind === "webhook") return ["already_recorded", "ignored", "undecided", "described"].includes(entry.result);
  return entry.kind === "transfer" || entry.kind === "line" || (entry.kind === "event" && entry.isReplay);
}

export function PaymentTimeline({ story }: { story: PaymentStory }) {
  const [isDetailed, setDetailed] = useState(false);
  const entries = story.timeline.filter((entry) => isDetailed || !isDetail(entry));
  return (
    <Card
      title="Timeline"
      aside={
        <label class="row">
          <input type="checkbox" checked={isDetailed} onChange={() => setDetailed(!isDetailed)} />
          Ledger and webhook detail
        </label>
      }
    >
      <Timeline of={entries.map((entry) => ({ at: entry.at, ...tell(entry, story, isDetailed) }))} />
    </Card>
  );
}
