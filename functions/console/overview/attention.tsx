import type { ComponentChildren } from "preact";
import type { Health } from "../../contract/console.ts";
import { post } from "../api.ts";
import { count, duration, sum } from "../format.ts";
import { type Loading, useList } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Card } from "../parts/layout.tsx";
import { Alert, Loaded } from "../parts/states.tsx";
import { linkTo } from "../place.ts";

type Concern = [tone: "bad" | "warn", text: string, remedy?: ComponentChildren];
type Queue = { queue: string; messages: number };

const LATE_EVENT_MS = 60_000;
const LATE_OUTCOME_MS = 15 * 60_000;
const LATE_RUN_MS = 26 * 3_600_000;

const link = (href: string, title: string) => <a href={href}>{title}</a>;

/** The most urgent first. */
function concernsOf(health: Health): Concern[] {
  const { unknownPayments, breakers, lateRefunds, oldestUnsentEventMs, breaksByAge, files, lastRunAt } = health;
  const [lateRefund] = lateRefunds;
  const breaks = sum(breaksByAge.map(({ count }) => count));
  const sinceRunMs = Date.now() - Date.parse(lastRunAt ?? "");
  const orMore = (isCapped: boolean): string => (isCapped ? "At least " : "");

  const concerns: (Concern | false | undefined)[] = [
    ...unknownPayments.map(
      ({ pspAccount, count: stuck, oldestAgeMs }): Concern => [
        oldestAgeMs < LATE_OUTCOME_MS ? "warn" : "bad",
        `${count(stuck, "payment")} at ${pspAccount} with an unknown outcome, the oldest for ${duration(oldestAgeMs)}. The money may have moved.`,
        link(linkTo("/payments", { status: "UNKNOWN", pspAccount }), `List ${stuck === 1 ? "it" : "them"}`),
      ],
    ),
    ...breakers
      .filter(({ isOpen }) => isOpen)
      .map(
        ({ pspAccount }): Concern => [
          "bad",
          `Calls to ${pspAccount} keep failing, so its new payments are refused until it answers again.`,
        ],
      ),
    lateRefund && [
      "warn",
      `${orMore(lateRefunds.length === 100)}${count(lateRefunds.length, "refund")} still pending, the oldest for ${duration(lateRefund.ageMs)}.`,
      link(linkTo(`/payments/${lateRefund.paymentId}`), "Open the oldest"),
    ],
    oldestUnsentEventMs >= LATE_EVENT_MS && [
      "bad",
      `Events have waited ${duration(oldestUnsentEventMs)} to go out. Call an engineer.`,
    ],
    health.disputesDueSoon > 0 && [
      "bad",
      `${count(health.disputesDueSoon, "dispute")} to respond to within three days.`,
      link(linkTo("/disputes"), "See the queue"),
    ],
    health.reviews.count > 0 && [
      health.reviews.dueSoon ? "bad" : "warn",
      `${count(health.reviews.count, "payment")} held for review${health.reviews.dueSoon ? `, ${health.reviews.dueSoon} to be released within a day` : ""}.`,
      link(linkTo("/risk"), "Open the queue"),
    ],
    ...health.failingEndpoints.map(
      ({ id, merchantId, ageMs }): Concern => [
        "warn",
        `A webhook endpoint of ${merchantId} has failed for ${duration(ageMs)}.`,
        link(linkTo(`/access/${merchantId}`, { endpoint: id }), "See its attempts"),
      ],
    ),
    health.awaitedWriteOffs.length > 0 && [
      "warn",
      `${count(health.awaitedWriteOffs.length, "write-off")} waiting for a second operator.`,
      link(linkTo("/breaks"), "Review"),
    ],
    files.rejectedToday > 0 && [
      "warn",
      `${count(files.rejectedToday, "file")} rejected in the last 24 hours.`,
      link(linkTo("/files"), "See why"),
    ],
    sinceRunMs > LATE_RUN_MS && [
      "bad",
      `No reconciliation has finished for ${duration(sinceRunMs)}.`,
      link(linkTo("/books/runs"), "See the runs"),
    ],
    breaks > 0 && [
      "warn",
      `${orMore(breaksByAge.some(({ hasMore }) => hasMore))}${count(breaks, "break")} unresolved.`,
      link(linkTo("/breaks"), `Work through ${breaks === 1 ? "it" : "them"}`),
    ],
  ];
  return concerns.filter((concern) => Array.isArray(concern));
}

function deadLettersOf({ queue, messages }: Queue): Concern {
  async function redrive(): Promise<string> {
    const { moved } = await post<{ moved: number }>(`/dead-letters/${queue}/redrive`);
    return `${count(moved, "message")} sent back to the queue.`;
  }
  return [
    "bad",
    `The queue of ${queue.replace("-", " ")} gave up on ${count(messages, "message")}.`,
    <Action title="Redrive" route="redriveDeadLetters" act={redrive}>
      <p>This sends the dead letters back to their queue. Handling one twice does no harm.</p>
    </Action>,
  ];
}

export function Attention({ health }: { health: Loading<Health> }) {
  const queues = useList<Queue>("/dead-letters");
  const deadLetters = queues.value?.filter(({ messages }) => messages).map(deadLettersOf) ?? [];
  return (
    <Card title="Needs attention">
      <div class="stack tight">
        <Loaded from={health}>
          {(value) => {
            const concerns = [...concernsOf(value), ...deadLetters];
            if (!concerns.length) return <p class="quiet">Nothing. No payment, refund or event is stuck.</p>;
            return concerns.map(([tone, text, remedy], place) => (
              <div key={place} class={`alert ${tone}`}>
                <span>{text}</span>
                {remedy}
              </div>
            ));
          }}
        </Loaded>
        <Alert tone="warn">{queues.failure && "The queues could not be asked for their dead letters."}</Alert>
      </div>
    </Card>
  );
}
