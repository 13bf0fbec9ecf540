import { adyen, csv } from "./files.ts";
import { camt, camtBalance, camtEntry, details, remittance } from "./statements.ts";

export const IBAN = "DE02120300000000202051";

export async function link(cuadre, pspAccounts = ["adyen", "stripe"], settings = { followedFrom: "2026-01-01" }) {
  const { status, body } = await cuadre.ops.put("/bank-accounts/main", { number: IBAN, pspAccounts, ...settings });
  if (status !== 200) throw new Error(body.detail);
}

/** An Adyen batch that is all a released deposit, so that it has no break of its own. */
export function adyenPayout(batch, amount, day = "2026-05-04") {
  const at = `${day} 10:00:00`;
  return adyen(
    ["DepositCorrection", { net: amount, batch, at, own: `correction ${batch}` }],
    ["MerchantPayout", { own: `TX${batch}000XT batch ${batch}`, net: -amount, batch, at }],
  );
}

/** Likewise. Each is [id, amount, day]. */
export function stripePayouts(...payouts) {
  return csv(
    "automatic_payout_id,automatic_payout_effective_at,balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id",
    ...payouts.map(
      ([id, amount, day]) =>
        `${id},${day} 00:00:00,txn_${id},${day} 00:00:00,eur,${amount},0,${amount},other_adjustment,adj_${id}`,
    ),
  );
}

/** Each entry is [day, amount in major units, narrative]. */
export function statement([first, last], opening, ...entries) {
  const closing = entries.reduce((sum, [, amount]) => sum + amount, opening);
  return camt([
    camtBalance("OPBD", opening.toFixed(2), first),
    camtBalance("CLBD", closing.toFixed(2), last),
    ...entries.map(([day, amount, text]) => camtEntry(amount.toFixed(2), details(remittance(text)), { day })),
  ]);
}

export const MAY = ["2026-05-01", "2026-05-31"];

export const WEEKS = {
  first: statement(["2026-05-04", "2026-05-08"], 0, ["2026-05-05", 100, "TX1000XT"], ["2026-05-08", 70, "STRIPE"]),
  overlap: statement(
    ["2026-05-08", "2026-05-12"],
    100,
    ["2026-05-08", 70, "Stripe Payments"],
    ["2026-05-11", 5, "Interest"],
  ),
  third: statement(["2026-05-13", "2026-05-15"], 175, ["2026-05-14", -20, "Fees"]),
  fourth: statement(["2026-05-18", "2026-05-22"], 155, ["2026-05-19", 1, "Interest"]),
};

export const toBank = (cuadre, content, name = "statement.xml") => cuadre.upload(content, `bank/main/${name}`);

export async function bankBalances(cuadre) {
  return Object.fromEntries(
    Object.entries(await cuadre.balances()).filter(([name]) => /^(bank|in_transit|write_offs)/.test(name)),
  );
}

export const inBrief = (breaks) =>
  breaks
    .map(({ reason, pspReference, internalAmount, pspAmount }) => [reason, pspReference, internalAmount, pspAmount])
    .sort();
