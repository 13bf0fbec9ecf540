import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect } from "vitest";
import { CHARGE, test } from "./support/cuadre.ts";

/** An instance whose connection is cut once, just as the database answers this call: the commit stands, unheard. */
async function shopThatLosesTheAnswerTo(cuadre, sqlFunction) {
  const database = new URL(cuadre.environment.DATABASE_URL);
  let isArmed = true;
  const proxy = createServer((near) => {
    const far = connect(database.port, database.hostname);
    for (const socket of [near, far])
      socket.on("error", () => {}).on("close", () => [near, far].map((end) => end.destroy()));
    near.pipe(far).pipe(near);
    near.on("data", (bytes) => {
      if (!isArmed || !bytes.includes(sqlFunction)) return;
      isArmed = false;
      far
        .unpipe(near)
        .on("data", (answer) => answer.includes("Z\0\0\0\x05I") && near.resetAndDestroy())
        .resume();
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  cuadre.cleanup.add(() => proxy.close());

  const DATABASE_URL = Object.assign(new URL(database), { host: `127.0.0.1:${proxy.address().port}` }).href;
  return (await cuadre.anotherInstance({ DATABASE_URL, DATABASE_POOL_SIZE: "1" })).shop;
}

test("when the connection drops as the claim commits, the PSP is not called, and the payment converges on one charge", async ({
  cuadre,
}) => {
  const shop = await shopThatLosesTheAnswerTo(cuadre, "claim_payment");
  expect((await shop.pay({}, "key")).status).toBe(503);
  expect([await cuadre.count("payments"), cuadre.psp.calls.length]).toEqual([1, 0]);
  expect((await shop.pay({}, "key")).body.code).toBe("request_in_progress");

  await cuadre.recoverAfter();
  expect((await shop.pay({}, "key")).status).toBe(201);
  expect((await cuadre.books()).charges).toHaveLength(1);
});

test("when the connection drops as the capture commits, the retry gets the stored answer", async ({ cuadre }) => {
  const shop = await shopThatLosesTheAnswerTo(cuadre, "finish_payment_request");

  expect((await shop.pay({}, "key")).status).toBe(503);
  expect(await shop.pay({}, "key")).toMatchObject({ status: 201, headers: { "idempotent-replayed": "true" } });
  expect(cuadre.psp.calls).toHaveLength(1);
});

test("when the connection drops as a refund commits, the retry gets that refund", async ({ cuadre }) => {
  const shop = await shopThatLosesTheAnswerTo(cuadre, "request_refund");
  const payment = await cuadre.captured();

  expect([
    (await shop.refund(payment, { amount: 5 }, "key")).status,
    (await shop.refund(payment, { amount: 5 }, "key")).status,
  ]).toEqual([503, 202]);
  expect(await shop.payment(payment)).toMatchObject({ refundedAmount: 5 });
});

test("when the writer turns read-only after the PSP charged, that connection is discarded and the payment converges", async ({
  cuadre,
  shop,
}) => {
  const answer = cuadre.psp.hold(CHARGE, { isAnswer: true });
  const paying = shop.pay({}, "key");
  await answer.arrived;
  // The pool hands out the connection that was used last.
  const [{ pid }] = await cuadre.lambdas.runtimes.api.db.query(
    "SELECT pg_backend_pid() AS pid, set_config('default_transaction_read_only', 'on', false)",
  );
  answer.release();

  expect(await paying).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
  await expect.poll(() => cuadre.count(`pg_stat_activity WHERE pid = ${pid}`), { timeout: 5_000 }).toBe(0);
  await cuadre.recoverAfter();
  expect((await shop.pay({}, "key")).status).toBe(201);
  expect((await cuadre.books()).charges).toHaveLength(1);
});

test("a relay outlives a failure of the database", async ({ cuadre }) => {
  await cuadre.captured();
  cuadre.dieBefore("take_unsent_if_leased");
  void cuadre.lambdas.invoke("relay", {});

  await expect.poll(() => cuadre.published).toHaveLength(1);
});
