import type { Checklist } from "../../contract/closing.ts";
import { count, monthName } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { Lines } from "../parts/records.tsx";
import { linkTo } from "../place.ts";

/** `open` says what is left to do, if anything. Only some items stop a close. */
type Item = [done: string, open: string | false, path: string, isBlocking?: true];

export function obstacleTo({ month, hasEnded, nextToClose }: Checklist): string | false {
  if (!hasEnded) return "The month has not ended.";
  return (
    nextToClose !== null && nextToClose !== month && `Months close in order, and ${monthName(nextToClose)} is next.`
  );
}

function itemsOf(list: Checklist): Item[] {
  const {
    unresolvedBreaks,
    awaitedWriteOffs,
    unfinishedFiles,
    unsettledRecords,
    payoutsInTransit,
    banksBehind,
    accountsWithNoBank,
  } = list;
  const some = (number: number, noun: string, rest: string): string | false =>
    number > 0 && `${count(number, noun)} ${rest}`;
  const named = (names: string[], text: string): string | false => names.length > 0 && `${text}: ${names.join(", ")}`;
  return [
    ["The month has ended, and is the next to close", obstacleTo(list), "/close", true],
    [
      "Every break is resolved",
      some(unresolvedBreaks, "break", "of this month or an earlier one to resolve, or to carry over"),
      "/breaks",
      true,
    ],
    [
      "No write-off waits for approval",
      some(awaitedWriteOffs, "write-off", "waiting for a second operator"),
      "/breaks",
    ],
    ["A run has seen every file", some(unfinishedFiles, "file", "that no run has seen; closing starts one"), "/files"],
    [
      "The month's money has settled",
      some(unsettledRecords, "movement", "with no settlement line yet"),
      "/books/unsettled",
    ],
    [
      "Every account pays into a linked bank account",
      named(accountsWithNoBank, "No bank account is linked to"),
      "/access",
    ],
    ["The statements reach the month's end", named(banksBehind, "Statements are missing for"), "/files"],
    ["Every payout has arrived", some(payoutsInTransit, "payout", "in transit"), "/payouts"],
  ];
}

export function ChecklistCard({ of }: { of: Checklist }) {
  const lines = itemsOf(of).map(([done, open, path, isBlocking]) => ({
    title: open ? path === "/close" ? open : <a href={linkTo(path)}>{open}</a> : done,
    action: (
      <span class={`badge ${!open ? "good" : isBlocking ? "bad" : "warn"}`}>
        {!open ? "Done" : isBlocking ? "In the way" : "Look at it"}
      </span>
    ),
  }));
  return (
    <Card title="Checklist">
      <Lines of={lines} ifEmpty="" />
    </Card>
  );
}
