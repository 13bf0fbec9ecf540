import { limits } from "../../contract/limits.ts";
import type { SettlementFile } from "../../contract/resources.ts";
import { type Database, type Queryable, scalar, storableText } from "../../platform/database.ts";
import { BadFile } from "../../platform/tabular/errors.ts";
import type { Report } from "../../psp/report.ts";
import { listPspAccounts } from "../access/accounts.ts";
import { loadReport } from "./load.ts";

export interface Arrival {
  /** The PSP account's name, a slash, and any name. */
  key: string;
  version: string;
  bytes: number;
  receivedAt: Date;
  open(timeZone: string): Promise<Report>;
}

/** Loads the file, or puts on record why not. Safe to repeat, and it throws only where repeating may help. */
export async function ingestFile(db: Database, arrival: Arrival): Promise<SettlementFile> {
  const file = await register(db, arrival);
  if (file.status !== "LOADING") return file;

  try {
    const accounts = await listPspAccounts(db);
    const account = accounts.find(({ name }) => name === file.pspAccount);
    if (!account) {
      throw new BadFile(
        `The file is not in a PSP account's folder: ${accounts.map(({ name }) => `${name}/`).join(", ")}.`,
      );
    }
    if (arrival.bytes > limits.fileBytes) throw new BadFile(`The file is larger than ${limits.fileBytes} bytes.`);
    await loadReport(db, file, await arrival.open(account.timeZone));
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    await db.query(
      "UPDATE settlement_files SET status = 'REJECTED', rejection = $2, row_count = 0 WHERE id = $1 AND status = 'LOADING'",
      [file.id, storableText(error.message, 2_000)],
    );
  }
  return scalar(db, "SELECT file_json(f) FROM settlement_files f WHERE id = $1", [file.id]);
}

async function register(db: Queryable, { key, version, receivedAt }: Arrival): Promise<SettlementFile> {
  const objectKey = storableText(key, 1_024);
  await db.query(
    `INSERT INTO settlement_files (psp_account, object_key, object_version, received_at)
     VALUES (coalesce(substring($1 FROM '^([^/]*)/'), ''), $1, $2, $3) ON CONFLICT DO NOTHING`,
    [objectKey, version, receivedAt],
  );
  const sql = "SELECT file_json(f) FROM settlement_files f WHERE object_key = $1 AND object_version = $2";
  return scalar(db, sql, [objectKey, version]);
}
