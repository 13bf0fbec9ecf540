import type { Place } from "../place.ts";

const NAMES = [
  "resolution",
  "reason",
  "kind",
  "pspAccount",
  "assignee",
  "minAgeDays",
  "fileId",
  "batch",
  "actionId",
  "q",
];

/** What of a page's address the API takes as a filter. A search finds resolved breaks too. */
export function filterOf(query: Place["query"]): Record<string, string> {
  const { status = query.q || query.actionId ? "ALL" : "UNRESOLVED" } = query;
  const given = Object.entries(query).filter(([name]) => NAMES.includes(name));
  return { ...Object.fromEntries(given), ...(status !== "ALL" && { status }) };
}
