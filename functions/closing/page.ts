// The page that a controller signs. It loads nothing, and runs no script.
import { DateTime } from "luxon";
import { withThousands } from "../contract/money.ts";
import { bridgesOf, type MonthBridge } from "./bridge.ts";
import { Html, html } from "./html.ts";
import type { ListedFile, Manifest, PackFacts } from "./manifest.ts";
import { type AccountBalance, withCodes } from "./totals.ts";

const STYLE = new Html(`
body { font: 14px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2rem; border-bottom: 1px solid #c9d0d9 } h3 { margin-bottom: .25rem }
table { border-collapse: collapse; width: 100% } th, td { text-align: left; padding: .2rem .5rem; border-bottom: 1px solid #e6e9ee }
.amount { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
code { font-size: 11px; overflow-wrap: anywhere } .wide { overflow-x: auto } svg, .sign { break-inside: avoid }
svg { width: 100%; font-size: 13px } .up { fill: #2b8a5c } .down { fill: #c2522d } .total { fill: #27466e }
.sign { display: flex; gap: 2rem; margin-top: 4rem } .sign p { flex: 1; border-top: 1px solid }`);

const SIDES = ["opening", "debits", "credits", "closing"] as const;
const OPEN_ITEMS = [
  ["Not settled or not paid out by the PSPs", "unsettled.csv", "amount"],
  ["In transit to the bank", "payouts.csv", "in_transit"],
  ["Written off, as a gain or a loss", "breaks.csv", "written_off"],
] as const;
const [ROW, LABELS_END, BARS_WIDTH] = [26, 230, 440];

