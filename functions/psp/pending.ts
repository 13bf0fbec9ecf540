const DAY_MS = 86_400_000;

const CARDS =
  /^(card|scheme|visa|mc|maestro|amex|diners|discover|jcb|cup|cartebancaire|applepay|googlepay|paywithgoogle)(_|$)/;
// A SEPA debit can take 14 business days. ACH, Bacs and vouchers take at most seven.
const SLOWEST = /sepa|sofort|directEbanking|bankTransfer|customer_balance/;

/** How long a payment by this method, in either PSP's words, may rightly stay pending. */
export function pendingMsOf(method: string | null | undefined): number | undefined {
  if (!method || CARDS.test(method)) return undefined;
  return (SLOWEST.test(method) ? 21 : 11) * DAY_MS;
}
