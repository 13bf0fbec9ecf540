import { expect } from "vitest";
import { CHALLENGED } from "../support/challenges.ts";
import { button, card, focused, shows, signIn, test, visit } from "../support/console.ts";
import { CHARGE } from "../support/cuadre.ts";
import { fault, gate } from "../support/wiretap.ts";

async function review(page, amount, reason = "") {
  await button(page, "Refund").click();
  await page.getByLabel("Amount").fill(amount);
  await page.getByLabel("Reason").fill(reason);
  await button(page, "Review").click();
  await page.getByRole("button", { name: /^Refund \d/ }).click();
}

test.extend({ environment: { PSP_TIMEOUT_MS: "300" } })(
  "a payment that timed out says that money may have moved, and then how it was settled",
  async ({ cuadre, shop, page }) => {
    const { body: payment } = await shop.pay({ source: "tok_sim_timeoutCharged" });
    await signIn({ cuadre, page }, "support", `/payments/${payment.id}`);
    await shows(page.getByRole("main")).toMatch(/Outcome unknown.*The money may have moved.*cannot be refunded until/s);

    await cuadre.recoverAfter();
    await shows(card(page, "Timeline")).toMatch(
      /The PSP did not answer the charge.*Cuadre asked the PSP.*it went through.*Payment captured/s,
    );
    expect(await page.getByRole("alert").count()).toBe(0);
  },
);

test("70 payments that an outage left unknown stand first on the overview, as a warning that leads to all", async ({
  cuadre,
  shop,
  page,
}) => {
  await cuadre.captured();
  const outage = gate();
  cuadre.psp.on(CHARGE, ...Array(70).fill(() => outage.opened.then(fault.status(503))));
  const paying = Promise.all(Array.from({ length: 70 }, (_, order) => shop.pay({ orderId: `stuck-${order}` })));
  await expect.poll(() => cuadre.psp.callsTo(CHARGE).length).toBe(71);
  outage.open();
  await paying;
  await signIn({ cuadre, page }, "viewer");

  const first = page.locator("main .card").first().locator(".alert").first();
  await shows(first).toContain("70 payments at stripe with an unknown outcome");
  expect(await first.getAttribute("class")).toContain("warn");
  await first.getByRole("link").click();
  await button(page, "Show more").click();
  await expect.poll(() => page.getByRole("row", { name: /^stuck-.*Outcome unknown/ }).count()).toBe(70);
  expect(await focused(page).getAttribute("class")).toBe("card");

  await page.getByLabel("Status").selectOption("Captured");
  await shows(page.locator("tbody")).toMatch(/^\S+\s+Captured[^\n]*\s+1,000.00 EUR/);
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await page.getByText("No payment matches").waitFor();
});

test("a refund that got no answer is looked for without sending it, can be discarded, and never doubles the next", async ({
  cuadre,
  shop,
  page,
}) => {
  const payment = await cuadre.captured();
  await signIn({ cuadre, page }, "support", `/payments/${payment.id}`);
  let late;
  await page.route(
    "**/refunds",
    (route) => {
      late = route.request();
      return route.abort();
    },
    { times: 1 },
  );
  await review(page, "30");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await page.reload();

  await shows(page.getByRole("alert")).toContain("30.00 EUR got no answer. Cuadre has no such refund");
  await button(page, "Discard").click();
  await button(page, "Refund").waitFor();
  expect([(await shop.payment(payment)).refundedAmount, await page.getByRole("alert").count()]).toEqual([0, 0]);

  // The first request was only slow, and lands just before the next.
  await page.route(
    "**/refunds",
    (route) =>
      fetch(late.url(), { method: "POST", headers: late.headers(), body: late.postData() }).then(() =>
        route.continue(),
      ),
    { times: 1 },
  );
  await review(page, "40");
  await shows(page.getByRole("dialog").getByRole("alert")).toContain("Your earlier refund was made after all");
  expect((await shop.payment(payment)).refundedAmount).toBe(3_000);
});

test("an amount that the API refuses is told as money, and the form keeps what was typed", async ({
  cuadre,
  shop,
  page,
}) => {
  const payment = await cuadre.captured({ amount: 10_000 });
  await signIn({ cuadre, page }, "support", `/payments/${payment.id}`);
  await page.route("**/refunds", (route) => shop.refund(payment, { amount: 7_000 }).then(() => route.continue()), {
    times: 1,
  });
  await review(page, "50", "Late parcel");

  await shows(page.getByRole("alert")).toBe("30.00 EUR is left to refund.");
  expect([await focused(page).inputValue(), await page.getByLabel("Reason").inputValue()]).toEqual([
    "50",
    "Late parcel",
  ]);
  await page.getByLabel("Amount").fill("30");
  await button(page, "Review").click();
  await button(page, "Refund 30.00 EUR").click();
  await shows(page.getByRole("main")).toContain("Nothing is left to refund.");
  await shows(focused(page)).toBe(payment.orderId);
});

