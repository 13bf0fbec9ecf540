import { v7 as uuid } from "uuid";
import { invalidField } from "../contract/errors.ts";
import type { ExternalRecords } from "../contract/merchant-api/imports.ts";
import type { ExternalReceipts } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";

export async function reportExternalRecords(
  { db, psps }: PspServices,
  merchantId: string,
  { pspAccount, payments, refunds }: ExternalRecords,
): Promise<ExternalReceipts> {
  const withIds = (records: object[]): string => JSON.stringify(records.map((record) => ({ ...record, id: uuid() })));
  const report = { merchantId, account: pspAccount, payments: withIds(payments), refunds: withIds(refunds) };

  // An account with credentials has payments that Cuadre made, and webhooks that a reported reference could attract.
  const isConnected = (await connectedPsp(psps, pspAccount)) !== undefined;
  const receipts =
    !isConnected && (await db.transaction((transaction) => call(transaction, "report_external_records", report)));
  // One answer for every cause, so that it tells nothing about other merchants' accounts.
  if (!receipts)
    throw invalidField("pspAccount", "must be an account with no credentials that has you as its reportingMerchant");
  return receipts as ExternalReceipts;
}
