// Checks a pack with nothing but its files.
import { createHash, hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { isDeepStrictEqual } from "node:util";
import { isCurrency, toDecimal } from "../contract/money.ts";
import type { Row } from "../platform/csv.ts";
import { delimitedGrids } from "../settlements/tabular/delimited.ts";
import { BadFile } from "../settlements/tabular/errors.ts";
import { CHECKSUMS, type ListedFile, MANIFEST, type Manifest, manifest, PAGE } from "./manifest.ts";
import { figuresOf, figuresOn } from "./page.ts";
import { isJournal, NOTED_TABLES } from "./tables.ts";
import { balancesOf, ControlTotals, DailyTotals, endsAt, withCodes } from "./totals.ts";

export interface Verdict {
  /** Each begins with a file's name. */
  faults: string[];
  hash?: string;
  manifest?: Manifest;
}

const REQUIRED = ["journal.csv", "balances.csv", "daily-totals.csv", ...Object.keys(NOTED_TABLES), PAGE];

export async function verifyPack(folder: string): Promise<Verdict> {
  const faults: string[] = [];
  async function check<Result>(name: string, work: (path: string) => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work(join(folder, name));
    } catch (error) {
      faults.push(`${name}: ${causeOf(error)}`);
      return undefined;
    }
  }

  const read = await check(MANIFEST, readManifest);
  if (!read) return { faults };
  const checksums = await check(CHECKSUMS, (path) => readFile(path, "utf8"));
  const isListed = (name: string, sha256: string): boolean => checksums?.includes(`${sha256}  ${name}\n`) ?? true;
  if (!isListed(MANIFEST, read.hash)) faults.push(`${MANIFEST}: Its hash is not the one in ${CHECKSUMS}.`);

  const { month, accountCodes, files, opening, closing } = read.manifest;
  const days = new DailyTotals();
  const tables: Record<string, Row[]> = { "balances.csv": [], "daily-totals.csv": [] };
  for (const file of files) {
    await check(file.name, async (path) => {
      insist((await hashOf(path)) === file.sha256, `Its hash is not the one in ${MANIFEST}.`);
      insist(isListed(file.name, file.sha256), `Its hash is not the one in ${CHECKSUMS}.`);
      if (file.totals)
        await addUp(path, file, (row) => (isJournal(file) ? days.add(row) : tables[file.name]?.push(row)));
    });
  }
  if (faults.length) return { ...read, faults };

  if (days.rows().some(({ date }) => !date.startsWith(`${month}-`)))
    faults.push(`${MANIFEST}: Its month is not that of journal.csv.`);
  const balances = balancesOf(opening, days.rows());
  if (!endsAt(balances, closing))
    faults.push(`journal.csv: It does not lead from the opening to the closing balances in ${MANIFEST}.`);
  for (const [name, expected] of Object.entries({ "balances.csv": balances, "daily-totals.csv": days.rows() })) {
    if (!agree(tables[name] ?? [], withCodes<Row & { account: string }>(expected, accountCodes)))
      faults.push(`${name}: It does not agree with journal.csv and ${MANIFEST}.`);
  }
  await check(PAGE, async (path) => {
    const shown = figuresOn(await readFile(path, "utf8"));
    insist(
      isDeepStrictEqual(shown, figuresOf(read.manifest, balances)),
      "Its figures do not agree with the other files.",
    );
  });
  return { ...read, faults };
}

function insist(holds: boolean, fault: string): void {
  if (!holds) throw new BadFile(fault);
}

function causeOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (error instanceof BadFile) return message;
  if (code) return code === "ENOENT" ? "It is missing." : `It cannot be read (${code}).`;
  return "It is not as Cuadre writes it.";
}

async function readManifest(path: string): Promise<{ manifest: Manifest; hash: string }> {
  const bytes = await readFile(path);
  const read = manifest.parse(JSON.parse(bytes.toString()));
  for (const name of REQUIRED)
    insist(
      read.files.some((file) => file.name === name),
      `It does not list ${name}.`,
    );
  return { manifest: read, hash: hash("sha256", bytes) };
}

async function hashOf(path: string): Promise<string> {
  const sha256 = createHash("sha256");
  await pipeline(createReadStream(path), sha256);
  return sha256.digest("hex");
}

/** Hands on each row, with its amounts in minor units. */
async function addUp(path: string, { rows, totals = {} }: ListedFile, use: (row: Row) => void): Promise<void> {
  const amounts = Object.keys(totals);
  const found = new ControlTotals(amounts);
  const [byCommas] = await delimitedGrids(createReadStream(path, "utf8"));
  const columns = byCommas?.sample(1)[0]?.cells ?? [];
  for await (const batch of byCommas?.rowsFrom(2) ?? []) {
    for (const { number, cells } of batch) {
      const row: Row = Object.fromEntries(columns.map((name, place) => [name, cells[place] || null]));
      for (const name of amounts) row[name] &&= minorUnitsOf(String(row[name]), String(row.currency), number);
      found.add(row);
      use(row);
    }
  }
  insist(isDeepStrictEqual(found.listed(), { rows, totals }), `Its rows do not add up to the totals in ${MANIFEST}.`);
}

function minorUnitsOf(decimal: string, currency: string, row: number): bigint {
  const amount = BigInt(decimal.replace(".", ""));
  insist(isCurrency(currency) && toDecimal({ amount, currency }) === decimal, `Row ${row} has no proper amount.`);
  return amount;
}

function agree(rows: Row[], expected: Row[]): boolean {
  // An apostrophe keeps text from running as a formula.
  const plain = (cell: unknown): string => `${cell}`.replaceAll("'", "");
  const isSame = (row: Row, place: number): boolean =>
    Object.entries(row).every(([name, cell]) => plain(cell) === plain(rows[place]?.[name]));
  return rows.length === expected.length && expected.every(isSame);
}
