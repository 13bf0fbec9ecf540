import { stringify } from "csv-stringify/sync";
import type { Stripe } from "stripe";
import type { Bank } from "../bank.ts";
import type { Table, Tables } from "../journal.ts";
import { inMajorUnits } from "../money.ts";
import { clockText, type Entry, nowInSeconds } from "../records.ts";
import { newId } from "./objects.ts";

interface Payout {
  id: string;
  at: number;
  entries: Entry[];
}

type Run = Pick<Stripe.Reporting.ReportRun, "id" | "object" | "report_type" | "status" | "parameters" | "error"> & {
  result: { id: string } | null;
};

export const REPORT_TYPE = "payout_reconciliation.itemized.7";

const CATEGORIES: Partial<Record<Entry["news"]["type"], [credit: string, debit: string]>> = {
  refund: ["refund_failure", "refund"],
  dispute: ["dispute_reversal", "dispute"],
};

const money =
  (amountOf: (entry: Entry) => number) =>
  (entry: Entry): string =>
    inMajorUnits(amountOf(entry), entry.news.payment.currency);
const currency = ({ news }: Entry): string => news.payment.currency.toLowerCase();

const COLUMNS: Record<string, (entry: Entry, payout: Omit<Payout, "entries">) => string | undefined> = {
  automatic_payout_id: (_, { id }) => id,
  automatic_payout_effective_at: (_, { at }) => clockText(at),
  balance_transaction_id: ({ id }) => id,
  created_utc: ({ news }) => clockText(news.payment.changed),
  currency,
  gross: money(({ gross }) => gross),
  fee: money(({ fee }) => fee),
  net: money(({ gross, fee }) => gross - fee),
  reporting_category: ({ news, gross }) => (CATEGORIES[news.type] ?? ["charge", "charge_failure"])[gross > 0 ? 0 : 1],
  automatic_payout_effective_at_utc: (_, { at }) => clockText(at),
  source_id: ({ news }) =>
    news.type === "refund" ? news.refund.id : news.type === "dispute" ? news.dispute.id : news.payment.chargeId,
  charge_id: ({ news }) => news.payment.chargeId,
  payment_intent_id: ({ news }) => news.payment.id,
  customer_facing_amount: money(({ gross }) => gross),
  customer_facing_currency: currency,
  "payment_metadata[cuadre_payment_id]": ({ news }) => news.payment.ourId,
  "refund_metadata[cuadre_refund_id]": ({ news }) => (news.type === "refund" ? news.refund.ourId : ""),
};
// As at Stripe, these hold nothing to match on.
const DEFAULT_COLUMNS = Object.keys(COLUMNS).slice(0, 9);

/** The itemized payout reconciliation report. */
export function stripeReport(
  payouts: (Omit<Payout, "at"> & { at?: number })[],
  columns = Object.keys(COLUMNS),
): string {
  const rows = payouts.flatMap(({ id, at = nowInSeconds(), entries }) =>
    entries.map((entry) => columns.map((name) => COLUMNS[name]?.(entry, { id, at }))),
  );
  return stringify([columns, ...rows]);
}

/** The reporting API. It knows only the batches that have been published. */
export class ReportRuns {
  private readonly payouts: Table<Payout>;
  private readonly runs: Table<Run>;
  private readonly firstSecond: number;

  constructor(tables: Tables) {
    this.payouts = tables("payouts");
    this.runs = tables("reportRuns");
    const clock = tables<number>("clock");
    this.firstSecond = clock.get("opened") ?? nowInSeconds();
    clock.set("opened", this.firstSecond);
  }

  availability(): Pick<Stripe.Reporting.ReportType, "id" | "data_available_start" | "data_available_end"> {
    const last = this.payouts.all().at(-1);
    return {
      id: REPORT_TYPE,
      data_available_start: this.firstSecond,
      data_available_end: last ? last.at + 1 : this.firstSecond,
    };
  }

  publish(entries: Entry[]): void {
    const id = newId("po");
    this.payouts.set(id, { id, entries, at: Math.max(nowInSeconds(), this.availability().data_available_end) });
  }

  /** Undefined if the parameters are not sound. A run is pending until it is next listed. */
  create(params: URLSearchParams): Run | undefined {
    const [interval_start, interval_end] = ["start", "end"].map((edge) =>
      Number(params.get(`parameters[interval_${edge}]`)),
    ) as [number, number];
    const asked = [...params].filter(([name]) => name.startsWith("parameters[columns]")).map(([, column]) => column);
    const { data_available_start: first, data_available_end: last } = this.availability();
    const isAvailable = first <= interval_start && interval_start < interval_end && interval_end <= last;
    if (
      params.get("report_type") !== REPORT_TYPE ||
      !isAvailable ||
      !asked.every((name) => Object.hasOwn(COLUMNS, name))
    )
      return undefined;

    const parameters = { interval_start, interval_end, columns: asked.length ? asked : DEFAULT_COLUMNS };
    const run: Run = {
      id: newId("frr"),
      object: "reporting.report_run",
      report_type: REPORT_TYPE,
      status: "pending",
      parameters,
      error: null,
      result: null,
    };
    this.runs.set(run.id, { ...run, status: "succeeded", result: { id: run.id.replace("frr", "file") } });
    return run;
  }

  list(): Run[] {
    return this.runs.all().reverse().slice(0, 100);
  }

  file(id: string): string | undefined {
    const {
      interval_start = 0,
      interval_end = 0,
      columns,
    } = this.runs.get(id.replace("file", "frr"))?.parameters ?? {};
    return (
      columns &&
      stripeReport(
        this.payouts.all().filter(({ at }) => at >= interval_start && at < interval_end),
        columns,
      )
    );
  }
}

/** The bank is told no payout's id. A negative balance is drawn from the account. */
export function payOut(bank: Bank, entries: Entry[]): void {
  const sums = new Map<string, number>();
  for (const { news, gross, fee } of entries) {
    sums.set(news.payment.currency, (sums.get(news.payment.currency) ?? 0) + gross - fee);
  }
  for (const [currency, amount] of sums)
    bank.receive({ payer: "Stripe Payments Europe Ltd", text: "STRIPE", amount, currency });
}
