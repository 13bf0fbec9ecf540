import type { ComponentChildren } from "preact";
import type { Health } from "../../contract/console.ts";
import { post } from "../api.ts";
import { count, duration } from "../format.ts";
import { type Loading, useList } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Loaded } from "../parts/states.tsx";
import { linkTo } from "../place.ts";

const LATE_EVENT_MS = 60_000;
const LATE_OUTCOME_MS = 15 * 60_000;

function Check({ name, isWell, children }: { name: string; isWell: boolean; children: ComponentChildren }) {
  return (
    <li>
      <span class="quiet">{name}</span>
      <span class={`badge ${isWell ? "good" : "bad"}`}>{children}</span>
    </li>
  );
}

export function HealthChecks({ health }: { health: Loading<Health> }) {
  return (
    <>
      <Loaded from={health}>
        {({ oldestUnknownPayment: unknown, oldestUnsentEventMs: unsentMs, breakers }) => (
          <ul class="lines">
            <Check name="Oldest unknown payment" isWell={!unknown || unknown.ageMs < LATE_OUTCOME_MS}>
              {unknown ? <a href={linkTo(`/payments/${unknown.id}`)}>{duration(unknown.ageMs)}</a> : "None"}
            </Check>
            <Check name="Oldest unsent event" isWell={unsentMs < LATE_EVENT_MS}>
              {unsentMs ? duration(unsentMs) : "None"}
            </Check>
            {breakers.map(({ pspAccount, isOpen }) => (
              <Check key={pspAccount} name={`Breaker of ${pspAccount}`} isWell={!isOpen}>
                {isOpen ? "Open: calls are paused" : "Closed"}
              </Check>
            ))}
          </ul>
        )}
      </Loaded>
      <DeadLetters />
    </>
  );
}

function DeadLetters() {
  const queues = useList<{ queue: string; messages: number }>("/dead-letters");
  async function redrive(queue: string): Promise<string> {
    const { moved } = await post<{ moved: number }>(`/dead-letters/${queue}/redrive`);
    return `${count(moved, "message")} sent back to the queue.`;
  }
  return (
    <Loaded from={queues}>
      {(all) => (
        <ul class="lines">
          {all.every(({ messages }) => !messages) && (
            <Check name="Dead letters" isWell>
              None
            </Check>
          )}
          {all
            .filter(({ messages }) => messages)
            .map(({ queue, messages }) => (
              <li key={queue}>
                <span class="quiet">Dead letters of {queue}</span>
                <span class="badge bad">{messages.toLocaleString("en")}</span>
                <Action title="Redrive" route="redriveDeadLetters" act={() => redrive(queue)} onDone={queues.reload}>
                  <p>This sends the dead letters of {queue} back to their queue. Handling one twice does no harm.</p>
                </Action>
              </li>
            ))}
        </ul>
      )}
    </Loaded>
  );
}
