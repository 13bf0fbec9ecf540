import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { RELEASE_SCHEMA } from "../../functions/platform/release.ts";
import { test } from "../support/cuadre.ts";
import { deploy, replacing } from "../support/release.ts";

async function schemas(cuadre) {
  const found = await cuadre.sql("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, 'cuadre_') ORDER BY oid");
  return found.map(({ nspname }) => nspname);
}

/** Any change to a function or a view gives its row in the catalog a new version. */
function codeIn(cuadre, schema) {
  return cuadre.sql(
    `SELECT oid, xmin::text FROM pg_proc WHERE pronamespace = $1::regnamespace
     UNION ALL SELECT oid, xmin::text FROM pg_class WHERE relnamespace = $1::regnamespace ORDER BY 1`,
    [schema],
  );
}

test("after a release that adds a field to the payment, the older code takes payments, before and after its migrator runs", async ({
  cuadre,
  shop,
}) => {
  const withNote = (text) =>
    replacing(
      " END)::shown_payment",
      " END, p.note)::shown_payment",
    )(replacing('"holdExpiresAt" text', '"holdExpiresAt" text, note text')(text));
  await deploy(cuadre, {
    "sql/migrations/999_note.sql": "ALTER TABLE payments ADD note text DEFAULT 'new'",
    "functions/payments/sql/resources.sql": withNote,
  });
  const before = await cuadre.captured();
  await cuadre.lambdas.invoke("migrate", {});
  const after = await cuadre.captured();

  const [, newer] = await schemas(cuadre);
  const shown = await cuadre.sql(`SELECT ${newer}.payment_json(p)->>'note' AS note FROM payments p`);
  expect([before.note, after.note, shown]).toEqual([undefined, undefined, [{ note: "new" }, { note: "new" }]]);
  expect((await shop.refund(before)).status).toBe(202);
});

test("a release that reshapes a view, a result or a signature, or removes a function, leaves the older code untouched", async ({
  cuadre,
  shop,
}) => {
  const ours = await codeIn(cuadre, RELEASE_SCHEMA);
  await deploy(cuadre, {
    "functions/ledger/sql/transfers.sql": replacing("SELECT payment_id, cause,", "SELECT id, payment_id, cause,"),
    "functions/payments/sql/idempotency.sql": replacing("OUT payment_id uuid", "OUT paid_id uuid"),
    "functions/recovery/sql/recovery.sql": replacing(
      "purge_stored_answers(p_limit int",
      "purge_stored_answers(p_limit int, p_age int = 0",
    ),
    "functions/settlements/sql/report-fetches.sql": null,
  });
  expect([await codeIn(cuadre, RELEASE_SCHEMA), (await shop.pay()).status]).toEqual([ours, 201]);

  await cuadre.lambdas.invoke("migrate", {});
  await cuadre.recoverAfter();
  expect([await codeIn(cuadre, RELEASE_SCHEMA), await schemas(cuadre)]).toEqual([
    ours,
    [RELEASE_SCHEMA, expect.any(String)],
  ]);
});

test("renaming a file of functions makes no new release", async ({ cuadre }) => {
  await deploy(cuadre, {
    "functions/findings/sql/findings.sql": null,
    "functions/z.sql": readFileSync("functions/findings/sql/findings.sql", "utf8"),
  });

  expect(await schemas(cuadre)).toEqual([RELEASE_SCHEMA]);
});

test("the last five releases and those of the last week stay, each break has one event, and the others leave nothing behind", async ({
  cuadre,
}) => {
  const deployNumber = (number) => deploy(cuadre, { "functions/next.sql": `-- ${number}` });
  for (const number of [1, 2, 3, 4]) await deployNumber(number);
  const [, first, ...others] = await schemas(cuadre);
  await cuadre.lambdas.invoke("migrate", {});
  await deployNumber(5);
  expect(await schemas(cuadre)).toContain(first);
  await cuadre.sql("UPDATE releases SET deployed_at = deployed_at - interval '8 days'");
  await deployNumber(5);

  expect(await schemas(cuadre)).toEqual([RELEASE_SCHEMA, ...others, expect.not.stringMatching(first)]);
  expect(await cuadre.count("pg_trigger WHERE tgname LIKE '%follow_break'")).toBe(5);

  await cuadre.hearOf(
    await cuadre.shop.pay({ source: "tok_chargeDeclined" }).then(({ body }) => ({ id: body.paymentId })),
    "charge",
  );
  expect(await cuadre.count("outbox WHERE type = 'BreakOpened'")).toBe(1);
});
