import { expect } from "vitest";
import { test } from "../support/cuadre.ts";
import { adyen } from "../support/files.ts";
import { loaderOn } from "../support/loader.ts";

const ROWS = 12_000;
const fees = Array.from({ length: ROWS }, (_, row) => ["Fee", { own: `F${row}`, net: -1, at: "2026-05-31 23:30:00" }]);
const postings = (cuadre) => cuadre.sql("SELECT effective_on::text AS day, amount FROM ledger_transfers");

/** The reader's time runs out after its first chunk. */
async function halfRead(cuadre) {
  const loader = loaderOn(cuadre.lambdas.runtimes.ingest.db);
  const file = await loader.upload("adyen", adyen(...fees), { budget: { getRemainingTimeInMillis: () => 1 } });
  expect([file.rows < ROWS, await cuadre.count("row_tallies")]).toEqual([true, 1]);
  return { loader, file };
}

test("a file is dated in the zone that the books have when it is posted, though that changed while it was read", async ({
  cuadre,
}) => {
  const { loader } = await halfRead(cuadre);
  await cuadre.ops.request("PUT", "/books", { timeZone: "Asia/Tokyo" });
  await loader.carryOn();

  expect(await postings(cuadre)).toEqual([{ day: "2026-06-01", amount: 100 * ROWS }]);
});

test("rows that an older release stored, and so did not tally, are added up too", async ({ cuadre }) => {
  const { loader } = await halfRead(cuadre);
  await cuadre.sql("DELETE FROM row_tallies");
  await loader.carryOn();

  expect(await postings(cuadre)).toEqual([{ day: "2026-05-31", amount: 100 * ROWS }]);
});

test("a file that is withdrawn while it is read leaves no sums", async ({ cuadre }) => {
  const { loader, file } = await halfRead(cuadre);
  await loader.withdraw(file);

  expect([await postings(cuadre), await cuadre.count("row_tallies")]).toEqual([[], 0]);
});
