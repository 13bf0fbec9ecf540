import { limits } from "../../contract/limits.ts";
import { toDecimal } from "../../contract/money.ts";
import { BadFile } from "../tabular/errors.ts";
import type { Figures, StatementEntry, StatementSummary } from "./statement.ts";
import { addEntry, noSums } from "./totals.ts";

/** A statement or a part of one, as a format's reader gives it after its entries. Their days may widen its own. */
export interface Page extends Omit<StatementSummary, "kind" | "pages"> {
  kind: "page";
  isFirst: boolean;
  isLast: boolean;
}

export type Read = StatementEntry | Page;

/** Joins each statement's pages, and holds the file to the limits that all formats share. */
export async function* joinPages(
  batches: AsyncIterable<Read[]>,
): AsyncGenerator<(StatementEntry | StatementSummary)[]> {
  const inFile = { pages: 0, entries: 0 };
  let sums = noSums();
  let days = new Set<string>();
  let unfinished: { first: Page; pages: Figures[]; sum: number } | undefined;

  function end(page: Page): StatementSummary | undefined {
    if (++inFile.pages > limits.statementsInFile) throw tooMany(limits.statementsInFile, "statements or pages");
    checkOrder(page, unfinished?.first, unfinished?.pages.at(-1));
    const { opening, closing, currency } = page;
    const statement = unfinished ?? { first: page, pages: [], sum: 0 };
    statement.pages.push({ opening, closing, ...sums });
    statement.sum += sums.credits + sums.debits;
    if (statement.sum > limits.fileSum) {
      const most = toDecimal({ amount: limits.fileSum, currency });
      throw new BadFile(`${page.place}: its entries add up to more than the limit of ${most} ${currency}.`);
    }
    sums = noSums();
    unfinished = page.isLast ? undefined : statement;
    if (unfinished) return undefined;

    const { first, pages } = statement;
    const known = [page.lastDay, ...days].sort();
    const [[firstDay = ""], lastDay = ""] = [[first.firstDay, ...known].sort(), known.at(-1)];
    days = new Set();
    const whole = { place: first.place, account: page.account, currency, opening: first.opening, closing };
    return { kind: "statement", ...whole, firstDay, lastDay, serial: first.serial, ...(pages.length > 1 && { pages }) };
  }

  for await (const items of batches) {
    yield items.flatMap((item): StatementEntry | StatementSummary | [] => {
      if (item.kind === "page") return end(item) ?? [];
      if (++inFile.entries > limits.entriesInFile) throw tooMany(limits.entriesInFile, "entries");
      addEntry(sums, item);
      days.add(item.bookedOn);
      return item;
    });
  }
  if (unfinished) throw lacksLastPage(unfinished.first);
}

function checkOrder(page: Page, first?: Page, previous?: Figures): void {
  if (page.account !== null && page.account.length > limits.textLength) {
    throw new BadFile(`${page.place}: its account is longer than ${limits.textLength} characters.`);
  }
  if (first && (first.account !== page.account || first.currency !== page.currency)) throw lacksLastPage(first);
  const follows = previous && (page.opening ?? previous.closing) === (previous.closing ?? page.opening);
  if (!page.isFirst && !follows) {
    throw new BadFile(`${page.place}: it continues a statement, but the page before it is missing. ${ALL_PAGES}`);
  }
}

const ALL_PAGES = "Put all the pages of a statement in one file.";

function lacksLastPage({ place }: Page): BadFile {
  return new BadFile(`${place}: the statement is cut short, as its last page is missing. ${ALL_PAGES}`);
}

function tooMany(limit: number, things: string): BadFile {
  return new BadFile(`The file has more than ${limit} ${things}.`);
}