export function pageOf(facts: PackFacts, balances: AccountBalance[], files: ListedFile[]): string {
  const { timeZone, closedBy, carriedOver, previousPack, replacedPacks, sourceFiles } = facts;
  const title = `Close of ${DateTime.fromISO(facts.month, { locale: "en" }).toFormat("LLLL yyyy")}`;
  const dayOf = (time: string): string =>
    DateTime.fromISO(time, { zone: timeZone, locale: "en" }).toFormat("d LLLL yyyy, HH:mm");
  const bridges = bridgesOf(balances);

  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title><style>${STYLE}</style></head><body>
<h1>${title}</h1>
<p>Closed by ${closedBy} on ${dayOf(facts.closedAt)}. Days are those of ${timeZone}. Amounts stay in their own currencies.</p>
${replacedPacks.map(({ by, at, reason, hash }) => html`<p>${by} reopened it on ${dayOf(at)}: “${reason}”. This replaces the pack <code>${hash}</code>.</p>`)}
<h2>From sales to the bank</h2>
${bridges.length ? bridges.map(picture) : html`<p>No money moved in this month.</p>`}
<h2>Open at the month's end</h2>
<table>${openItemsIn(files).map(
    ({ label, name, sums }) =>
      html`<tr><td>${label}</td><td>${name}</td><td class="amount">${sums.length ? sums.map(([currency, sum]) => html`<div>${figure("span", currency, label, sum)} ${currency}</div>`) : "None"}</td></tr>\n`,
  )}</table>
<p>${carriedOver ? html`Unresolved breaks that are carried over: <span data-figure="carried over">${carriedOver.breaks}</span>. The reason given: “${carriedOver.reason}”.` : "No break of this month or an earlier one was unresolved."}</p>
<h2>Balances</h2>
<p>A balance is the debits less the credits.</p>
<div class="wide"><table><tr><th>Account</th><th>Code</th><th>Currency</th>${["Opening", "Debits", "Credits", "Closing"].map((side) => html`<th class="amount">${side}</th>`)}</tr>
${withCodes(balances, facts.accountCodes).map(
  (row) =>
    html`<tr><td>${row.account}</td><td>${row.account_code as string}</td><td>${row.currency}</td>${SIDES.map((side) => figure("td", row.currency, `${row.account} ${side}`, row[side], html`class="amount"`))}</tr>\n`,
)}</table></div>
<h2>This pack</h2>
<p>${previousPack ? html`It follows the pack of ${previousPack.month}, <code>${previousPack.hash}</code>.` : "No earlier month was closed."}
Check it with <code>cuadre verify</code>, which prints its hash.</p>
${hashes(files.map(({ name, ...file }) => ({ key: name, ...file })))}
<h2>Source files</h2>
${sourceFiles.length ? hashes(sourceFiles) : html`<p>No report or statement covers this month.</p>`}
<div class="sign"><p>Controller</p><p>Date</p><p>Pack's hash, first 12 characters</p></div>
</body></html>
`.source;
}

function openItemsIn(files: ListedFile[]): { label: string; name: string; sums: [string, bigint][] }[] {
  return OPEN_ITEMS.map(([label, name, column]) => {
    const totals = Object.entries(files.find((file) => file.name === name)?.totals?.[column] ?? {});
    return { label, name, sums: totals.flatMap(([currency, sum]) => (BigInt(sum) ? [[currency, BigInt(sum)]] : [])) };
  });
}

/** What the page must say of each figure that it names, so that it can be verified whatever it looks like. */
export function figuresOf({ files, carriedOver }: Manifest, balances: AccountBalance[]): Map<string, string> {
  const named = (currency: string, name: string, amount: bigint) =>
    [`${currency} ${name}`, withThousands({ amount, currency })] as const;
  return new Map<string, string>([
    ...(carriedOver ? [["carried over", `${carriedOver.breaks}`] as const] : []),
    ...openItemsIn(files).flatMap(({ label, sums }) => sums.map(([currency, sum]) => named(currency, label, sum))),
    ...balances.flatMap((row) => SIDES.map((side) => named(row.currency, `${row.account} ${side}`, row[side]))),
    ...bridgesOf(balances).flatMap(({ currency, steps, toBank }) =>
      [...steps, toBank].map(({ label, amount }) => named(currency, label, amount)),
    ),
  ]);
}

export function figuresOn(page: string): Map<string, string> {
  const found = [...page.matchAll(/data-figure="([^"]*)">([^<]*)/g)];
  return new Map(found.map(([, name = "", shown = ""]) => [name.replaceAll("&#39;", "'"), shown]));
}

function figure(tag: string, currency: string, name: string, amount: bigint, attributes?: Html): Html {
  return html`<${tag} ${attributes} data-figure="${currency} ${name}">${withThousands({ amount, currency })}</${tag}>`;
}

/** A waterfall: each bar begins where the one above it ends. */
function picture({ currency, steps, toBank }: MonthBridge): Html {
  let reached = 0;
  const bars = [
    ...steps.map((step) => {
      const from = reached;
      reached += Number(step.amount);
      return { ...step, from, to: reached, kind: step.amount > 0 ? "up" : "down" };
    }),
    { ...toBank, from: 0, to: Number(toBank.amount), kind: "total" },
  ];
  const ends = [0, ...bars.map(({ to }) => to)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const x = (amount: number): number => LABELS_END + Math.round((BARS_WIDTH * (amount - least)) / (most - least || 1));

  return html`<h3>${currency}</h3>
<svg viewBox="0 0 800 ${bars.length * ROW}" role="group" aria-label="From sales to the bank, in ${currency}">
${bars.map(
  (
    { label, amount, from, to, kind },
    row,
  ) => html`<g transform="translate(0 ${row * ROW})" font-weight="${kind === "total" ? "bold" : "normal"}"><text y="17">${label}</text>
<rect class="${kind}" x="${Math.min(x(from), x(to))}" y="4" width="${Math.max(1, Math.abs(x(to) - x(from)))}" height="18"/>
${figure("text", currency, label, amount, html`x="800" y="17" text-anchor="end"`)}</g>\n`,
)}</svg>
`;
}

function hashes(files: { key: string; rows?: number; sha256: string | null }[]): Html {
  return html`<table><tr><th>File</th><th class="amount">Rows</th><th>SHA-256</th></tr>
${files.map(({ key, rows, sha256 }) => html`<tr><td>${key}</td><td class="amount">${rows?.toLocaleString("en")}</td><td><code>${sha256 ?? "not known"}</code></td></tr>\n`)}</table>`;
}
