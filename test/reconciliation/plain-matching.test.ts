import fc from "fast-check";
import { expect } from "vitest";
import { daysFromNow, test } from "../support/cuadre.ts";
import { ADYEN_HEADER, adyenRow, csv, lineFor, plain } from "../support/files.ts";

const TAKE_NONE = `CREATE OR REPLACE FUNCTION match_plain_lines(p_first_id bigint, p_last_id bigint) RETURNS bigint[]
  LANGUAGE sql AS 'SELECT ARRAY(SELECT id FROM settlement_lines WHERE id BETWEEN $1 AND $2)'`;

const mostly = (usual, other) => fc.constantFrom(usual, usual, usual, other);

function lineAbout(payments, refunds) {
  const charge = fc.constantFrom(...payments).chain(({ id, pspReference }) =>
    fc
      .record({
        sign: mostly(1, -1),
        size: mostly(1000, 999),
        ourId: mostly(id, ""),
        reference: mostly(pspReference, "OTHER"),
      })
      .map(({ sign, size, ...names }) =>
        adyenRow(sign > 0 ? "Settled" : "CaptureFailed", { ...names, gross: sign * size }),
      ),
  );
  const refund = fc
    .constantFrom(...refunds)
    .chain(({ reference, own }) =>
      fc
        .record({ sign: mostly(-1, 1), size: mostly(7, 6), own: mostly(own, "") })
        .map(({ sign, size, own }) =>
          adyenRow(sign < 0 ? "Refunded" : "RefundedReversed", { reference, own, gross: sign * size }),
        ),
    );
  return fc.oneof(charge, refund);
}

/** What a run would leave. It is rolled back. */
async function outcomeOf({ owner }, preparation) {
  const outcome = {};
  const run = owner.transaction(async ({ query }) => {
    await query(preparation);
    await query("INSERT INTO reconciliation_runs (as_of) VALUES ($1)", [daysFromNow(10)]);
    while ((await query("SELECT advance_reconciliation(25) AS more"))[0].more);
    outcome.breaks = await query("SELECT subject, reason, status FROM breaks ORDER BY 1, 2");
    outcome.matches = await query("SELECT line_id, subject_id FROM line_matches ORDER BY 1");
    outcome.awaited = await query("SELECT record_id FROM awaited_records ORDER BY 1");
    throw outcome;
  });
  await expect(run).rejects.toBe(outcome);
  return outcome;
}

test("the quick match of plain lines ends as the general one would, among repeats, reversals and wrong amounts", async ({
  cuadre,
}) => {
  const payments = [];
  for (let order = 0; order < 30; order++) payments.push((await cuadre.adyenShop.pay({ orderId: `O${order}` })).body);
  for (const payment of payments.slice(15)) await cuadre.adyenShop.refund(payment, { amount: 700 });
  await cuadre.settle();
  const refunds = await cuadre.sql(
    "SELECT p.psp_reference AS reference, r.psp_reference AS own FROM refunds r JOIN payments p ON p.id = payment_id ORDER BY order_id",
  );
  await cuadre.upload(
    csv(ADYEN_HEADER, ...fc.sample(lineAbout(payments, refunds), { seed: 7, numRuns: 90 })),
    "adyen/a.csv",
  );

  const [quick, general] = [await outcomeOf(cuadre, "SELECT"), await outcomeOf(cuadre, TAKE_NONE)];
  expect([quick, quick.matches.length]).toEqual([general, 90]);
});

test("a run takes a line that was matched to nothing when it replaced its copy, and whose payment has been found since", async ({
  cuadre,
}) => {
  const payment = await cuadre.unknown();
  const pspReference = JSON.parse((await cuadre.webhook("payment_intent.succeeded")).body).data.object.id;
  const report = plain(lineFor(payment, { reference: pspReference }));
  const first = await cuadre.upload(report, "stripe/first.csv");
  await cuadre.reconcile();
  await cuadre.upload(`${report}\n`, "stripe/second.csv");
  await cuadre.withdraw(first);
  await cuadre.recoverAfter();

  expect(await cuadre.reconcile()).toEqual([]);
  expect((await cuadre.ops.get("/unsettled")).body.data).toEqual([]);
});
