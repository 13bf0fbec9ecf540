import { readdirSync, readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { describe, expect } from "vitest";
import { readAdyenWebhook } from "../../functions/psp/adyen/webhooks.ts";
import { notificationOf } from "../../infra/local/psp/adyen/notifications.ts";
import { browserInfo, checkoutData } from "../support/adyen.ts";
import { samples } from "../support/cli.ts";
import { test } from "../support/cuadre.ts";

const read = (path) => JSON.parse(readFileSync(`${samples}/specs/${path}`, "utf8"));

/** Checks a value against a schema of an OpenAPI file, and returns the errors. */
function checker(spec) {
  // Adyen's oneOf lists schemas that differ only by an optional type, so more than one may fit.
  const components = JSON.parse(JSON.stringify(spec.components).replaceAll('"oneOf"', '"anyOf"'));
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false }).addSchema(
    { components },
    "spec",
  );
  return ({ content }, value) => {
    const validate = ajv.getSchema(`spec${content["application/json"].schema.$ref}`);
    return validate(value) ? [] : validate.errors;
  };
}

/** Every kind of call and webhook. Returns the calls with their answers, and the webhooks. */
async function exercise(cuadre, account, extras) {
  const shop = cuadre.shopAt(account);
  const answers = [];
  const { send } = cuadre.psp;
  cuadre.psp.send = async (call) => answers[answers.push({ call, ...(await send.call(cuadre.psp, call)) }) - 1];
  const pay = async (orderId, changes) => (await shop.pay({ orderId, ...changes })).body;
  const challenged = { source: "tok_threeDSecure2Required", returnUrl: "https://shop.example/back", ...extras };

  const paid = await pay("paid");
  await pay("declined", { source: "tok_chargeDeclined" });
  await pay("unknown card", { source: "tok_nothing" });
  await pay("saved", { source: "tok_sim_saved", customer: "cus_1", offSession: true });
  await shop.capture(await pay("captured", { capture: false }), { amount: 500 });
  await shop.cancel(await pay("cancelled", { capture: false }));
  await cuadre.surprise(await pay("expired", { capture: false }), "expire");
  await shop.cancel(await pay("abandoned", challenged));
  const approved = await pay("approved", challenged);
  await cuadre.surprise(approved, "approve");
  await shop.post(`/payments/${approved.id}/details`, {
    details: cuadre.simulator.accounts[account].returnQuery(cuadre.atPsp(approved)),
  });
  await shop.refund(paid, { amount: 500 });
  await cuadre.sendRefunds();
  if (account === "adyen") await cuadre.surprise(paid, "stall-refund");
  await cuadre.surprise(paid, "dispute", { status: "warning_needs_response" });
  for (const status of ["needs_response", "under_review", "lost", "won", "lost"])
    await cuadre.surprise(paid, "move-dispute", { status });
  await cuadre.publishReport(account);
  await cuadre.surprise(approved, "take-back");
  return { answers, webhooks: cuadre.mailbox.calls.map(({ body }) => JSON.parse(body)) };
}

