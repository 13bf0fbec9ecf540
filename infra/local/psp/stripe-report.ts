import { inMajorUnits } from "./stripe-money.ts";
import { type BalanceTransaction, newId } from "./stripe-objects.ts";

/** Stripe's itemized payout reconciliation report, with the optional columns that matching needs. */
export function stripeReport(batch: BalanceTransaction[]): string {
  const payoutId = newId("po");
  const columns: Record<string, (transaction: BalanceTransaction) => string | undefined> = {
    automatic_payout_id: () => payoutId,
    balance_transaction_id: ({ id }) => id,
    created_utc: ({ created }) => new Date(created * 1000).toISOString().slice(0, 19).replace("T", " "),
    currency: ({ intent }) => intent.currency,
    gross: ({ gross, intent }) => inMajorUnits(gross, intent.currency),
    fee: ({ fee, intent }) => inMajorUnits(fee, intent.currency),
    net: ({ gross, fee, intent }) => inMajorUnits(gross - fee, intent.currency),
    reporting_category: ({ category }) => category,
    source_id: ({ source, intent }) => source?.id ?? intent.latest_charge,
    charge_id: ({ intent }) => intent.latest_charge,
    payment_intent_id: ({ intent }) => intent.id,
    customer_facing_amount: ({ gross, intent }) => inMajorUnits(gross, intent.currency),
    customer_facing_currency: ({ intent }) => intent.currency,
    "payment_metadata[cuadre_payment_id]": ({ intent }) => intent.metadata.cuadre_payment_id,
    "refund_metadata[cuadre_refund_id]": ({ source }) =>
      source?.object === "refund" ? source.metadata.cuadre_refund_id : "",
  };

  const rows = batch.map((transaction) => Object.values(columns).map((cell) => cell(transaction)));
  return [Object.keys(columns), ...rows].map((cells) => `${cells.join(",")}\n`).join("");
}
