import { Info } from "luxon";
import type { ReportLayout } from "../../contract/layouts.ts";
import { rememberingLast } from "../../platform/cache.ts";
import type { Header } from "../../settlements/tabular/header.ts";
import type { Row } from "../../settlements/tabular/row.ts";
import { columnsIn, tableOf } from "../../settlements/tabular/user-layout.ts";
import { type LineType, movesPrincipal, ourIdIn, type ReportFormat, type SettlementLine } from "../report.ts";
import { type Columns, MoneyReader } from "./money.ts";

type References = Pick<SettlementLine, "pspReference" | "ownReference">;

/** The reader of the reports that a layout describes. */
export function formatOf(format: string, layout: ReportLayout): ReportFormat {
  const { fee, net, customerAmount, date, payoutDate, reference } = layout.columns;
  const homeZone = layout.timeZone === undefined ? undefined : Info.normalizeZone(layout.timeZone);
  const readerFor = rememberingLast((header: Header) => new MoneyReader(layout, columnsIn(header, layout.columns)));

  function read(row: Row): SettlementLine {
    const money = readerFor(row.header);
    const { columns } = money;
    const pspType = row.required(columns.type);
    const { kind, isReversal, amount, currency, gross, fee, net, netCurrency } = money.read(row, pspType);
    const { pspReference, ownReference } = referencesIn(row, columns, { kind, isReversal });
    const batch = columns.batch ? row.text(columns.batch) : null;
    const isBatchsPayout = kind === "PAYOUT" && !isReversal && (layout.payouts !== "batches" || pspReference === batch);
    const isPaidOut = layout.payouts === "batches" && batch !== null && !isBatchsPayout;
    const zone = columns.zone && row.text(columns.zone) ? row.zone(columns.zone) : homeZone;
    const { occurredAt, slackMs } = row.time(columns.date, zone, columns.time && row.text(columns.time));

    return {
      row: row.number,
      kind,
      isReversal,
      amount,
      currency,
      gross,
      fee,
      net,
      netCurrency,
      key: columns.id ? row.reference(columns.id) : null,
      pspType,
      ourId: columns.cuadreId ? ourIdIn(row, columns.cuadreId) : null,
      pspReference,
      chargeReference: null,
      ownReference,
      batch,
      closesBatch: isBatchsPayout && batch !== null,
      isPaidOut,
      payoutDate: isPaidOut && columns.payoutDate && row.text(columns.payoutDate) ? row.date(columns.payoutDate) : null,
      payoutReference: kind === "PAYOUT" ? pspReference : null,
      occurredAt,
      slackMs,
    };
  }

  function newCheck(): (row: Row) => void {
    const firstSigns = new Map();
    return (row) => readerFor(row.header).checkSign(row, firstSigns);
  }

  return {
    ...tableOf(layout, [fee, net, customerAmount, layout.otherFees]),
    timeColumns: [date, payoutDate ?? []].flat(),
    format,
    matchColumns: [reference].flat(),
    read,
    newCheck: layout.signs === "by-type" ? newCheck : undefined,
  };
}

/** Where each row has a reference of its own, one that follows another names it as its parent. */
function referencesIn(row: Row, columns: Columns, { kind, isReversal }: LineType): References {
  const reference = row.reference(columns.reference);
  const follows = isReversal ? kind !== "FEE" : kind !== "CHARGE" && movesPrincipal(kind);
  const parent = follows && columns.parentReference ? row.reference(columns.parentReference) : null;
  const refund = kind === "REFUND" && columns.refundReference ? row.reference(columns.refundReference) : null;
  return { pspReference: parent ?? reference, ownReference: refund ?? (parent && !isReversal ? reference : null) };
}
