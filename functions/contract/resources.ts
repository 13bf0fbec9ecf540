// What the API and the events show. The functions import only the types, so these schemas cost them nothing.
import * as z from "zod";
import { reportLayout } from "./layouts.ts";
import { priceList } from "./prices.ts";
import * as words from "./vocabulary.ts";

export const id = z.guid();
export const time = z.iso.datetime();
export const minorUnits = z.int().describe("In the currency's ISO 4217 minor unit.");
const text = z.string();
const optionalText = text.nullable();

/** The OpenAPI file gives it this name. */
function named<Shape extends z.ZodRawShape>(name: string, shape: Shape): z.ZodObject<Shape> {
  return z.object(shape).meta({ id: name });
}

const nextAction = z
  .object({ type: z.enum(["redirect", "component"]), url: optionalText, data: z.record(text, z.unknown()) })
  .describe("Send the customer to `url`, or hand `data` to the PSP's own component. Always null in an event.");

const card = {
  brand: optionalText.describe("Such as `visa` or `mastercard`, or the PSP's name for another method."),
  last4: optionalText,
  expMonth: z.int().nullable(),
  expYear: z.int().nullable(),
};

export const paymentMethod = named("PaymentMethod", {
  id,
  customerId: text,
  pspAccount: text,
  status: z.enum(["PROCESSING", "REQUIRES_ACTION", "ACTIVE", "FAILED", "REMOVED"]),
  nextAction: nextAction.nullable(),
  ...card,
  declineCode: z.enum(words.declineCodes).nullable(),
  pspDeclineCode: optionalText,
  createdAt: time,
});

export const payment = named("Payment", {
  id,
  orderId: text,
  part: optionalText,
  amount: minorUnits,
  currency: text,
  status: z.enum(words.paymentStatuses),
  pendingOperation: z.enum(["CAPTURE", "CANCEL"]).nullable().describe("Asked for, and not yet confirmed by the PSP."),
  nextAction: nextAction.nullable(),
  orderHeldUntil: time
    .nullish()
    .describe("Set while the PSP cannot cancel an authentication: the order is held until then, even after a cancel."),
  capturedAmount: minorUnits.describe("What the PSP holds, whatever the status."),
  refundedAmount: minorUnits.describe("Pending and succeeded refunds, wherever they were made."),
  disputedAmount: minorUnits.describe("Withheld by open and lost disputes."),
  pspAccount: text,
  pspReference: optionalText,
  declineCode: z.enum(words.declineCodes).nullable(),
  pspDeclineCode: optionalText,
  metadata: z.record(text, text),
  createdAt: time,
  capturedAt: time.nullable(),
  // An event or a stored answer of version 0.1.0 lacks these.
  customerId: text.nullish(),
  paymentMethod: z
    .object({ id: id.nullable().describe("Null unless it is saved."), ...card })
    .nullish()
    .describe("How it was paid, as far as the PSP has said."),
  holdExpiresAt: time.nullish().describe("Set while it is AUTHORIZED or IN_REVIEW."),
});

export const refund = named("Refund", {
  refundId: id,
  paymentId: id,
  amount: minorUnits,
  currency: text,
  status: z.enum(words.refundStatuses),
  origin: z.enum(["API", "PSP"]),
  reason: optionalText,
  pspReference: optionalText,
  pspFailureCode: optionalText,
  createdAt: time,
});

export const dispute = named("Dispute", {
  disputeId: id,
  paymentId: id,
  amount: minorUnits,
  currency: text,
  status: z.enum(words.disputeStatuses),
  reason: optionalText,
  pspReference: optionalText,
  createdAt: time,
  // An event of version 0.1.0 lacks these.
  explanation: text.nullish().describe("The reason in plain words."),
  respondBy: time.nullish().describe("The deadline for evidence. Null if the PSP has named none."),
  awaitsResponse: z.boolean().optional().describe("It is undecided, and the PSP has told of no evidence."),
  pspUrl: text.nullish().describe("The page at the PSP on which to respond."),
});

export const listedDispute = dispute.extend({ orderId: text, merchantId: text, pspAccount: text });

export const order = named("Order", {
  orderId: text,
  status: z.enum(words.orderStatuses),
  amount: minorUnits,
  currency: text,
  updatedAt: time,
});

export const difference = named("Break", {
  id,
  reason: z.enum(words.breakReasons),
  status: z.enum(words.breakStatuses),
  kind: z.enum(words.breakKinds).nullable(),
  pspAccount: text,
  merchantId: optionalText,
  paymentId: id.nullable(),
  refundId: id.nullable(),
  orderId: optionalText,
  pspReference: optionalText,
  refundReference: optionalText,
  internalAmount: minorUnits.nullable(),
  pspAmount: minorUnits.nullable(),
  currency: optionalText,
  pspCurrency: optionalText,
  detail: optionalText,
  fileId: id.nullish().describe("The settlement file that shows it."),
  batch: text.nullish(),
  assignee: optionalText,
  resolution: z.enum(words.breakResolutions).nullable(),
  ageDays: z.int().describe("Whole days, until now or until it was resolved."),
  createdAt: time,
  resolvedAt: time.nullable(),
});

