import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { BadWebhook, Cuadre, isRefusal, NoAnswer, verifyWebhook } from "../../sdk/index.ts";
import { order } from "../support/client.ts";
import { test } from "../support/cuadre.ts";
import { startReceiver } from "../support/receiver.ts";

const connect = ({ settings }) => new Cuadre({ url: settings.apiUrl, apiKey: settings.merchants[0].apiKey });
const key = () => ({ idempotencyKey: crypto.randomUUID() });

test("the client verifies a webhook, and refuses one that is changed, old or another's", async ({ cuadre }) => {
  const [client, receiver] = [connect(cuadre), await startReceiver()];
  const { id, secret: old } = await client.createEndpoint({ url: receiver.url });
  const { secret } = await client.rotateSecret(id);
  await cuadre.captured();
  await cuadre.callEndpoints();
  const [{ headers, body }] = receiver.calls;

  for (const one of [old, secret])
    expect(
      await verifyWebhook(one, one === old ? new Headers(headers) : { ":path": "/", ...headers }, Buffer.from(body)),
    ).toEqual(JSON.parse(body));
  const then = new Date(Date.now() - 360_000);
  const stale = {
    ...headers,
    "webhook-timestamp": `${Math.floor(then / 1000)}`,
    "webhook-signature": new Webhook(secret).sign(headers["webhook-id"], then, body),
  };
  const other = (await client.createEndpoint({ url: receiver.url })).secret;
  for (const forged of [
    [secret, headers, `${body} `],
    [secret, stale, body],
    [other, headers, body],
    [secret, {}, body],
  ]) {
    await expect(verifyWebhook(...forged)).rejects.toBeInstanceOf(BadWebhook);
  }
});

test("the client waits for an outcome, and follows the feed from now", async ({ cuadre }) => {
  const client = connect(cuadre);
  await cuadre.captured();
  await cuadre.relayAll();
  const [events, { id }] = [await client.follow(), await cuadre.unknown()];
  await expect(client.waitForOutcome(id, { timeoutMs: 0 })).rejects.toBeInstanceOf(NoAnswer);

  const [payment] = await Promise.all([client.waitForOutcome(id), cuadre.recoverAfter()]);
  await cuadre.relayAll();
  const { value: first } = await events[Symbol.asyncIterator]().next();
  expect([payment.status, first.payment.id]).toEqual(["CAPTURED", id]);
});

test("the client saves, charges and removes a card, and tells refusals by their code", async ({ cuadre }) => {
  const client = connect(cuadre);
  const [{ name: pspAccount }] = await client.pspAccounts("EUR");
  const { id } = await client.savePaymentMethod(
    { customerId: "ann", source: "tok_sim_declinesLater", pspAccount },
    key(),
  );
  const error = await client
    .pay(order({ customerId: "ann", source: id, offSession: true }), key())
    .catch((thrown) => thrown);

  expect([isRefusal(error, "payment_declined"), isRefusal(error, "not_found")]).toEqual([true, false]);
  expect((await client.removePaymentMethod(id)).status).toBe("REMOVED");
});
