import { randomBytes } from "node:crypto";

export type Metadata = Record<string, string>;

export interface Intent {
  id: string;
  object: "payment_intent";
  status: "succeeded" | "processing" | "requires_payment_method";
  amount: number;
  amount_received: number;
  currency: string;
  created: number;
  latest_charge: string;
  last_payment_error: { type: "card_error"; code: string; decline_code: string } | null;
  metadata: Metadata;
}

interface OnCharge {
  id: string;
  amount: number;
  currency: string;
  created: number;
  charge: string;
  payment_intent: string;
}

export interface Refund extends OnCharge {
  object: "refund";
  status: "succeeded" | "failed";
  failure_reason?: string;
  metadata: Metadata;
}

export const disputeStatuses = [
  "warning_needs_response",
  "warning_closed",
  "needs_response",
  "under_review",
  "lost",
  "won",
] as const;

export interface Dispute extends OnCharge {
  object: "dispute";
  status: (typeof disputeStatuses)[number];
  reason: "fraudulent";
}

export interface BalanceTransaction {
  id: string;
  category: "charge" | "charge_failure" | "refund" | "refund_failure" | "dispute" | "dispute_reversal";
  created: number;
  gross: number;
  fee: number;
  intent: Intent;
  source?: Refund | Dispute;
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

export function onCharge(prefix: string, intent: Intent, amount: number): OnCharge {
  const { currency, latest_charge: charge, id: payment_intent } = intent;
  return { id: newId(prefix), amount, currency, created: nowInSeconds(), charge, payment_intent };
}
