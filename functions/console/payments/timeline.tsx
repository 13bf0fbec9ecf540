import type { TimelineEntry } from "../../contract/console.ts";
import { money, words } from "../format.ts";
import { type Told, tellAction, tellLine, tellTransfer } from "../parts/records.tsx";
import { Status } from "../parts/values.tsx";

export function tellEntry(entry: TimelineEntry): Told {
  switch (entry.kind) {
    case "created":
      return { source: "Payment", title: entry.isImported ? "Payment made in an older system" : "Payment created" };
    case "webhook":
      return {
        source: "Webhook",
        title: `The PSP says: ${words(`${entry.topic}_${entry.says}`).toLowerCase()}`,
        detail: words(entry.result),
      };
    case "action":
      return tellAction(entry.action);
    case "transfer":
      return tellTransfer(entry.transfer);
    case "line":
      return tellLine(entry.line);
    case "event": {
      const { type, sequence, status, isReplay, isSent, refund, dispute } = entry;
      const about = refund ?? dispute;
      const delivery = `Event ${sequence} ${isSent ? "was published" : "is waiting to be published"}`;
      if (isReplay) return { source: "Replay", title: `${words(type)}, sent again`, detail: delivery };
      return {
        source: "Transition",
        title: (
          <>
            {words(type)}{" "}
            {type === "DisputeClosed" || type === "UnexpectedCharge" ? <Status of={dispute?.status ?? status} /> : null}
          </>
        ),
        detail: [refund?.pspFailureCode ?? about?.reason, delivery].filter(Boolean).join(" · "),
        amount: about ? money(about.amount, about.currency) : undefined,
      };
    }
  }
}
