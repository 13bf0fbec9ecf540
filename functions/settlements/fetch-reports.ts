import { listPspAccounts } from "../access/accounts.ts";
import { call, callSet } from "../platform/calls.ts";
import { maybeScalar, storableText } from "../platform/database.ts";
import { describe } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";

export type Store = (key: string, bytes: AsyncIterable<Uint8Array>, signal: AbortSignal) => Promise<unknown>;

const TIME_TO_RECORD_MS = 5_000;
const TIME_FOR_A_REPORT_MS = 600_000;

/** Brings the PSPs' reports to the bucket, where they arrive like any other file. */
export async function fetchReports(services: PspServices, store: Store, budget: Budget): Promise<void> {
  for (const { name } of await listPspAccounts(services.db)) {
    await queueNextReport(services, name).catch((error) => {
      services.log.warn("A PSP could not be asked for its reports", { pspAccount: name, ...describe(error) });
      services.log.measure({ ReportRequestFailures: 1 });
    });
  }
  while ((await fetchDueReport(services, store, budget)) && budget.getRemainingTimeInMillis() > TIME_FOR_A_REPORT_MS);
}

async function queueNextReport({ db, psps }: PspServices, account: string): Promise<void> {
  const psp = await connectedPsp(psps, account);
  if (!psp?.nextReport) return;

  const sql = "SELECT locator FROM report_fetches WHERE psp_account = $1 ORDER BY id DESC LIMIT 1";
  const next = await psp.nextReport((await maybeScalar<string>(db, sql, [account])) ?? null);
  if (next) await call(db, "queue_report", { account, locator: next.locator, fileName: next.fileName });
}

async function fetchDueReport({ db, psps }: PspServices, store: Store, budget: Budget): Promise<boolean> {
  const leaseMs = budget.getRemainingTimeInMillis();
  const [report] = await callSet(db, "lease_due_report", { leaseMs });
  if (!report) return false;

  let failure: string | null = null;
  try {
    const signal = AbortSignal.timeout(Math.max(0, leaseMs - TIME_TO_RECORD_MS));
    const psp = await psps(report.pspAccount);
    await store(`${report.pspAccount}/${report.fileName}`, await psp.openReport(report.locator, signal), signal);
  } catch (error) {
    failure = storableText((error as Error).message, 500);
  }
  await call(db, "record_fetch", { id: report.id, failure });
  return true;
}
