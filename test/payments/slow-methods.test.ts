import { describe, expect } from "vitest";
import { readGauges } from "../../functions/reporting/overview.ts";
import { approve } from "../support/challenges.ts";
import { ACCOUNTS, daysFromNow, test } from "../support/cuadre.ts";

const skipDays = (cuadre, days) =>
  fetch(`${cuadre.settings.pspUrl}/_sim/time`, { method: "POST", body: JSON.stringify({ seconds: days * 86_400 }) });

describe.for(ACCOUNTS)("at %s", (account) => {
  test("a wallet sends the customer away, and the payment shows it", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: payment } = await shop.pay({ source: "tok_sim_wallet", returnUrl: "https://shop.example/back" });
    expect(payment.nextAction.type).toBe("redirect");

    const { body } = await shop.post(`/payments/${payment.id}/details`, await approve(payment));
    expect(body).toMatchObject({ status: "CAPTURED", paymentMethod: { id: null, brand: "paypal", last4: null } });
  });

  test("a bank debit stays PROCESSING for days with no break, and is then captured", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const source = account === "adyen" ? { type: "sepadirectdebit" } : "tok_sim_bankDebit";
    const { status, body: payment } = await shop.pay({ source });
    await cuadre.hearAll();
    for (const wait of ["2 hours", "2 days", "8 days"]) await cuadre.recoverAfter(wait);

    expect([status, (await shop.payment(payment)).status, (await shop.pay()).status]).toEqual([202, "PROCESSING", 409]);
    const gauges = await readGauges(cuadre.lambdas.runtimes.monitor.db);
    expect([await cuadre.reconcile(daysFromNow(1)), await cuadre.breaks(), gauges.UndecidedPaymentAge]).toEqual([
      [],
      [],
      0,
    ]);

    await skipDays(cuadre, 3);
    await cuadre.hearAll();
    expect(await shop.payment(payment)).toMatchObject({
      status: "CAPTURED",
      paymentMethod: { brand: expect.stringContaining("sepa") },
    });
  });

  test("one that is still pending after its time is a break, and may yet fail", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: payment } = await shop.pay({
      source: account === "adyen" ? { type: "sepadirectdebit" } : "tok_sim_bankDebit",
    });
    await cuadre.recoverAfter("22 days");
    expect(await cuadre.breaks()).toMatchObject([{ paymentId: payment.id }]);

    await cuadre.hearOf(payment, "fail");
    expect(await shop.payment(payment)).toMatchObject({ status: "FAILED", declineCode: "insufficient_funds" });
  });
});
