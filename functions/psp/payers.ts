/** How the PSPs that Cuadre knows appear in a bank statement: their name, and the form of a payout's reference. */
export const KNOWN_PAYERS: Record<string, RegExp | null> = {
  adyen: /(?<![A-Z])TX[A-Z\d]*?\d[A-Z\d]*?XT/g,
  stripe: /(?<![A-Z])PO_[A-Z\d]{14,}/g,
  paypal: null,
};
