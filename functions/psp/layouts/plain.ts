import type { ReportLayout } from "../../contract/layouts.ts";
import { formatOf } from "./format.ts";

export const plainLayout: ReportLayout = {
  name: "the plain layout",
  columns: {
    reference: "psp_reference",
    type: "type",
    amount: ["amount", "amount_minor"],
    currency: "currency",
    date: "created_at",
    refundReference: "refund_reference",
    cuadreId: "merchant_reference",
    fee: ["fee", "fee_minor"],
    net: ["net", "net_minor"],
    batch: "batch",
  },
  optional: ["refund_reference", "merchant_reference", "fee", "net", "batch"],
  units: { amount_minor: "minor", fee_minor: "minor", net_minor: "minor" },
  signs: "by-type",
  types: {
    CHARGE: ["CHARGE"],
    REFUND: ["REFUND"],
    REFUND_REVERSED: ["REFUND_REVERSED"],
    CHARGEBACK: ["CHARGEBACK"],
    CHARGEBACK_REVERSED: ["CHARGEBACK_REVERSED"],
    FEE: ["FEE"],
    FEE_REVERSED: ["FEE_REVERSED"],
    PAYOUT: ["PAYOUT"],
    ADJUSTMENT: ["ADJUSTMENT"],
  },
};

export const plainReport = formatOf("plain", plainLayout);