describe.runIf(samples)("against the PSPs' own descriptions", () => {
  test("what the adapter sends to Adyen, and what the simulator answers and posts, fit Adyen's OpenAPI files", async ({
    cuadre,
  }) => {
    const { answers, webhooks } = await exercise(cuadre, "adyen", {
      browserInfo,
      origin: "https://shop.example",
      customerEmail: "a@shop.example",
      customerIp: "192.0.2.1",
      ...checkoutData,
    });
    const [checkout, events] = [read("adyen/CheckoutService-v72.json"), read("adyen/Webhooks-v1.json")];
    const [checkCall, checkEvent] = [checker(checkout), checker(events)];

    const paths = answers.map(({ call, status, body }) => {
      const path = call.url.replace("/v72", "").replace(/\/P\w{15}\//, "/{paymentPspReference}/");
      const { requestBody, responses } = checkout.paths[path].post;
      expect(
        [...checkCall(requestBody, JSON.parse(call.body)), ...checkCall(responses[status], JSON.parse(body))],
        path,
      ).toEqual([]);
      return path;
    });
    const codes = webhooks.map((webhook) => {
      const { eventCode } = webhook.notificationItems[0].NotificationRequestItem;
      expect(checkEvent(events.webhooks[`/${eventCode}`].post.requestBody, webhook), eventCode).toEqual([]);
      return eventCode;
    });

    expect([new Set(paths).size, new Set(codes).size]).toEqual([6, 16]);
    expect(
      checkCall(checkout.paths["/payments"].post.requestBody, { ...JSON.parse(answers[0].call.body), slip: 1 }),
    ).not.toEqual([]);
  });

  test("every field of the simulator's Stripe objects is in Stripe's own examples", async ({ cuadre }) => {
    const { resources } = read("stripe/fixtures3.json");
    const { answers, webhooks } = await exercise(cuadre, "stripe", {});
    const objects = [
      ...answers.map(({ body }) => JSON.parse(body)),
      ...webhooks,
      ...webhooks.map(({ data }) => data.object),
    ].filter(({ object }) => object);

    for (const shown of objects)
      expect(
        Object.keys(shown).filter((field) => !(field in resources[shown.object])),
        shown.object,
      ).toEqual([]);
    expect([...new Set(objects.map(({ object }) => object))].sort()).toEqual([
      "charge",
      "dispute",
      "event",
      "payment_intent",
      "refund",
    ]);
  });

  test("Adyen's published signature is reproduced", () => {
    const { keyHex, signingString, signature } = read("adyen/hmac-vector.json");
    const [pspReference, , merchantAccount, merchantReference, value, currency, eventCode] = signingString.split(":");
    const item = {
      pspReference,
      merchantReference,
      eventCode,
      amount: { value: Number(value), currency },
      success: true,
      at: 0,
    };
    const body = JSON.stringify(notificationOf(item, { hmacKey: keyHex, merchantAccount }));

    expect(body).toContain(signature);
    expect(readAdyenWebhook(Buffer.from(body), { merchantAccount, hmacKeys: ["00", keyHex] })).toHaveLength(1);
  });

  test("of all the event codes that Adyen lists, only these are left to a person", () => {
    const { webhooks, components } = read("adyen/Webhooks-v1.json");
    const standard = Object.keys(webhooks)
      .map((path) => path.slice(1))
      .filter((code) => !code.includes("_OF_CHANGE"));
    const codes = new Set([...standard, ...components.schemas.NotificationRequestItem.properties.eventCode.enum]);
    const isUnapplied = (eventCode) => {
      const item = {
        eventCode,
        pspReference: "P1",
        merchantReference: "",
        amount: { value: 1, currency: "EUR" },
        success: true,
        at: 0,
      };
      const body = JSON.stringify(notificationOf(item, { hmacKey: "00", merchantAccount: "M" }));
      return readAdyenWebhook(Buffer.from(body), { merchantAccount: "M", hmacKeys: ["00"] }).some(
        ({ kind }) => kind === "OTHER",
      );
    };

    expect([...codes].filter(isUnapplied).sort()).toEqual([
      "AUTHORISATION_ADJUSTMENT",
      "CANCEL_OR_REFUND",
      "HANDLED_EXTERNALLY",
      "PAIDOUT_REVERSED",
      "PAYOUT_THIRDPARTY",
      "REFUND_WITH_DATA",
      "VOID_PENDING_REFUND",
    ]);
  });

  test("each of Adyen's published webhooks is read for what it means, or passed over", () => {
    const keys = { hmacKey: "00", merchantAccount: "YOUR_MERCHANT_ACCOUNT" };
    const meanings = {};
    for (const name of readdirSync(`${samples}/specs/adyen/webhook-examples`)) {
      const example = read(`adyen/webhook-examples/${name}`);
      if (!example.notificationItems) {
        expect(readAdyenWebhook(Buffer.from(JSON.stringify(example)), { hmacKeys: [] }), name).toEqual([]);
        continue;
      }
      const item = example.notificationItems[0].NotificationRequestItem;
      const signed = notificationOf(
        { ...item, success: item.success === "true", at: 0 },
        { ...keys, merchantAccount: item.merchantAccountCode },
      );
      item.additionalData = {
        ...item.additionalData,
        ...signed.notificationItems[0].NotificationRequestItem.additionalData,
      };

      const [notice] = readAdyenWebhook(Buffer.from(JSON.stringify(example)), {
        merchantAccount: item.merchantAccountCode,
        hmacKeys: [keys.hmacKey],
      });
      if (notice) meanings[item.eventCode] = notice.outcome.kind ?? notice.outcome.status;
    }

    expect(meanings).toEqual({
      AUTHORISATION: "authorized",
      CAPTURE: "succeeded",
      CAPTURE_FAILED: "reversed",
      ...{ CANCELLATION: "released", TECHNICAL_CANCEL: "released", CANCEL_OR_REFUND: "released", EXPIRE: "released" },
      OFFER_CLOSED: "cancelled",
      INFORMATION_SUPPLIED: "INQUIRY",
      ...{ AUTHORISATION_ADJUSTMENT: "unapplied", REFUND_WITH_DATA: "unapplied", VOID_PENDING_REFUND: "unapplied" },
      ...{ PAYOUT_THIRDPARTY: "unapplied", PAIDOUT_REVERSED: "unapplied" },
      ...{ REFUND: "failed", REFUND_FAILED: "set_back", REFUNDED_REVERSED: "failed" },
      ...{ REQUEST_FOR_INFORMATION: "INQUIRY", NOTIFICATION_OF_CHARGEBACK: "INQUIRY", CHARGEBACK: "OPEN" },
      ...{ CHARGEBACK_REVERSED: "WON", ISSUER_RESPONSE_TIMEFRAME_EXPIRED: "WON", PREARBITRATION_WON: "WON" },
      ...{ DISPUTE_DEFENSE_PERIOD_ENDED: "LOST", SECOND_CHARGEBACK: "LOST", PREARBITRATION_LOST: "LOST" },
    });
  });
});
