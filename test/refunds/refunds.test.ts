import { ReceiveMessageCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { expect } from "vitest";
import { LIST_REFUNDS, REFUND, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

const invalid = fault.status(400, { type: "invalid_request_error", code: "charge_disputed" });

test("a partial refund and then the rest go through the queue to the PSP", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const partial = await shop.refund(payment, { amount: 30_000, reason: "damaged" });
  const rest = await shop.refund(payment);
  expect(partial).toMatchObject({ status: 202, body: { status: "PENDING", paymentId: payment.id, reason: "damaged" } });
  expect(rest.body.amount).toBe(70_000);
  expect(await shop.payment(payment)).toMatchObject({ status: "CAPTURED", refundedAmount: 100_000 });

  await cuadre.sendRefunds();
  expect((await cuadre.books()).refunds).toMatchObject([{ amount: 30_000 }, { amount: 70_000 }]);
  expect((await shop.get(`/refunds?paymentId=${payment.id}&status=SUCCEEDED`)).body.data).toHaveLength(2);
  expect(await cuadre.balance("psp:stripe")).toBe(0);
  expect(await shop.eventTypes(payment)).toEqual([
    "PaymentCaptured",
    "RefundRequested",
    "RefundRequested",
    "RefundSucceeded",
    "RefundSucceeded",
  ]);
});

test("of two refunds of 60,000 at once on 100,000, exactly one is accepted", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const lock = await cuadre.lockPayment(payment);
  const racing = Promise.all([shop.refund(payment, { amount: 60_000 }), shop.refund(payment, { amount: 60_000 })]);
  await lock.releaseOnceBlocking(2);

  expect((await racing).map(({ body }) => body.code ?? body.status).sort()).toEqual([
    "PENDING",
    "refund_exceeds_remaining",
  ]);
  expect(await shop.payment(payment)).toMatchObject({ refundedAmount: 60_000 });
  await cuadre.sendRefunds();
  expect((await cuadre.books()).refunds).toMatchObject([{ amount: 60_000 }]);
});

test("one refund key sent twice at once makes one refund, and both get the same answer", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const lock = await cuadre.lockPayment(payment);
  const racing = Promise.all([1, 2].map(() => shop.refund(payment, { amount: 100 }, "key")));
  await lock.releaseOnceBlocking(2);
  const [first, second] = await racing;
  await cuadre.sendRefunds();

  expect(second.text).toBe(first.text);
  expect(await shop.refund(payment, { amount: 100 }, "key")).toMatchObject({
    text: first.text,
    headers: { "idempotent-replayed": "true" },
  });
  expect((await cuadre.books()).refunds).toHaveLength(1);
});

test("a refund that cannot be made is refused, and writes nothing", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured({ amount: 1_250, currency: "KWD" });
  const unknown = await cuadre.unknown();

  expect((await shop.refund(payment, { amount: 1_260 })).body).toMatchObject({
    code: "refund_exceeds_remaining",
    remainingAmount: 1_250,
  });
  expect((await shop.refund(unknown)).body).toMatchObject({ status: 409, code: "payment_not_refundable" });
  for (const amount of [0, -10, null, 255]) {
    expect((await shop.refund(payment, { amount })).body).toMatchObject({ status: 400, field: "amount" });
  }
  expect([await cuadre.count("refunds"), await cuadre.count("idempotency_keys")]).toEqual([0, 2]);

  await shop.refund(payment);
  expect((await shop.refund(payment)).body).toMatchObject({ code: "refund_exceeds_remaining", remainingAmount: 0 });
});

test("a refund's failure that is delivered twice frees its amount once", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured({ source: "tok_refundFail" });
  const { body: refund } = await shop.refund(payment, { amount: 30_000 });
  await cuadre.sendRefunds();
  await shop.refund(payment, { amount: 50_000 });

  const failure = await cuadre.webhook("refund.failed");
  const underAnotherEventId = cuadre.signedWebhook("refund.updated", JSON.parse(failure.body).data.object);
  for (const webhook of [failure, failure, underAnotherEventId, await cuadre.webhook("refund.created")]) {
    expect((await cuadre.deliver(webhook)).status).toBe(200);
  }

  expect(await shop.refundState(refund)).toMatchObject({
    status: "FAILED",
    pspFailureCode: "expired_or_canceled_card",
  });
  expect(await shop.payment(payment)).toMatchObject({ refundedAmount: 50_000 });
  expect((await shop.eventTypes(payment)).filter((type) => type === "RefundFailed")).toHaveLength(1);
  expect(await cuadre.balance("psp:stripe")).toBe(100_000);
  expect(await cuadre.count("webhook_inbox WHERE due_at IS NOT NULL")).toBe(0);
});

test("a refund that the PSP refuses fails, and its amount can be refunded again", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment);
  cuadre.psp.on(REFUND, invalid);
  await cuadre.sendRefunds();

  expect(await shop.refundState(refund)).toMatchObject({ status: "FAILED", pspFailureCode: "charge_disputed" });
  expect((await shop.refund(payment)).body.amount).toBe(100_000);
});

