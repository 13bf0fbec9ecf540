export function csv(...rows) {
  return `${rows.join("\n")}\n`;
}

export function plain(...rows) {
  return csv("psp_reference,type,amount,currency,created_at,merchant_reference,refund_reference", ...rows);
}

/** The line of a plain report that agrees with this payment, but for the changes. */
export function lineFor(payment, changes = {}) {
  const { reference, type, amount, currency, at, ourId, refundReference } = {
    reference: payment.pspReference,
    type: "CHARGE",
    amount: (payment.amount / 100).toFixed(2),
    currency: payment.currency,
    at: payment.createdAt,
    ...changes,
  };
  return [reference, type, amount, currency, at, ourId, refundReference].join(",");
}

export const ADYEN_HEADER =
  "Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Batch Number";

export const STRIPE_HEADER =
  "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id,payment_intent_id";

/** A row under ADYEN_HEADER. `gross` and `net` are signed, in major units. */
export function adyenRow(
  type,
  {
    reference = "",
    ourId = "",
    own = "",
    gross,
    currency = "EUR",
    net = gross,
    netCurrency = "EUR",
    fee = "",
    batch = 7,
    at = "2026-05-04 10:00:00",
  },
) {
  const sides = (amount) => (amount === undefined ? "," : amount < 0 ? `${-amount},` : `,${amount}`);
  return [reference, ourId, at, "UTC", type, own, currency, sides(gross), netCurrency, sides(net), fee, batch].join(
    ",",
  );
}

export function adyen(...rows) {
  return csv(ADYEN_HEADER, ...rows.map((row) => adyenRow(...row)));
}

/** An Adyen batch of charges of 10.00, 11.00 and so on that are no payments of ours, with its payout. */
export function strangers(count, batch = 7) {
  const charges = Array.from({ length: count }, (_, n) => [
    "Settled",
    { reference: `P${batch}-${n}`, gross: 10 + n, batch },
  ]);
  const net = -charges.reduce((sum, [, { gross }]) => sum + gross, 0);
  const rows = [...charges, ["MerchantPayout", { own: `TX${batch}XT`, net, batch }]];
  return csv(ADYEN_HEADER, rows.map((row) => adyenRow(...row)).join("\n"));
}
