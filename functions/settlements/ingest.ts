import { listPspAccounts } from "../access/accounts.ts";
import { listBankAccounts } from "../banks/accounts.ts";
import type { ReportLayout, StatementLayout } from "../contract/layouts.ts";
import { limits } from "../contract/limits.ts";
import type { SettlementFile } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import { type Database, type Queryable, scalar, storableText } from "../platform/database.ts";
import { repeatSteps } from "../platform/steps.ts";
import type { Budget } from "../platform/time.ts";
import type { Report } from "../psp/report.ts";
import { findFile } from "./queries.ts";
import type { Statements } from "./statements/statement.ts";
import { type ReadingFile, storeDroppedRows, storeLines } from "./store-lines.ts";
import { storeStatements } from "./store-statements.ts";
import { BadFile } from "./tabular/errors.ts";

export interface Arrival {
  /** `ACCOUNT/NAME` for a PSP's report, and `bank/ACCOUNT/NAME` for a statement. */
  key: string;
  version: string;
  bytes: number;
  receivedAt: Date;
}

export interface StoredObject {
  key: string;
  version: string;
}

/** With the layout that its account had when it arrived. */
type StoredReport = StoredObject & { layout: ReportLayout | null; bankAccount: null };
type StoredStatement = StoredObject & { layout: StatementLayout | null; bankAccount: string };

export interface FileStore {
  open(file: StoredReport & { afterRow: number; timeZone: string }): Promise<Report>;
  openStatements(file: StoredStatement): Promise<Statements>;
  /** `uploadId` is there if it came through an address that an operator asked for. */
  describe?(file: StoredObject): Promise<{ sha256: string; uploadId: string | undefined }>;
  /** For each account with credentials: the format of its PSP's reports, and its name in them. */
  identities?(): Promise<Record<string, { format: string; merchantAccount?: string }>>;
}

type LeasedFile = ReadingFile &
  Arrival &
  (StoredReport | StoredStatement) & { isRead: boolean; hasHash: boolean; tries: number };

const LINES_PER_STEP = 20_000;
// Each a minute apart.
const TRIES_WITHOUT_PROGRESS = 60;
const FAILED_STEPS = 5;

const FILE = `id, psp_account AS "pspAccount", object_key AS key, object_version AS version, bytes, tries, layout,
              line_base AS "lineBase", bank_account AS "bankAccount"`;

/** Safe to repeat. From here on, a schedule sees to it that the file is loaded or rejected. */
export async function registerFile(db: Queryable, { key, version, bytes, receivedAt }: Arrival): Promise<string> {
  const object = [storableText(key, 1_024), version];
  await db.query(
    `INSERT INTO settlement_files (psp_account, bank_account, object_key, object_version, bytes, received_at, layout)
     SELECT folder, bank.name, $1, $2, $3, $4, CASE WHEN bank.name IS NULL THEN psp.layout ELSE bank.layout END
       FROM coalesce(substring($1 FROM '^([^/]*)/'), '') AS folder LEFT JOIN psp_accounts psp ON psp.name = folder
       LEFT JOIN bank_accounts bank ON bank.name = substring($1 FROM '^bank/([^/]*)/') ON CONFLICT DO NOTHING`,
    [...object, bytes, receivedAt],
  );
  return scalar(db, "SELECT id FROM settlement_files WHERE object_key = $1 AND object_version = $2", object);
}

/** Takes this file, or any that is due, as far as time allows. If it throws, the file is due again in a minute. */
export async function loadDueFile(
  db: Database,
  store: FileStore,
  budget: Budget,
  id?: string,
): Promise<SettlementFile | undefined> {
  const [file] = await db.query<LeasedFile>(
    `SELECT ${FILE}, last_row AS "afterRow", sha256 IS NOT NULL AS "hasHash",
            stage IS DISTINCT FROM 'READING' OR release.is_being_withdrawn(f) AS "isRead"
       FROM release.lease_due_file(p_file_id => $1, p_most_tries => $2) f`,
    [id, TRIES_WITHOUT_PROGRESS],
  );
  if (!file) return undefined;

  try {
    if (!file.isRead) await read(db, file, store, budget);
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    await call(db, "reject_file", { fileId: file.id, reason: storableText(error.message, 2_000) });
  }
  await restoreRepeats(db, file, store, budget);
  await advanceAccount(db, file.pspAccount, store, budget);
  // An older release kept no hashes.
  if (file.isRead) await noteContent(db, file, store);
  return findFile(db, file.id);
}

async function read(db: Database, file: LeasedFile, store: FileStore, budget: Budget): Promise<void> {
  if (file.bytes > limits.fileBytes) throw new BadFile(`The file is larger than ${limits.fileBytes} bytes.`);
  if (file.tries > TRIES_WITHOUT_PROGRESS) {
    throw new BadFile(
      `${TRIES_WITHOUT_PROGRESS} tries to read it all failed after row ${file.afterRow}. Upload it again.`,
    );
  }
  await noteContent(db, file, store);
  if (file.bankAccount !== null) return storeStatements(db, file, await store.openStatements(file));

  const report = await openReport(db, file, store);
  const { matchColumns } = report.layout;
  if (!matchColumns.some((column) => report.header.has(column))) {
    throw new BadFile(`The report has no column to match on. Ask the PSP to add: ${matchColumns.join(", ")}.`);
  }
  await storeLines(db, file, report, budget);
}

async function noteContent(db: Queryable, file: LeasedFile, store: FileStore): Promise<void> {
  const content = file.hasHash ? undefined : await store.describe?.(file);
  if (content) await call(db, "note_content", { fileId: file.id, sha256: content.sha256, uploadId: content.uploadId });
}

async function openReport(db: Queryable, file: ReadingFile & StoredReport, store: FileStore): Promise<Report> {
  const accounts = await listPspAccounts(db);
  const account = accounts.find(({ name }) => name === file.pspAccount);
  if (!account) {
    const banks = (await listBankAccounts(db)).map(({ name }) => `bank/${name}/`);
    const folders = [...accounts.map(({ name }) => `${name}/`), ...banks];
    throw new BadFile(`The file is not in an account's folder: ${folders.join(", ")}.`);
  }
  return store.open({ ...file, timeZone: account.timeZone });
}

/** Rows that cannot be read again stay lost, and `cuadre check` then names their file. */
async function restoreRepeats(
  db: Database,
  { id, tries }: LeasedFile,
  store: FileStore,
  budget: Budget,
): Promise<void> {
  const sql = `SELECT ${FILE}, 0 AS "afterRow" FROM release.files_to_read_again($1)`;
  for (const file of await db.query<ReadingFile & StoredReport>(sql, [id])) {
    const isDone = await openReport(db, file, store)
      .then((report) => storeDroppedRows(db, file, report, budget))
      .catch((error) => error instanceof BadFile || tries > TRIES_WITHOUT_PROGRESS || Promise.reject(error));
    if (!isDone) return;
    await db.query("UPDATE settlement_files SET keeps_repeats = true WHERE id = $1", [file.id]);
  }
}

async function advanceAccount(db: Database, account: string, store: FileStore, budget: Budget): Promise<void> {
  const rules = JSON.stringify({
    mostBatches: limits.batchesInFile,
    largestSum: limits.fileSum,
    identities: (await store.identities?.()) ?? {},
  });
  try {
    await repeatSteps(db, budget, (transaction) =>
      call(transaction, "advance_load", { account, chunk: LINES_PER_STEP, rules }),
    );
  } catch (error) {
    const failure = storableText((error as Error).message, 500);
    await call(db, "note_failed_step", { account, failure, mostFailures: FAILED_STEPS });
    throw error;
  }
}
