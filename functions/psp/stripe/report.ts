import { FixedOffsetZone } from "luxon";
import { toDecimal } from "../../contract/money.ts";
import type { Row } from "../../settlements/tabular/row.ts";
import type { Time } from "../../settlements/tabular/times.ts";
import { lineTypes } from "../line-types.ts";
import {
  type LineMoney,
  type LineType,
  movesPrincipal,
  ourIdIn,
  type ReportFormat,
  type SettlementLine,
  signed,
} from "../report.ts";
import { PAYMENT_ID_COLUMN, REFUND_ID_COLUMN } from "./objects.ts";

type LinePayout = Pick<SettlementLine, "batch" | "isPaidOut" | "payoutDate" | "payoutReference">;

/** The columns that the itemized reports and the balance history name differently. */
export interface Columns {
  type: string;
  gross: string;
  payout: string;
  payoutDate: [string, ...string[]];
}

const COLUMNS: Columns = {
  type: "reporting_category",
  gross: "gross",
  payout: "automatic_payout_id",
  payoutDate: ["automatic_payout_effective_at_utc", "automatic_payout_effective_at"],
};

export const typeOf = lineTypes(
  {
    CHARGE: ["charge"],
    REFUND: ["refund"],
    CHARGEBACK: ["dispute"],
    FEE: ["fee", "network_cost", "tax"],
    PAYOUT: ["payout"],
    ADJUSTMENT: [
      ...["other_adjustment", "topup", "topup_reversal", "unreconciled_customer_funds", "anticipation_repayment"],
      ...["contribution", "climate_order_purchase", "climate_order_refund"],
      ...["financing_payout", "financing_payout_reversal", "financing_paydown", "financing_paydown_reversal"],
      ...[
        "transfer",
        "transfer_reversal",
        "platform_earning",
        "platform_earning_refund",
        "connect_collection_transfer",
      ],
      ...["issuing_transaction", "issuing_disbursement", "issuing_dispute", "issuing_dispute_fraud_liability_debit"],
      ...["issuing_dispute_provisional_credit", "issuing_dispute_provisional_credit_reversal"],
    ],
    RESERVE: [
      ...["risk_reserved_funds", "connect_reserved_funds"],
      ...["payment_network_reserve_hold", "payment_network_reserve_release"],
      ...["payout_minimum_balance_hold", "payout_minimum_balance_release"],
      ...["issuing_authorization_hold", "issuing_authorization_release"],
    ],
    // An advance brings funds forward for an instant payout, and its funding takes them from a later one.
    CARRY: ["advance", "advance_funding"],
  },
  {
    CHARGE: ["charge_failure", "partial_capture_reversal"],
    REFUND: ["refund_failure"],
    CHARGEBACK: ["dispute_reversal"],
    PAYOUT: ["payout_reversal"],
  },
);

export const stripeReport: ReportFormat = {
  format: "stripe",
  title: "Stripe's itemized report",
  requires: [
    "balance_transaction_id",
    "reporting_category",
    ["created_utc", "created"],
    "currency",
    "gross",
    "fee",
    "net",
  ],
  matchColumns: ["payment_intent_id", "charge_id", "source_id"],
  amountColumns: ["gross", "fee", "net", "customer_facing_amount"],
  timeColumns: ["created_utc", "created", ...COLUMNS.payoutDate],
  lookalikes: {
    instead: "Stripe's itemized payout reconciliation report",
    headers: {
      "Stripe's itemized payouts report": ["payout_id", ["effective_at", "effective_at_utc"]],
      "Stripe's export of payments": ["id", "Amount", "Amount Refunded"],
      "Stripe's export of one payout's transactions": ["Type", "ID", "Converted Amount", "Net"],
      "Stripe's export of payouts": ["id", "Amount", ["Arrival Date (UTC)", "Arrival Date"]],
      "Stripe's export of disputes": ["id", "Dispute Amount"],
      "one of Stripe's summary reports": ["reporting_category", "count", "net"],
      "Stripe's balance summary": ["category", "description", "net_amount"],
    },
  },

  read(row): SettlementLine {
    const pspType = row.required(COLUMNS.type);
    const type = typeOf(pspType);
    const isRefund = type.kind === "REFUND";

    // source_id is the charge on a charge's row, the refund on a refund's, and the dispute on a dispute's.
    const source = row.reference("source_id");
    const chargeReference = row.reference("charge_id") ?? (type.kind === "CHARGE" ? source : null);

    return {
      row: row.number,
      ...type,
      ...moneyOf(row, COLUMNS, type),
      key: row.required("balance_transaction_id"),
      pspType,
      ourId: ourIdIn(row, isRefund ? REFUND_ID_COLUMN : PAYMENT_ID_COLUMN),
      pspReference: row.reference("payment_intent_id") ?? chargeReference,
      chargeReference,
      ownReference: isRefund || type.kind === "CHARGEBACK" ? source : null,
      ...payoutOf(row, COLUMNS, type, source),
      closesBatch: false,
      ...timeOf(row),
    };
  },
};

export function timeOf(row: Row): Time {
  return row.has("created_utc") ? row.time("created_utc", FixedOffsetZone.utcInstance) : row.time("created");
}

/** An instant, manual or failed payout changes the balance, so it is an ordinary line of the next automatic payout. */
export function payoutOf(
  row: Row,
  columns: Columns,
  { kind, isReversal }: LineType,
  source: string | null,
): LinePayout {
  const automatic = row.text(columns.payout);
  const payoutReference = kind === "PAYOUT" ? (source ?? (isReversal ? null : automatic)) : null;
  const isPaidOut = automatic !== null && automatic !== payoutReference;
  const dateColumn = row.pick(...columns.payoutDate);
  const payoutDate = isPaidOut && row.text(dateColumn) ? row.date(dateColumn) : null;
  return { batch: automatic ?? (isReversal ? null : payoutReference), isPaidOut, payoutDate, payoutReference };
}

export function moneyOf(row: Row, columns: Columns, type: LineType): LineMoney {
  const netCurrency = row.currency("currency");
  const gross = row.amount(columns.gross, netCurrency);
  const net = row.amount("net", netCurrency);
  const fee = row.amountOrZero("fee", netCurrency);
  // A payout's own row is held against its batch instead, in the bridge.
  if (gross - fee !== net && type.kind !== "PAYOUT") {
    row.refuse(
      "net",
      `is not the gross less the fee, which is ${toDecimal({ amount: gross - fee, currency: netCurrency })}`,
    );
  }
  const settled = { amount: Math.abs(gross), currency: netCurrency, gross, fee, net, netCurrency };
  if (type.kind === "FEE") return { ...settled, gross: 0, fee: fee - gross };
  if (!movesPrincipal(type.kind)) return settled;

  // A later row of a converted dispute may correct it in either direction.
  if (type.kind !== "CHARGEBACK" && gross !== signed(settled.amount, type)) {
    row.refuse(columns.gross, `is ${gross < 0 ? "negative" : "positive"} on a ${row.required(columns.type)}`);
  }
  if (row.text("customer_facing_amount")) {
    const currency = row.currency("customer_facing_currency");
    const amount = Math.abs(row.amount("customer_facing_amount", currency));
    if (currency !== netCurrency) return { ...settled, amount, currency };
    // Stripe documents it as the original's amount, of which a reversal may undo a part.
    if (type.isReversal ? amount < settled.amount : amount !== settled.amount) {
      const stated = toDecimal({ amount: gross, currency });
      row.refuse("customer_facing_amount", `differs from the gross, ${stated}, though both are in ${currency}`);
    }
  }
  return { ...settled, gross: signed(settled.amount, type) };
}
