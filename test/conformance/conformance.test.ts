import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect } from "../../functions/psp/accounts.ts";
import { Cleanup } from "../../infra/local/cleanup.ts";
import { localSecrets } from "../../infra/local/home.ts";
import { freePort, listen } from "../../infra/local/http.ts";
import { startSimulator } from "../../infra/local/psp/simulator.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { pspCredentials } from "../../infra/local/system.ts";
import { temporaryFile } from "../support/cli.ts";
import { realTargets, SIMULATED_CARDS } from "./targets.ts";

const cleanup = new Cleanup();
afterAll(cleanup.run);

async function simulatedTargets() {
  const home = await scratchDirectory(cleanup);
  const secrets = localSecrets(home);
  const simulator = await startSimulator({ port: 0, journalFile: join(home, "books"), ...secrets });
  cleanup.add(simulator.close);
  const accounts = Object.entries(pspCredentials(secrets, simulator.url, simulator.url));
  return accounts.map(([name, credentials]) => ({ name: `simulated ${name}`, credentials, cards: SIMULATED_CARDS }));
}

const file = process.env.CUADRE_CONFORMANCE;
const targets = file ? realTargets(file) : await simulatedTargets();
const soon = () => Date.now() + 20_000;

// A real PSP's webhooks cannot reach a test, so a step may end as accepted or pending.
describe.for(targets)("the adapter of $name", ({ credentials, cards }) => {
  let psp;
  beforeAll(() => {
    psp = connect(credentials);
  });

  const money = { amount: 1_250, currency: "EUR" };
  const order = (changes) => ({
    ...money,
    paymentId: randomUUID(),
    orderId: randomUUID(),
    source: cards.good,
    capture: true,
    offSession: false,
    returnUrl: "https://shop.example/back",
    ...changes,
  });
  const step = ({ paymentId }, { pspReference }, changes) => ({
    ...money,
    paymentId,
    pspReference,
    operationId: randomUUID(),
    ...changes,
  });
  const hasCharged = ({ kind, isCapturedUnlessHeld }) =>
    kind === "succeeded" || (kind === "authorized" && isCapturedUnlessHeld === true);

  test("charges the amount that it was given, and once for one id", async () => {
    const charge = order();
    const [first, again] = [await psp.charge(charge, soon()), await psp.charge(charge, soon())];

    expect([hasCharged(first), first]).toMatchObject([true, money]);
    expect(again.pspReference).toBe(first.pspReference);
    if (psp.findCharge)
      expect(await psp.findCharge(charge.paymentId, first.pspReference, soon())).toMatchObject({
        kind: "succeeded",
        ...money,
      });
  });

  test("tells a decline from an error", async () => {
    expect(await psp.charge(order({ source: cards.declined }), soon())).toMatchObject({
      kind: "declined",
      declineCode: "card_declined",
    });
  });

  test("captures part of a hold, once for one id", async () => {
    const charge = order({ capture: false });
    const hold = await psp.charge(charge, soon());
    const capture = step(charge, hold, { amount: 1_000 });
    const first = await psp.capture(capture, soon());

    expect(hold).toMatchObject({ kind: "authorized", ...money });
    expect(first).toMatchObject(first.kind === "accepted" ? {} : { kind: "succeeded", amount: 1_000 });
    expect(await psp.capture(capture, soon())).toEqual(first);
  });

  test.for([
    ["a hold", () => ({ capture: false }), "authorized"],
    ["an authentication", () => ({ source: cards.challenged }), "action_required"],
  ])("cancels %s", async ([, changes, kind]) => {
    const charge = order(changes());
    const begun = await psp.charge(charge, soon());

    expect(begun.kind).toBe(kind);
    expect(["cancelled", "accepted"]).toContain((await psp.cancel(step(charge, begun), soon())).kind);
  });

  test("refunds once for one id", async () => {
    const { pspReference } = await psp.charge(order(), soon());
    const refund = { ...money, amount: 500, refundId: randomUUID(), paymentReference: pspReference };
    const first = await psp.refund(refund, soon());

    expect(first).toMatchObject({ kind: expect.stringMatching(/^(succeeded|pending)$/), amount: 500, currency: "EUR" });
    expect((await psp.refund(refund, soon())).pspReference).toBe(first.pspReference);
    if (psp.findRefund)
      expect((await psp.findRefund({ ...refund, msSinceFirstAttempt: 0 }, null, soon())).pspReference).toBe(
        first.pspReference,
      );
  });

  test.for(["while paying", "with no charge"])(
    "saves a card %s, once for one id, renews it and forgets it",
    async (how) => {
      const customer = (await psp.createCustomer?.("conformance", soon()))?.reference ?? randomUUID();
      const first = order({ customer, save: true, recurring: "subscription" });
      const { paymentId: methodId, source, returnUrl, recurring } = first;
      const save = () =>
        how === "while paying"
          ? psp.charge(first, soon())
          : psp.saveMethod({ methodId, customer, source, returnUrl, recurring }, soon());
      const { token, type: savedType, ...card } = (await save()).paidWith;
      expect([card, (await save()).paidWith.token]).toMatchObject([
        { brand: "visa", last4: expect.stringMatching(/^\d{4}$/) },
        token,
      ]);

      const renew = () =>
        psp.charge(
          order({ customer, source: token, savedType, offSession: true, recurring, returnUrl: undefined }),
          soon(),
        );
      expect(hasCharged(await renew())).toBe(true);
      for (const _ of [1, 2]) expect((await psp.forgetMethod({ token, customer }, soon())).kind).toBe("forgotten");
      expect(["rejected", "declined"]).toContain((await renew()).kind);
    },
  );

  test("says not received only when that is certain", async () => {
    const charge = (changes, deadline = soon()) => connect({ ...credentials, ...changes }).charge(order(), deadline);
    const serving = async (serve) => {
      const server = await listen(0, serve);
      cleanup.add(server.close);
      return { apiUrl: server.url };
    };
    const outcomes = [
      await charge({ apiKey: "sk_test_wrong" }),
      await charge({ apiUrl: `http://127.0.0.1:${await freePort()}` }),
      await charge({}, Date.now()),
      await charge(await serving(async (request) => void request.socket.resetAndDestroy())),
      await charge(await serving(async (_, response) => void response.writeHead(502).end("<html>"))),
      await charge(await serving(async (_, response) => void response.end("{}"))),
      await charge(await serving(async () => {}), Date.now() + 1_000),
    ];

    expect(outcomes.map(({ kind }) => kind)).toEqual([...Array(3).fill("not_received"), ...Array(4).fill("unknown")]);
  });

  test("refuses a webhook that is not signed", () => {
    expect(() => psp.readWebhook(Buffer.from("{}"), {})).toThrow();
  });
});

test.for([
  { provider: "stripe", apiKey: "sk_live_x" },
  { provider: "adyen", apiUrl: "https://x-checkout-live.adyenpayments.com/checkout/v72" },
])("the suite refuses a live account of $provider", (live) => {
  expect(() => realTargets(temporaryFile(JSON.stringify({ live })))).toThrow("not in test mode");
});