test("a command that SQS redelivers after the PSP accepted it makes one refund", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured(), { amount: 100 });
  cuadre.dieBefore("record_refund_outcome");
  await expect(cuadre.sendRefunds()).rejects.toThrow("Killed");

  // The lookup fails too, so that only the PSP's key stands between us and a second refund.
  cuadre.psp.on(LIST_REFUNDS, fault.status(500));
  await expect
    .poll(async () => (await cuadre.drain("refunds").then(() => shop.refundState(refund))).status)
    .toBe("SUCCEEDED");
  await cuadre.deliverCommand(refund);

  expect(cuadre.psp.callsTo(REFUND)).toHaveLength(2);
  expect((await cuadre.books()).refunds).toHaveLength(1);
});

test("a refund call that times out keeps its reservation, and recovery finds the one refund", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment);
  cuadre.psp.hold(REFUND, { isAnswer: true });
  await cuadre.sendRefunds();

  expect(await shop.refundState(refund)).toMatchObject({ status: "PENDING" });
  expect((await shop.refund(payment, { amount: 1 })).body.code).toBe("refund_exceeds_remaining");

  await cuadre.recoverAfter();
  await cuadre.sendRefunds();
  expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
  expect(cuadre.psp.callsTo(REFUND)).toHaveLength(1);
});

test("a refund whose answer was lost is finished by its webhook", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured());
  cuadre.psp.on(REFUND, fault.after(fault.status(500)));
  await cuadre.sendRefunds();
  await cuadre.deliver(await cuadre.webhook("refund.created"));

  expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
});

test("a refusal after an unanswered call frees nothing", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment);
  cuadre.psp.on(REFUND, fault.after(fault.status(500)), invalid);
  cuadre.psp.on(LIST_REFUNDS, fault.status(500));
  await cuadre.sendRefunds();
  await cuadre.deliverCommand(refund);

  expect(cuadre.psp.callsTo(REFUND)).toHaveLength(2);
  expect(await shop.payment(payment)).toMatchObject({ refundedAmount: 100_000 });
});

test("a refund that was only ever throttled is still sent a day later", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured());
  cuadre.psp.on(REFUND, fault.status(429));
  await cuadre.sendRefunds();
  await cuadre.recoverAfter("25 hours");
  await cuadre.sendRefunds();

  expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
});

test("a refund is not sent again once the PSP may have forgotten its key", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured());
  cuadre.psp.on(REFUND, fault.status(500));
  await cuadre.sendRefunds();
  await cuadre.recoverAfter("23 hours 1 minute");
  await cuadre.sendRefunds();

  expect(cuadre.psp.callsTo(REFUND)).toHaveLength(1);
  expect(await cuadre.breaks()).toMatchObject([
    { reason: "UNRESOLVED_OUTCOME", kind: "REFUND", refundId: refund.refundId },
  ]);
});

test("a lost command is queued again from the database", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured());
  await cuadre.relayAll();
  expect(await cuadre.aws.queues.consume("refunds", 0, async () => {})).toBe(true);

  await cuadre.recoverAfter();
  await cuadre.recoverAfter();
  expect(await cuadre.count("outbox WHERE destination = 'refunds'")).toBe(2);
  await cuadre.sendRefunds();
  expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
});

test("a command that keeps failing ends in the dead-letter queue", async ({ cuadre }) => {
  const { client, urls } = cuadre.aws.queues;
  await client.send(
    new SendMessageCommand({
      QueueUrl: urls.refunds,
      MessageBody: "{}",
      MessageGroupId: "g",
      MessageDeduplicationId: "d",
    }),
  );

  let deliveries = 0;
  const deadLetter = async () => {
    await cuadre.drain("refunds").catch(() => deliveries++);
    const QueueUrl = urls.refunds.replace("refunds", "refunds-dead-letters");
    return (await client.send(new ReceiveMessageCommand({ QueueUrl }))).Messages?.[0]?.Body;
  };
  await expect.poll(deadLetter, { interval: 200 }).toBe("{}");
  expect(deliveries).toBe(5);
});

test("recovery queues a refund again only if its command is no longer waiting", async ({ cuadre, shop }) => {
  const { body: refund } = await shop.refund(await cuadre.captured());
  const commands = () => cuadre.count("outbox WHERE destination = 'refunds'");
  for (const _ of [1, 2, 3]) await cuadre.relayAll().then(() => cuadre.recoverAfter("10 minutes"));
  expect(await commands()).toBe(1);

  await cuadre.aws.queues.consume("refunds", 0, async () => {});
  await cuadre.recoverAfter("10 minutes");
  await cuadre.sendRefunds();
  expect([await commands(), (await shop.refundState(refund)).status]).toEqual([2, "SUCCEEDED"]);
});
