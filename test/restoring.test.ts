import { expect } from "vitest";
import { test } from "./support/cuadre.ts";

/** As a restore to a moment before every payment would leave the database. */
const losePayments = (cuadre) =>
  cuadre.sql("TRUNCATE payments, idempotency_keys, outbox, ledger_transfers, awaited_records CASCADE");

test("a payment that a restore has lost is found in its file, and importing it protects its order", async ({
  cuadre,
  shop,
}) => {
  const { orderId, pspReference, amount, currency, createdAt } = await cuadre.captured();
  await losePayments(cuadre);
  await cuadre.ops.put("/psp-accounts/stripe", { startsOn: "2020-01-01" });
  await cuadre.upload(await cuadre.pspReport());
  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "MISSING_INTERNAL", pspReference }]);

  const records = [{ type: "CHARGE", orderId, pspReference, amount, currency, createdAt }];
  expect((await cuadre.ops.post("/merchants/shop-1/imports", { records })).body.outcomes).toEqual(["imported"]);

  expect((await shop.pay({ orderId })).status).toBe(409);
  expect([await cuadre.openBreaks(), await cuadre.balance("other_system:stripe")]).toEqual([[], 0]);
});

test("a charge is not imported beside the undecided payment that it may be", async ({ cuadre, shop }) => {
  const { body: payment } = await shop.pay({ source: "tok_sim_errorCharged" });
  const { orderId, amount, currency, createdAt } = payment;
  const records = [{ type: "CHARGE", orderId, pspReference: cuadre.atPsp(payment).id, amount, currency, createdAt }];
  const outcomes = async () => (await cuadre.ops.post("/merchants/shop-1/imports", { records })).body.outcomes;
  expect(await outcomes()).toEqual(["order_in_doubt"]);

  await cuadre.recoverAfter();
  expect(await outcomes()).toEqual(["known"]);
});
