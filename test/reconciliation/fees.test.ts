import { expect } from "vitest";
import { test } from "../support/cuadre.ts";
import { adyen } from "../support/files.ts";

const PRICES = { currencies: { EUR: { percent: 1.5, fixed: 10, disputeFee: 1_500, tolerance: 50 } } };

/** Charges of 100.00, for which 1.60 is agreed. */
function batchOf(batch, fees, at = "2026-05-04 10:00:00") {
  const charges = fees.map((fee, n) => [
    "Settled",
    { reference: `P${batch}-${n}`, gross: 100, net: 100 - fee, fee, batch, at },
  ]);
  return adyen(...charges);
}

const mismatches = async (cuadre) => (await cuadre.openBreaks()).filter(({ reason }) => reason === "FEE_MISMATCH");

test("an overcharged batch is one break, with its worst lines, until the list or the file changes", async ({
  cuadre,
}) => {
  await cuadre.upload(batchOf(1, [1.6, 1.5, 2]));
  const file = await cuadre.upload(batchOf(2, [1.6, 2.5, 4, 1.6]));
  expect(await mismatches(cuadre)).toEqual([]);

  await cuadre.ops.put("/psp-accounts/adyen", { prices: PRICES });
  const found = await mismatches(cuadre);
  expect(found).toMatchObject([{ status: "OPEN", batch: "2", internalAmount: 640, pspAmount: 970, fileId: file.id }]);
  const { lines } = (await cuadre.ops.get(`/breaks/${found[0].id}`)).body.evidence;
  expect(lines.map(({ fee, agreedFee }) => [fee, agreedFee])).toEqual([
    [400, 160],
    [250, 160],
  ]);

  await cuadre.ops.put("/psp-accounts/adyen", { prices: { currencies: { EUR: { percent: 2.5 } } } });
  expect(await mismatches(cuadre)).toEqual([]);
  await cuadre.ops.put("/psp-accounts/adyen", { prices: PRICES });
  expect((await mismatches(cuadre)).length).toBe(1);
  await cuadre.withdraw(file);
  expect(await mismatches(cuadre)).toEqual([]);
});

test("the effective rate goes by the month of the lines", async ({ cuadre }) => {
  await cuadre.upload(batchOf(1, [1, 2], "2026-05-31 23:00:00"));
  await cuadre.upload(batchOf(2, [3], "2026-06-01 01:00:00"));

  expect((await cuadre.ops.get("/fee-rates")).body.data).toEqual([
    { pspAccount: "adyen", month: "2026-06", currency: "EUR", charges: 10_000, fees: 300, percent: 3 },
    { pspAccount: "adyen", month: "2026-05", currency: "EUR", charges: 20_000, fees: 300, percent: 1.5 },
  ]);
});

test("a mistake in a price list is named", async ({ cuadre }) => {
  const { body } = await cuadre.ops.put("/psp-accounts/adyen", {
    prices: { currencies: { EUR: { percent: 1, fixed: 0.25 } } },
  });

  expect(body.detail).toMatch(/^prices.currencies.EUR.fixed must be an integer.*minor units/);
});
