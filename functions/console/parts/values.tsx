import type { ComponentChildren } from "preact";
import { SHORT_TIME, words } from "../format.ts";

export type Tone = "good" | "warn" | "bad" | "busy" | "plain";

const STATUSES: Record<Exclude<Tone, "plain">, string[]> = {
  good: ["CAPTURED", "SUCCEEDED", "RESOLVED", "LOADED", "WON", "PAID", "COMPLETED", "RECEIVED"],
  warn: ["UNKNOWN", "SUSPECTED", "REVERSED", "INQUIRY"],
  bad: ["FAILED", "OPEN", "REJECTED", "LOST", "RETURNED"],
  busy: [
    "PROCESSING",
    "PENDING",
    "AUTHORIZED",
    "REQUIRES_ACTION",
    "LOADING",
    "WITHDRAWING",
    "QUEUED",
    "RUNNING",
    "IN_TRANSIT",
  ],
};

export function Status({ of }: { of: string }) {
  const [tone = "plain"] = Object.entries(STATUSES).find(([, statuses]) => statuses.includes(of)) ?? [];
  return <span class={`badge ${tone}`}>{words(of)}</span>;
}

const EXACT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const IN_UTC = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long", timeZone: "UTC" });

/** In the browser's zone, with UTC on hover. */
export function Time({ of, isExact }: { of: string; isExact?: boolean }) {
  return (
    <time dateTime={of} title={IN_UTC.format(new Date(of))}>
      {(isExact ? EXACT : SHORT_TIME).format(new Date(of))}
    </time>
  );
}

export function Below({ children }: { children: ComponentChildren }) {
  return children ? <small class="below">{children}</small> : null;
}

export function Reference({ of }: { of: string | null }) {
  return of ? <code>{of}</code> : "—";
}