export const auditEntry = named("AuditEntry", {
  occurredAt: time,
  actor: text,
  action: text,
  breakId: id.nullable(),
  paymentId: id.nullable(),
  evidence: z.record(text, z.unknown()),
});

export const transfer = named("Transfer", {
  postedAt: time,
  debit: text,
  credit: text,
  amount: minorUnits,
  currency: text,
  cause: text,
});

export const settlementLine = named("SettlementLine", {
  fileId: id,
  file: text,
  row: z.int(),
  type: text,
  pspReference: optionalText,
  ownReference: optionalText,
  amount: minorUnits,
  currency: text,
  fee: minorUnits,
  net: minorUnits,
  netCurrency: text,
  batch: optionalText,
  occurredAt: time,
  replacedBy: id.nullable(),
  agreedFee: minorUnits.optional().describe("In the evidence of a FEE_MISMATCH: what the price list allows."),
});

export const bankEntry = named("BankEntry", {
  id,
  bankAccount: text,
  fileId: id,
  place: z.int().describe("Its number among the file's entries, from 1."),
  bookedOn: z.iso.date(),
  amount: minorUnits.describe("Positive is money in."),
  currency: text,
  narrative: optionalText.describe("Kept only for a deposit that names a linked PSP."),
  matchedBy: z.enum(["reference", "amount", "hand"]).nullable(),
});

export const breakWithEvidence = difference
  .extend({
    evidence: z.object({
      order: order.nullable(),
      payments: z.array(payment),
      refunds: z.array(refund),
      disputes: z.array(dispute),
      transfers: z.array(transfer),
      lines: z.array(settlementLine),
      payoutId: id.nullable(),
      bankEntries: z.array(bankEntry),
      awaitedAction: id.nullable().describe("The break action of a write-off that waits for a second operator."),
      writeOff: z.record(text, minorUnits).nullable().describe("What a write-off would post, or has, by currency."),
      history: z.array(auditEntry),
    }),
  })
  .meta({ id: "BreakWithEvidence" });

export const settlementFile = named("SettlementFile", {
  id,
  pspAccount: text.describe("The first folder of its key, which is `bank` for a statement."),
  bankAccount: optionalText,
  key: text,
  version: text,
  status: z.enum(["LOADING", "LOADED", "REJECTED", "WITHDRAWN"]),
  format: optionalText,
  rows: z.int(),
  newRows: z.int().nullable(),
  replacedRows: z.int().nullable().describe("Lines of earlier files that this one restates."),
  continuedPayouts: z.array(text).describe("Payouts of earlier files to which this one adds lines."),
  rejection: optionalText,
  receivedAt: time,
  bytes: z.int(),
  sha256: optionalText,
  uploadedBy: optionalText.describe("Null if it was fetched, or put straight into the bucket."),
  replaces: id.nullable(),
  withdrawal: z.object({ by: text, reason: text, replacedBy: id.nullable(), requestedAt: time }).nullable(),
});

export const reportFetch = z.object({
  pspAccount: text,
  fileName: text,
  status: z.enum(["WAITING", "FETCHED", "GIVEN_UP"]),
  failure: optionalText,
  createdAt: time,
});

export const reconciliation = named("Reconciliation", {
  id,
  status: z.enum(["QUEUED", "RUNNING", "COMPLETED"]),
  isDaily: z.boolean(),
  asOf: time,
  newLines: z.int(),
  repairs: z.int(),
  unresolvedBreaks: z.int().nullable(),
  createdAt: time,
  completedAt: time.nullable(),
});

const invariantResult = z.object({
  invariant: text,
  violations: z.array(z.record(text, z.unknown())).describe("The first hundred."),
});

export const check = named("Check", {
  id,
  status: z.enum(["RUNNING", "COMPLETED"]),
  ok: z.boolean().nullable(),
  invariants: z.array(invariantResult),
  createdAt: time,
  completedAt: time.nullable(),
});

const bankStatus = z
  .enum(["IN_TRANSIT", "RECEIVED", "RETURNED"])
  .nullable()
  .describe("Null unless the payout is followed to a linked bank account.");

export const payout = named("Payout", {
  id,
  pspAccount: text,
  reference: text.describe("The PSP's name for it."),
  amount: minorUnits,
  currency: text,
  status: z.enum(["PAID", "FAILED", "RETURNED"]),
  date: z.iso.date().nullable().describe("Null if no report in force gives it."),
  cameBackOn: z.iso.date().nullable(),
  batch: optionalText,
  bankStatus,
  receivedAmount: minorUnits.nullable().describe("What the statements show of it."),
  receivedOn: z.iso.date().nullable(),
});

export const listedPayout = payout.extend({
  fileId: id,
  file: text,
  otherFiles: z.array(z.object({ id, key: text })).describe("Those with other lines of it, which count too."),
  unresolvedBreaks: z.int().describe("Of its batch."),
});

