import { hash } from "node:crypto";
import type { Table, Tables } from "./journal.ts";
import type { Order } from "./records.ts";

export interface Look {
  kind: "card" | "wallet" | "debit";
  brand?: "visa" | "mastercard";
  last4?: string;
  expMonth?: number;
  expYear?: number;
}

const EXPIRY = { expMonth: 12, expYear: 2034 };

/** What the PSP shows of a test card. */
export function lookOf({ card }: Pick<Order, "card">): Look {
  if (card === "sim_wallet") return { kind: "wallet" };
  if (card === "sim_bankDebit") return { kind: "debit", last4: "3000" };
  return card.startsWith("mastercard")
    ? { kind: "card", brand: "mastercard", last4: "4444", ...EXPIRY }
    : { kind: "card", brand: "visa", last4: "4242", ...EXPIRY };
}

/** What the PSP knows of a test card's risk. */
export function riskOf({ card }: Pick<Order, "card">): {
  country: string;
  funding: string;
  fingerprint: string;
  isRisky: boolean;
} {
  return {
    country: card === "br" ? "BR" : "US",
    funding: card.endsWith("prepaid") ? "prepaid" : "credit",
    fingerprint: hash("sha256", card, "base64url").slice(0, 16),
    isRisky: card === "riskLevelElevated",
  };
}

/** The methods that an account has stored, each for one customer. */
export class Vault {
  readonly stored: Table<Pick<Order, "card" | "customer">>;

  constructor(tables: Tables) {
    this.stored = tables("vault");
  }

  /** What happened on its first use, such as a challenge or a timeout, does not happen again. */
  store(token: string, { card, customer }: Order): void {
    const later =
      card === "sim_declinesLater"
        ? "chargeDeclinedInsufficientFunds"
        : /^(mastercard|br|mastercard_prepaid|sim_wallet|sim_bankDebit)$/.test(card)
          ? card
          : "visa";
    this.stored.set(token, { card: later, customer });
  }

  /** The order with its stored card, if the token is one of this customer's. */
  redeem(token: string, order: Order): Order {
    const found = this.stored.get(token);
    return found && found.customer === order.customer ? { ...order, card: found.card, token } : order;
  }
}
