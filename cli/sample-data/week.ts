import { setTimeout as sleep } from "node:timers/promises";
import { type Database, openDatabase, scalar } from "../../functions/platform/database.ts";
import { IBAN } from "../../infra/local/psp/bank.ts";
import type { System } from "../../infra/local/system.ts";
import { ask, uploadText } from "../client.ts";
import { print, progress } from "../output.ts";
import { BackDating } from "./back-dating.ts";
import { addFraud } from "./fraud.ts";
import { DAY_MS, HOUR_MS, midnightsUntil, salesOf, timeOfDay } from "./plan.ts";
import { dayOf, reportOf } from "./reports.ts";
import { type Deed, followUp, sell } from "./trade.ts";

const SALES_AT_ONCE = 8;
const UNSETTLED_DAYS = 2;
const PATIENCE_MS = 60_000;
const MARGIN_MS = 120_000;

/** Only an empty system is filled, since back-dating rewrites the ledger. */
export async function addSampleWeek(system: System): Promise<void> {
  const owner = openDatabase({ url: system.settings.databaseUrl });
  try {
    const isUsed = await scalar(owner, "SELECT EXISTS (SELECT FROM payments) OR EXISTS (SELECT FROM settlement_files)");
    if (isUsed) print("This system has data already, so no sample data was added.\n");
    else await new Week(system, owner, await scalar(owner, "SELECT now()")).live();
  } finally {
    progress("");
    await owner.close();
  }
}

/** Lives each day through the APIs, and then moves it to its place in the past. */
class Week {
  private readonly backDating: BackDating;
  /** Nothing is dated later. */
  private readonly end: number;

  constructor(
    private readonly system: System,
    private readonly owner: Database,
    began: Date,
  ) {
    this.backDating = new BackDating(owner, began);
    this.end = began.getTime() - MARGIN_MS;
  }

  async live(): Promise<void> {
    const pspAccounts = Object.keys(this.system.psp.accounts);
    await ask(this.system.settings, "putBankAccount", { number: IBAN, pspAccounts }, "main");

    const midnights = midnightsUntil(this.end);
    let sold: Deed[] = [];
    for (const [day, midnight] of midnights.entries()) {
      progress(`Adding sample data: day ${day + 1} of ${midnights.length}…`);
      const followUps = await this.followUp(sold, midnight);
      sold = await this.sell(day, midnight);
      await this.until(() => this.isQuiet());
      await this.backDating.deeds([...followUps, ...sold]);
      const daysLeft = midnights.length - 1 - day;
      if (daysLeft >= UNSETTLED_DAYS) await this.settle([...followUps, ...sold], midnight, daysLeft > UNSETTLED_DAYS);
    }
    await this.reconcile(this.end);
    await this.workBreaks();
    await addFraud(this.system.settings);
  }

  private async sell(day: number, midnight: number): Promise<Deed[]> {
    const sales = salesOf(day, midnight, this.system.settings.merchants).filter(({ at }) => at < this.end);
    const deeds: Deed[] = [];
    while (sales.length)
      deeds.push(
        ...(await Promise.all(sales.splice(0, SALES_AT_ONCE).map((sale) => sell(this.system.settings, sale)))),
      );
    return deeds;
  }

  private async followUp(sold: Deed[], midnight: number): Promise<Deed[]> {
    const due = sold
      .map((deed) => ({ deed, at: midnight + timeOfDay(deed.sale.orderId) }))
      .filter(({ at }) => at < this.end);
    return (await Promise.all(due.map(({ deed, at }) => followUp(this.system.settings, deed, at)))).flat();
  }

  /** The next morning, each account's file comes and is reconciled. With no statement, its payouts stay in transit. */
  private async settle(deeds: Deed[], midnight: number, hasStatement: boolean): Promise<void> {
    const { settings, psp } = this.system;
    const morning = midnight + DAY_MS + 6 * HOUR_MS;
    const offsetMs = morning - Date.now();
    for (const [pspAccount, dialect] of Object.entries(psp.accounts)) {
      const fileName = `settlement-${dayOf(midnight)}.csv`;
      await uploadText(settings, { pspAccount, fileName }, reportOf(dialect, deeds, offsetMs));
    }
    if (hasStatement) {
      const statement = psp.bank.statement().replace(/\d{4}-\d\d-\d\d/g, dayOf(morning));
      await uploadText(settings, { bankAccount: "main", fileName: `statement-${dayOf(morning)}.xml` }, statement);
    }
    await this.reconcile(morning);
    await this.backDating.backOffice(offsetMs);
  }

  private async reconcile(asOf: number): Promise<void> {
    await ask(this.system.settings, "startReconciliation", { asOf: new Date(asOf).toISOString() });
    await this.until(async () => {
      await this.system.lambdas.invoke("reconcile", {});
      return this.holds("NOT EXISTS (SELECT FROM reconciliation_runs WHERE status <> 'COMPLETED')");
    });
    await this.until(() => this.isQuiet());
  }

  private async workBreaks(): Promise<void> {
    const admin = this.system.settings;
    const { apiKey } = await ask(admin, "createOperator", { name: "ana", role: "finance" });
    const ana = { ...admin, operatorKey: apiKey };
    const [first = "", second = ""] = (await ask(admin, "listBreaks", { reason: "AMOUNT_MISMATCH" })).data.map(
      ({ id }) => id,
    );

    await ask(ana, "writeOffBreak", { reason: "The PSP confirmed a partial settlement. Too small to chase." }, first);
    await ask(admin, "assignBreak", { assignee: "ana" }, second);
    await ask(ana, "noteBreak", { note: "Asked the PSP why it settled less than it captured." }, second);
  }

  private async isQuiet(): Promise<boolean> {
    return (
      (await this.holds(`NOT EXISTS (SELECT FROM refunds WHERE status = 'PENDING')
                     AND NOT EXISTS (SELECT FROM payments WHERE operation IS NOT NULL)
                     AND NOT EXISTS (SELECT FROM outbox WHERE feed_position IS NULL)`)) &&
      Object.values(this.system.psp.accounts).every(({ acquirer }) => acquirer.webhooks.waiting.all().length === 0)
    );
  }

  private holds(condition: string): Promise<boolean> {
    return scalar(this.owner, `SELECT ${condition}`);
  }

  private async until(isDone: () => Promise<boolean>): Promise<void> {
    for (const giveUpAt = Date.now() + PATIENCE_MS; !(await isDone()); await sleep(30)) {
      if (Date.now() > giveUpAt) throw new Error("The sample data did not settle. The log may say why.");
    }
  }
}
