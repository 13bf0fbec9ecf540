import fc from "fast-check";
import { expect } from "vitest";
import { checkInvariants } from "../../functions/ledger/invariants.ts";
import { ACCOUNTS, test } from "../support/cuadre.ts";
import { loaderOn } from "../support/loader.ts";
import { fileFrom, fileRecipe } from "../support/random-files.ts";

// For a longer search: CUADRE_CASES=300 CUADRE_SEED=2 npm test -- files-in-force
const CASES = Number(process.env.CUADRE_CASES ?? 12);
const SEED = Number(process.env.CUADRE_SEED ?? 1);

const ONE_STEP = { getRemainingTimeInMillis: () => 60_000 };

const action = fc.record({
  name: fc.constantFrom("load", "load", "load", "repeat", "replace", "withdraw", "withdraw"),
  recipe: fileRecipe,
  pick: fc.nat(20),
  runsAfterStep: fc.constantFrom(null, null, null, 1, 2),
  afterwards: fc.constantFrom("nothing", "run", "write off"),
});

/** Three payments, a refund and a dispute. */
async function trade(cuadre, account) {
  const payments = [];
  for (const _ of [1, 2, 3]) payments.push(await cuadre.capturedAt("2026-05-04T09:00:00Z", account));
  const { body } = await cuadre.shopAt(account).refund(payments[0], { amount: 10_000 });
  await cuadre.surprise(payments[2], "dispute", { amount: 20_000 });
  await cuadre.settle();
  const [dispute] = await cuadre.sql(
    "UPDATE disputes SET as_of = '2026-05-04T09:30:00Z' WHERE payment_id = $1 RETURNING psp_reference",
    [payments[2].id],
  );
  return {
    payments: payments.map(({ pspReference }) => pspReference),
    refund: (await cuadre.shopAt(account).refundState(body)).pspReference,
    dispute: dispute.psp_reference,
  };
}

/** Returns a function that puts every table back as it is now. */
async function snapshot(cuadre) {
  const tables = await cuadre.sql("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'");
  const each = (statement) => tables.map(({ name }) => statement(name)).join(";");
  await cuadre.sql(`CREATE SCHEMA saved; ${each((name) => `CREATE TABLE saved.${name} AS TABLE ${name}`)}`);
  return () =>
    cuadre.sql(`SET LOCAL session_replication_role = replica;
      ${each((name) => `DELETE FROM ${name}; INSERT INTO ${name} OVERRIDING SYSTEM VALUE TABLE saved.${name}`)}`);
}

/** In an order and in words that do not depend on ids. */
function breaksWhere(cuadre, condition) {
  return cuadre.sql(`
    SELECT id, concat_ws(' ', psp_account, reason, kind, psp_reference, own_reference, internal_amount, psp_amount, currency,
                         CASE reason WHEN 'FILE_MISSING' THEN subject END, subject = subject_id::text) AS text
      FROM breaks WHERE ${condition} ORDER BY text`);
}

const writeOff = (cuadre, { id }) => cuadre.ops.post(`/breaks/${id}/write-off`, { reason: "Small" });

async function booksOf(cuadre) {
  const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();
  const breakTexts = async (condition) => (await breaksWhere(cuadre, condition)).map(({ text }) => text);
  return {
    balances: await cuadre.balances(),
    bridges: sorted((await cuadre.batches()).map(({ id, createdAt, ...bridge }) => bridge)),
    payouts: sorted(
      (await cuadre.ops.get("/payouts")).body.data.map(({ id, fileId, otherFiles, ...payout }) => payout),
    ),
    open: await breakTexts("status <> 'RESOLVED'"),
    writtenOff: await breakTexts("resolution = 'WRITTEN_OFF'"),
  };
}

/** Returns the contents of the files that remain, in the order of their arrival. */
async function play(cuadre, loader, account, ours, actions) {
  const files = [];
  const inForce = async () => {
    const loaded = await cuadre.sql("SELECT id FROM settlement_files WHERE status = 'LOADED'");
    return files.filter((file) => loaded.some(({ id }) => id === file.id));
  };

  for (const { name, recipe, pick, runsAfterStep, afterwards } of actions) {
    const picked = (items) => items[pick % items.length];
    const [target, budget] = [picked(await inForce()), runsAfterStep ? ONE_STEP : undefined];
    if (name === "withdraw" && target) {
      await loader.withdraw(target, budget);
    } else {
      const content = (name === "repeat" && picked(files)?.content) || fileFrom(recipe, account, ours);
      const replaces = name === "replace" ? target?.id : undefined;
      files.push({ content, ...(await loader.upload(account, content, { replaces, budget })) });
    }

    if (runsAfterStep === 2) await loader.carryOn(ONE_STEP);
    if (runsAfterStep) await loader.run();
    while (await loader.carryOn());
    if (afterwards !== "nothing") await loader.run();
    const chosen = afterwards === "write off" && picked(await breaksWhere(cuadre, "status <> 'RESOLVED'"));
    if (chosen) await writeOff(cuadre, chosen);
  }
  return (await inForce()).map(({ content }) => content);
}

test("whatever was loaded, repeated, replaced and withdrawn, the books are those of the files that remain", {
  timeout: CASES * 20_000,
}, async ({ cuadre }) => {
  const ours = { stripe: await trade(cuadre, "stripe"), adyen: await trade(cuadre, "adyen") };
  const restore = await snapshot(cuadre);
  const loader = loaderOn(cuadre.lambdas.runtimes.ingest.db);
  // A break is open once a second run has seen it.
  const runTwice = () => loader.run().then(loader.run);

  const history = fc.array(action, { minLength: 2, maxLength: 8, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(...ACCOUNTS), history, async (account, actions) => {
    await restore();
    const remaining = await play(cuadre, loader, account, ours[account], actions);
    await runTwice();
    const transfers = await cuadre.count("ledger_transfers");
    await loader.run();
    expect(await cuadre.count("ledger_transfers"), "A further run posts nothing").toBe(transfers);
    const books = await booksOf(cuadre);
    expect((await checkInvariants(cuadre.owner)).filter(({ violations }) => violations.length)).toEqual([]);

    await restore();
    // A file that was let in beside one that has since left can contradict those that remain.
    for (const content of remaining) fc.pre((await loader.upload(account, content)).status === "LOADED");
    await runTwice();
    for (const text of books.writtenOff) {
      const same = (await breaksWhere(cuadre, "status <> 'RESOLVED'")).find((found) => found.text === text);
      if (same) await writeOff(cuadre, same);
    }
    expect(books).toEqual(await booksOf(cuadre));
  });
  await fc.assert(property, { seed: SEED, numRuns: CASES, endOnFailure: true, maxSkipsPerRun: 1 });
});
