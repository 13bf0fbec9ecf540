import { payersInto } from "../banks/accounts.ts";
import { withThousands } from "../contract/money.ts";
import { call } from "../platform/calls.ts";
import { type Columns, copyInto, copyRows } from "../platform/copy.ts";
import { type Database, scalar, sqlState, storableJson, storableText } from "../platform/database.ts";
import { type Traces, traceReader } from "./statements/narratives.ts";
import type { StatementEntry, StatementSummary, Statements } from "./statements/statement.ts";
import { BadFile } from "./tabular/errors.ts";

/** What admit_statements() is told of each. It ignores the fault of another account's statement. */
interface Summary extends Omit<StatementSummary, "pages"> {
  number: number;
  sumsByDay: Record<string, number>;
  fault: string | null;
}

interface Part extends Traces {
  entry: StatementEntry;
  place: number;
  part: number;
  statement: number;
  amount: number;
  narrative: string;
}

const RAISED = "P0001";

/** All of a file's statements come into force in one transaction, or none. */
export async function storeStatements(
  db: Database,
  { id: fileId, bankAccount }: { id: string; bankAccount: string },
  { format, batches }: Statements,
): Promise<void> {
  const payers = await payersInto(db, bankAccount);
  const [tracesOf, columns] = [traceReader(payers), columnsFor(fileId, payers)];
  const summaries: Summary[] = [];

  async function* rows(): AsyncGenerator<Buffer> {
    const sumsByDay = new Map<string, number>();
    let place = 0;
    for await (const items of batches) {
      const parts: Part[] = [];
      for (const item of items) {
        if (item.kind === "statement") {
          summaries.push(summaryOf(item, summaries.length, sumsByDay));
          sumsByDay.clear();
          continue;
        }
        sumsByDay.set(item.bookedOn, (sumsByDay.get(item.bookedOn) ?? 0) + item.amount);
        const entry = { entry: item, place: ++place, statement: summaries.length };
        for (const [index, part] of item.parts.entries()) {
          parts.push({ ...entry, ...part, ...tracesOf(part.narrative), part: index + 1 });
        }
      }
      yield copyRows(columns, parts);
    }
  }

  await db.transaction(async (transaction) => {
    // The lease ends long before a large file does.
    if (
      !(await scalar(transaction, "SELECT pg_try_advisory_xact_lock(hashtext('cuadre.read'), hashtext($1))", [fileId]))
    )
      return;
    if (!(await scalar(transaction, "SELECT status = 'LOADING' FROM settlement_files WHERE id = $1", [fileId]))) return;
    await copyInto(transaction, "bank_entries", columns, rows());
    await call(transaction, "admit_statements", { fileId, format, statements: storableJson(summaries, 1_000) }).catch(
      (error) => Promise.reject(sqlState(error) === RAISED ? new BadFile(error.message) : error),
    );
  });
}

function summaryOf({ pages, ...statement }: StatementSummary, number: number, sumsByDay: Map<string, number>): Summary {
  const { place, currency, opening, closing } = statement;
  const moved = [...sumsByDay.values()].reduce((sum, amount) => sum + amount, 0);
  const shown = (amount: number): string => `${withThousands({ amount, currency })} ${currency}`;
  const fault =
    opening !== null && closing !== null && opening + moved !== closing
      ? `${place}: the statement does not add up. It opens with ${shown(opening)} and its entries come to ${shown(moved)}, ` +
        `but it closes with ${shown(closing)}. Ask the bank for the whole statement.`
      : null;
  return { ...statement, number, fault, sumsByDay: Object.fromEntries(sumsByDay) };
}

function columnsFor(fileId: string, linkedPayers: string[]): Columns<Part> {
  const list = (items: unknown[]): string | null => (items.length ? `{${JSON.stringify(items).slice(1, -1)}}` : null);
  return {
    file_id: () => fileId,
    place: ({ place }) => place,
    part: ({ part }) => part,
    statement: ({ statement }) => statement,
    booked_on: ({ entry }) => entry.bookedOn,
    entry_amount: ({ entry }) => entry.amount,
    amount: ({ amount }) => amount,
    names_payout: ({ namesPayout }) => namesPayout,
    payers: ({ payers }) => list(payers),
    clues: ({ clues }) => list(clues),
    narrative: ({ amount, payers, narrative }) =>
      amount > 0 && payers.some((payer) => linkedPayers.includes(payer)) ? storableText(narrative, 500) : null,
  };
}