test("lists, figures and timelines tell of pending and set-back refunds, a partial capture, and each kind of dispute", async ({
  cuadre,
  shop,
  page,
}) => {
  const pay = (orderId, changes, account) => cuadre.captured({ orderId, amount: 10_000, ...changes }, account);
  const [hold, setBack, pending] = [
    await pay("hold", { capture: false }),
    await pay("set-back", {}, "adyen"),
    await pay("pending"),
  ];
  const [chargedBack, inquiry, won] = [await pay("charged-back"), await pay("inquiry"), await pay("won")];
  await shop.capture(hold, { amount: 6_000 });
  await cuadre.adyenShop.refund(setBack, { amount: 2_000 });
  await cuadre.settle();
  await cuadre.hearOf(setBack, "stall-refund");
  await shop.refund(pending, { amount: 2_500, reason: "Damaged" });
  for (const payment of [chargedBack, won]) await cuadre.hearOf(payment, "dispute");
  await cuadre.hearOf(won, "move-dispute", { status: "won" });
  await cuadre.hearOf(inquiry, "dispute", { status: "warning_needs_response" });
  await signIn({ cuadre, page }, "support", "/payments");

  const told = [
    [hold, /Partly captured\s+60.00 EUR\s+of 100.00 EUR/, /Payment captured\s+60.00 EUR\s+Of a hold of 100.00 EUR/],
    [
      setBack,
      /Refund set back.*—\s+20.00 EUR pending/s,
      /Refunded\s+0.00 EUR\s+20.00 EUR more is pending.*Set back.*Refund set back/s,
    ],
    [pending, /Refund pending.*25.00 EUR pending/s, /25.00 EUR\s+Pending\s+The merchant\s+Damaged/],
    [
      chargedBack,
      /^\S+\s+Charged back\s+100.00 EUR\s+100.00 EUR/,
      /during a chargeback.*Charged back\s+100.00 EUR.*The money is withheld/s,
    ],
    [
      inquiry,
      /Captured\s+Inquiry\s+100.00 EUR\s+—/,
      /Charged back\s+0.00 EUR.*opened an inquiry. No money is withheld/s,
    ],
    [won, /Captured\s+Chargeback won\s+100.00 EUR\s+—/, /Charged back\s+0.00 EUR.*was won, and the money returned/s],
  ];
  for (const [{ orderId }, inList] of told)
    await shows(page.getByRole("row", { name: new RegExp(`^${orderId}`) })).toMatch(inList);
  for (const [{ id }, , onPage] of told) await shows(await visit(page, `/payments/${id}`)).toMatch(onPage);
});

test("Enter on the same search looks again, and a tap on a phone shows that bar's figures", async ({
  cuadre,
  browser,
  page,
}) => {
  await signIn({ cuadre, page }, "viewer");
  await page.getByRole("searchbox").fill("ORD-9");
  await page.keyboard.press("Enter");
  await page.getByText("No payment matches").waitFor();
  await cuadre.captured({ orderId: "ORD-9" });
  await page.getByRole("searchbox").press("Enter");
  await page.getByRole("link", { name: "ORD-9" }).waitFor();

  await cuadre.sql("INSERT INTO activity VALUES (now() - interval '72 hours', 1, 4200, 'EUR', 'captured')");
  const phone = await browser.newPage({
    baseURL: cuadre.settings.apiUrl,
    hasTouch: true,
    isMobile: true,
    viewport: { width: 375, height: 700 },
  });
  await signIn({ cuadre, page: phone }, "support");
  await phone.getByRole("slider", { name: "Volume in EUR" }).locator("> div").nth(3).tap();
  await shows(phone.locator(".tip")).toContain("42.00 EUR");
  await phone.close();
});

test("a customer who clicks Approve twice still reaches the shop", async ({ cuadre, browser }) => {
  const returnUrl = `${cuadre.settings.pspUrl}/returned`;
  const customer = await browser.newPage();
  for (const shop of [cuadre.shop, cuadre.adyenShop]) {
    const { body: payment } = await shop.pay({ ...CHALLENGED, returnUrl });
    await customer.goto(payment.nextAction.url);
    // The browser drops the first click's answer for the second.
    await customer.request.post(payment.nextAction.url, { form: { result: "approve" }, maxRedirects: 0 });
    await button(customer, "Approve").click();
    await expect.poll(() => customer.url()).toContain(`${returnUrl}?`);
    expect((await cuadre.books(payment)).charges).toHaveLength(1);
  }
  await customer.close();
});
