import { Argument, type Command, Option } from "commander";
import { queues } from "../../functions/contract/topology.ts";
import { accessTo, ask, type Target } from "../client.ts";
import { instant, remote } from "../options.ts";
import { BadInput, count, print, printJson, progress } from "../output.ts";
import { run } from "./access.ts";

type Period = { merchant?: string; from?: string; to?: string };
type Replayed = { payments: number; events: number };

/** The commands that send something again. */
export function addDeliveryCommands(program: Command): void {
  remote(program, "replay", "send payments' events again, with their own ids")
    .addOption(new Option("--payment <id>", "one payment").conflicts(["merchant", "from", "to"]))
    .option("--merchant <id>", "or all that this merchant created")
    .option("--from <time>", "from this time, such as 2027-01-31T09:00:00Z; a date is its start in UTC", instant)
    .option("--to <time>", "until this one (default: now)", instant)
    .addHelpText(
      "after",
      "\nEach payment's capture and its latest event go out, which is all that a subscriber needs to catch up.",
    )
    .action(replay);

  const deadLetters = program
    .command("dead-letters")
    .description("count and redrive the messages that a queue gave up on");
  remote(deadLetters, "list", "count each queue's dead letters").action((options) =>
    run(options, "listDeadLetters", {}),
  );
  remote(deadLetters, "redrive", "move a queue's dead letters back; no refund is paid twice by that")
    .addArgument(new Argument("<queue>").choices(Object.keys(queues)))
    .action(redrive);
}

async function replay(options: Target & Period & { payment?: string }): Promise<void> {
  const replayed = options.payment ? await replayPayment(options, options.payment) : await replayPeriod(options);
  if (options.json) printJson(replayed);
  else print(`Replayed ${count(replayed.events, "event")} of ${count(replayed.payments, "payment")}.`);
}

async function replayPayment(target: Target, id: string): Promise<Replayed> {
  const { eventIds } = await ask(accessTo(target), "replayPayment", {}, id);
  return { payments: 1, events: eventIds.length };
}

async function replayPeriod(target: Target & Period): Promise<Replayed> {
  const { merchant: merchantId, from, to = new Date().toISOString() } = target;
  if (!merchantId || !from) throw new BadInput("Give --payment, or --merchant and --from.");
  const total = { payments: 0, events: 0 };
  let cursor: string | undefined;
  do {
    const page = await ask(accessTo(target), "replayPeriod", { merchantId, from, to, cursor });
    total.payments += page.payments;
    total.events += page.events;
    cursor = page.nextCursor ?? undefined;
    progress(cursor ? `${count(total.payments, "payment")}…` : "");
  } while (cursor);
  return total;
}

/** Stops at those that were there at first, since a message that fails again comes back. */
async function redrive(queue: string, options: Target): Promise<void> {
  const system = accessTo(options);
  const { data: counts } = await ask(system, "listDeadLetters", {});
  const waiting = counts.find((counted) => counted.queue === queue)?.messages ?? 0;

  let total = 0;
  for (let isDone = false; !isDone; ) {
    const { moved } = await ask(system, "redriveDeadLetters", {}, queue);
    total += moved;
    isDone = moved === 0 || total >= waiting;
    progress(isDone ? "" : `${count(total, "message")} of about ${waiting}…`);
  }
  if (options.json) printJson({ queue, moved: total });
  else print(`Moved ${count(total, "message")} back to ${queue}.`);
}