const bridge = z.object({
  charges: minorUnits,
  refunds: minorUnits,
  chargebacks: minorUnits,
  fees: minorUnits,
  adjustments: minorUnits,
  reserves: minorUnits,
  carried: minorUnits.describe("From the batch before, less what goes on to the next."),
  unrecognised: minorUnits,
  otherSystem: minorUnits.describe("The net of an older system's lines."),
  otherPayouts: minorUnits.describe("Payouts that came back, less instant and manual ones."),
  payout: minorUnits,
  remainder: minorUnits.describe("Charges, less refunds, chargebacks, fees and the payout, plus the other parts."),
});

export const batch = named("Batch", {
  id,
  pspAccount: text,
  name: optionalText,
  currency: text,
  lines: z.int(),
  payoutDate: z.iso.date().nullable(),
  payoutStatus: bankStatus,
  createdAt: time,
  ...bridge.shape,
});

export const balance = z.object({
  account: text,
  currency: text,
  balance: minorUnits.describe("Debits less credits."),
});

export const unsettledRecord = z.object({
  kind: z.enum(["CHARGE", "REFUND", "CHARGEBACK"]),
  isReversal: z.boolean(),
  pspAccount: text,
  merchantId: text,
  paymentId: id,
  refundId: id.nullable(),
  orderId: text,
  pspReference: optionalText,
  amount: minorUnits,
  currency: text,
  since: time,
});

export const operator = z.object({ name: text, role: z.enum(words.operatorRoles) });
export const merchant = z.object({
  id: text,
  pspAccount: text.describe("The first of its accounts."),
  pspAccounts: z.array(z.union([text, z.object({ name: text, currencies: z.array(text) })])),
  requestsPerSecond: z.int(),
});
export const checkoutAccount = z.object({
  name: text,
  provider: optionalText.describe("Null while it has no credentials."),
  isAvailable: z.boolean().describe("False while it is paused, or its circuit breaker is open."),
});
export const apiKey = z.string().describe("Shown this once.");

export const merchantKey = z.object({
  id,
  merchantId: text,
  endsIn: text,
  createdAt: time,
  expiresAt: time.nullable(),
});
export const pspAccount = z.object({
  name: text,
  timeZone: text,
  lagBusinessDays: z.int(),
  startsOn: z.iso.date().nullable(),
  isShared: z.boolean(),
  isPaused: z.boolean().describe("Merchants are told to check out with their next account."),
  layout: reportLayout.nullable(),
  prices: priceList.nullable(),
  reportingMerchant: optionalText.describe("May report the payments that it takes through this account itself."),
});
const externalReceipt = z.object({
  id: id.nullable().describe("Of the payment or the refund. Null if there is none."),
  outcome: z.enum(["recorded", "recorded_beside_another", "known", "differs", "payment_not_found", "exceeds_charge"]),
});
export const externalReceipts = named("ExternalReceipts", {
  payments: z.array(externalReceipt),
  refunds: z.array(externalReceipt),
});
export const importOutcome = z.enum([
  "imported",
  "known",
  "differs",
  "order_in_doubt",
  "payment_not_found",
  "exceeds_charge",
]);

export type Payment = z.output<typeof payment>;
export type PaymentMethod = z.output<typeof paymentMethod>;
export type CheckoutAccount = z.output<typeof checkoutAccount>;
export type ListedDispute = z.output<typeof listedDispute>;
export type NextAction = z.output<typeof nextAction>;
export type Refund = z.output<typeof refund>;
export type Dispute = z.output<typeof dispute>;
export type Order = z.output<typeof order>;
export type Break = z.output<typeof difference>;
export type BreakWithEvidence = z.output<typeof breakWithEvidence>;
export type AuditEntry = z.output<typeof auditEntry>;
export type Transfer = z.output<typeof transfer>;
export type Line = z.output<typeof settlementLine>;
export type SettlementFile = z.output<typeof settlementFile>;
export type Reconciliation = z.output<typeof reconciliation>;
export type Check = z.output<typeof check>;
export type InvariantResult = z.output<typeof invariantResult>;
export type Payout = z.output<typeof payout>;
export type ListedPayout = z.output<typeof listedPayout>;
export type BankEntry = z.output<typeof bankEntry>;
export type Bridge = z.output<typeof bridge>;
export type Batch = z.output<typeof batch>;
export type Balance = z.output<typeof balance>;
export type UnsettledRecord = z.output<typeof unsettledRecord>;
export type Operator = z.output<typeof operator>;
export type Merchant = z.output<typeof merchant>;
export type MerchantKey = z.output<typeof merchantKey>;
export type PspAccount = z.output<typeof pspAccount>;
export type ExternalReceipts = z.output<typeof externalReceipts>;
export type ImportOutcome = z.output<typeof importOutcome>;

export type PaymentStatus = Payment["status"];
export type DeclineCode = NonNullable<Payment["declineCode"]>;
export type DisputeStatus = Dispute["status"];
export type OrderStatus = Order["status"];
export type OperatorRole = Operator["role"];
export type RecordKind = "CHARGE" | "REFUND";

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}
