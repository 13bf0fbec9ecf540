import { test as base, expect } from "vitest";
import { money, parseAmount } from "../../functions/console/format.ts";
import { act, button, card, focused, loseAnswer, shows, signIn, test, visit } from "../support/console.ts";

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

async function shortByTen(cuadre, changes) {
  const payment = await cuadre.captured(changes);
  await cuadre.upload((await cuadre.pspReport()).replaceAll("1000.00", "990.00").replace("971.00", "961.00"));
  const [found] = await cuadre.openBreaks();
  return { payment, place: `/breaks/${found.id}` };
}

base("amounts have their currency's own decimals, written and read", () => {
  expect([money(123_456, "EUR"), money(-1_250, "KWD"), money(5_000, "JPY"), money(150, "IDR")]).toEqual([
    "1,234.56 EUR",
    "−1.250 KWD",
    "5,000 JPY",
    "1.50 IDR",
  ]);
  expect([parseAmount("19.9", "EUR"), parseAmount(" 1.25 ", "KWD"), parseAmount("500", "JPY")]).toEqual([
    1_990, 1_250, 500,
  ]);
  expect(["1,000", "1.005", "0", "-1", "1e3", ""].filter((text) => parseAmount(text, "EUR") !== undefined)).toEqual([]);
});

test("only an operator's key signs in, and it stays in the tab until they sign out", async ({ cuadre, page }) => {
  await page.goto("/console");
  await page.getByLabel("Operator key").fill(cuadre.settings.merchants[0].apiKey);
  await button(page, "Sign in").click();
  await shows(page.getByRole("alert")).toContain("not an operator's key");

  await signIn({ cuadre, page }, "viewer");
  await page.reload();
  await shows(page.getByRole("main")).toContain("No payments in this period");
  expect(await page.evaluate(() => [sessionStorage.length, localStorage.length, document.cookie])).toEqual([1, 0, ""]);

  await button(page, "Sign out").click();
  await page.getByLabel("Operator key").waitFor();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("each role sees only its own buttons", async ({ cuadre, page }) => {
  const { payment, place } = await shortByTen(cuadre);
  const seen = {};
  for (const role of ["viewer", "support", "finance"]) {
    await signIn({ cuadre, page }, role);
    seen[role] = [];
    for (const [path, sign] of [
      [`/payments/${payment.id}`, "Timeline"],
      [place, "History"],
      ["/files", "report.csv"],
    ]) {
      await page.goto(`/console#${path}`);
      await page.getByText(sign).first().waitFor();
      seen[role].push(...(await page.locator("main button").allInnerTexts()));
    }
    await button(page, "Sign out").click();
  }

  expect(seen).toEqual({
    viewer: [],
    support: ["Replay events", "Refund", "Assign", "Add note", "Replay events"],
    finance: ["Assign", "Add note", "Resolve", "Write off", "Upload", "Download", "Replace", "Withdraw"],
  });
});

test("support finds a payment and refunds it once, through double clicks, a lost answer and a reload", async ({
  cuadre,
  page,
}) => {
  const payment = await cuadre.captured({ amount: 12_500, currency: "KWD" });
  await cuadre.settle();
  await signIn({ cuadre, page }, "support");
  await page.getByRole("searchbox").fill(payment.pspReference);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: payment.orderId }).click();
  await shows(card(page, "Timeline")).toMatch(/^(?!.*(booked|webhook ·)).*Payment captured\s+12\.500 KWD/s);
  await page.getByLabel("Ledger and webhook detail").check();
  await shows(card(page, "Timeline")).toMatch(/Charge booked\s+12\.500 KWD.*The PSP sent word/s);

  await button(page, "Refund").click();
  await page.getByLabel("Amount").fill("13");
  await button(page, "Review").click();
  await shows(page.getByRole("alert")).toContain("12.500 KWD is left");
  await page.getByLabel("Amount").fill("2.5");
  await button(page, "Review").click();

  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
  await loseAnswer(page, "**/refunds");
  await page.route("**/refunds?*", (route) => route.abort());
  const confirm = button(page, "Refund 2.500 KWD");
  await confirm.dispatchEvent("click", { detail: 2 });
  expect(await page.evaluate(() => sessionStorage.length)).toBe(1);
  await confirm.evaluate((element) => [element.click(), element.click()]);
  await shows(page.getByRole("dialog").getByRole("alert")).toContain("cannot refund twice");

  await page.unrouteAll();
  await page.reload();
  await shows(page.getByRole("alert")).toContain("got no answer, but it was made");
  expect(await button(page, "Refund").count()).toBe(0);
  await button(page, "Understood").click();
  await cuadre.settle();

  await shows(card(page, "Timeline")).toMatch(/Refund asked for by our-support\s+2\.500 KWD.*Refund succeeded/s);
  expect(posts).toHaveLength(1);
  expect((await cuadre.books(payment)).refunds).toMatchObject([{ amount: 2_500 }]);
  expect(await button(page, "Refund").count()).toBe(1);
});

test("a dialog whose refund proves to have been made closes, and says so until that is acknowledged", async ({
  cuadre,
  page,
}) => {
  const payment = await cuadre.captured();
  await signIn({ cuadre, page }, "support", `/payments/${payment.id}`);
  await button(page, "Refund").click();
  await page.getByLabel("Amount").fill("30");
  await button(page, "Review").click();
  await loseAnswer(page, "**/refunds");
  await button(page, "Refund 30.00 EUR").click();

  await button(page, "Understood").waitFor();
  expect([await page.getByRole("dialog").count(), await button(page, "Refund").count()]).toEqual([0, 0]);
});

test("a refund that is sent again is not said to have moved no money until a later lookup", async ({
  cuadre,
  page,
}) => {
  const payment = await cuadre.captured();
  await signIn({ cuadre, page }, "support", `/payments/${payment.id}`);
  await button(page, "Refund").click();
  await button(page, "Review").click();
  await page.route("**/refunds", (route) => route.abort(), { times: 1 });
  await button(page, "Refund 1,000.00 EUR").click();
  await shows(page.getByRole("dialog").getByRole("alert")).toContain("cannot refund twice");
  await button(page, "Cancel").click();
  await page.getByText("no money has moved").waitFor();

  await loseAnswer(page, "**/refunds");
  await page.route("**/refunds?*", (route) => route.abort());
  await button(page, "Send it again").click();
  await page.getByText("Finding out whether it was made").waitFor();
});

test("finance compares a break's sides, takes it, and writes it off", async ({ cuadre, page }) => {
  await shortByTen(cuadre);
  await signIn({ cuadre, page }, "finance", "/breaks");
  await page.getByRole("table").getByRole("link", { name: "Amounts differ" }).click();
  await shows(card(page, "Our books")).toContain("1,000.00 EUR");
  await shows(card(page, "The PSP's files")).toMatch(/990\.00 EUR\s+10\.00 EUR less/);

  await act(page, "Assign");
  await act(page, "Write off", "Too small to chase");

  await shows(card(page, "History")).toMatch(
    /Assigned to our-finance.*Written off by our-finance\s+−10\.00 EUR\s+Too small/s,
  );
  expect([await cuadre.balance("write_offs"), await button(page, "Write off").count()]).toEqual([1_000, 0]);
});

test("support refunds a cancelled order from its break, and finance declares what never moved", async ({
  cuadre,
  shop,
  page,
}) => {
  const payment = await cuadre.captured();
  await shop.reportOrder(payment, "cancelled");
  const [charged] = await cuadre.openBreaks();
  const unknown = await cuadre.unknown();
  await cuadre.passTime("25 hours");
  await cuadre.sql("SELECT open_break($1, 'UNRESOLVED_OUTCOME')", [unknown.id]);
  await signIn({ cuadre, page }, "admin", `/breaks/${charged.id}`);

  await act(page, "Replay events");
  await act(page, "Refund");
  await page.getByRole("link", { name: "Breaks", exact: true }).click();
  await page.getByRole("table").getByRole("link", { name: "Outcome unknown" }).click();
  await act(page, "Declare not moved", "The PSP has no trace of it");

  expect([(await shop.payment(payment)).refundedAmount, (await shop.payment(unknown)).status]).toEqual([
    100_000,
    "FAILED",
  ]);
});

test("an upload ends in the reason for its rejection, or in a bridge to the payout", async ({ cuadre, page }) => {
  await cuadre.captured();
  await signIn({ cuadre, page }, "finance", "/files");
  async function upload(name, content) {
    await page.getByLabel("Account").selectOption("stripe");
    await page.locator("[type=file]").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
    await button(page, "Upload").click();
    await page.getByRole("progressbar", { name: "Waiting for the loader" }).waitFor();
    await cuadre.drain("settlement-files");
  }

  await upload("holiday.csv", "day,plan\n1,beach\n");
  await shows(page.getByRole("alert")).toMatch(/Rejected.*No known header/);
  await upload("día 1.csv", await cuadre.pspReport());
  await shows(card(page, "Upload a file")).toContain("Loaded 1 row.");
  await shows(page.getByRole("table")).toMatch(/día 1\.csv\s+Loaded.*holiday\.csv.*No known header/s);

  await page.getByRole("link", { name: "Payouts" }).click();
  await shows(page.getByRole("region", { name: /^Batch po_/ })).toMatch(
    /Adds up\s+Charges\s+1,000\.00\s+Fees\s+−29\.00\s+Payout\s+971\.00/,
  );
});

test("markup in an order id, metadata or a note stays text, and the policy would stop it anyway", async ({
  cuadre,
  page,
}) => {
  const { payment, place } = await shortByTen(cuadre, { orderId: MARKUP, metadata: { [MARKUP]: MARKUP } });
  await signIn({ cuadre, page }, "support", place);
  await act(page, "Add note", MARKUP);
  await shows(card(page, "History")).toContain(MARKUP);
  await page.getByRole("searchbox").fill(MARKUP);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: payment.orderId }).click();
  await shows(card(page, "Metadata")).toContain(MARKUP);
  await shows(page.getByRole("heading", { level: 1 })).toBe(MARKUP);
  expect([await page.locator("main img").count(), page.faults]).toEqual([0, []]);

  await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    "TrustedHTML",
  );
  const reach = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "reached",
      () => "refused",
    );
  expect(await page.evaluate(reach, `${cuadre.settings.pspUrl}/_sim/books`)).toBe("refused");
  await expect.poll(() => page.faults.join()).toContain("connect-src");
  await page.close();
  page.faults.length = 0;
});

test("the keyboard alone reads a chart, finds a payment and refunds it", async ({ cuadre, shop, page }) => {
  const payment = await cuadre.captured({ orderId: "ORD-7" });
  await cuadre.relayAll();
  await cuadre.lambdas.invoke("reconcile", {});
  await cuadre.sql("UPDATE activity SET starts_at = now() - interval '24 hours'");
  await signIn({ cuadre, page }, "support");
  const { keyboard } = page;
  async function tabTo(target) {
    await target.waitFor();
    for (let presses = 0; !(await target.and(focused(page)).count()); presses++) {
      if (presses === 12) throw new Error("Tab does not get there");
      await keyboard.press("Tab");
    }
  }

  await tabTo(page.getByRole("slider", { name: "Volume in EUR" }));
  await keyboard.press("ArrowLeft");
  await expect.poll(() => focused(page).getAttribute("aria-valuetext")).toContain("Captured 1,000.00 EUR");
  await keyboard.type("/ORD-7\n");
  await page.getByText("Results for").waitFor();
  await tabTo(page.getByRole("link", { name: "ORD-7" }));
  await keyboard.press("Enter");
  await tabTo(button(page, "Refund"));

  for (const last of ["Escape", "Tab"]) {
    await keyboard.press("Enter");
    await page.getByLabel("Amount").and(focused(page)).waitFor();
    await keyboard.press("Enter");
    await shows(focused(page)).toBe("Cancel");
    await keyboard.press(last);
    await shows(focused(page)).toMatch(/^Refund/);
    if (last === "Escape") await page.locator("dialog").waitFor({ state: "detached" });
  }
  expect((await shop.payment(payment)).refundedAmount).toBe(0);
  await keyboard.press("Enter");
  await expect.poll(async () => (await shop.payment(payment)).refundedAmount).toBe(100_000);
});

test("a part that fails says so, leaves the others, and can be tried again", async ({ cuadre, page }) => {
  await cuadre.captured();
  cuadre.dieBefore("balances_before");
  await signIn({ cuadre, page }, "viewer");

  await shows(card(page, "Needs attention")).toContain("Nothing.");
  await button(card(page, "Money at the PSP"), "Try again").click();
  await shows(card(page, "Money at the PSP")).toMatch(/stripe\s+1,000\.00 EUR/);
});

test("no page overflows a screen of 375 pixels, splits a figure, or shows a code or an ISO time", async ({
  cuadre,
  page,
}) => {
  const long = "W".repeat(255);
  const { payment, place } = await shortByTen(cuadre, { orderId: long, metadata: { [long]: long } });
  await cuadre.adyenShop.pay({ amount: 999_999_999_999, currency: "VND" });
  await cuadre.upload("nonsense", `stripe/${long}`);
  await cuadre.shop.reportOrder({ orderId: "unpaid", amount: 999_999_999_999, currency: "EUR" }, "paid");
  await cuadre.relayAll();
  await cuadre.reconcile();
  await page.setViewportSize({ width: 375, height: 700 });
  await signIn({ cuadre, page }, "admin", "/nowhere");

  const [file] = (await cuadre.ops.get("/settlement-files")).body.data.slice(-1);
  const sections = [
    "payments",
    "breaks",
    "files",
    "payouts",
    "books",
    "books/unsettled",
    "books/runs",
    "audit",
    "access",
    "access/shop-1",
    "risk",
    "risk/shop-1",
  ];
  const unpaid = (await cuadre.breaks()).find(({ kind }) => kind === "ORDER");
  const details = [
    "/?period=month&currency=VND",
    `/payments/${payment.id}`,
    place,
    `/breaks/${unpaid.id}`,
    `/files/${file.id}`,
  ];
  for (const path of [...details, ...sections.map((section) => `/${section}`)]) {
    const main = await visit(page, path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(375);
    expect(await main.evaluate(splitFigures), path).toEqual([]);
    expect(await main.innerText(), path).not.toMatch(
      /\b[A-Z]+_[A-Z]+|\d\dT\d\d|\b(psp|merchant|fees):\w|undefined|NaN/,
    );
  }
});

function splitFigures(main) {
  const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  const split = [];
  while (texts.nextNode()) {
    for (const { index, 0: figure } of texts.currentNode.data.matchAll(/\d+(,\d{3})+(\.\d+)?/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + figure.length);
      if (range.getClientRects().length > 1) split.push(figure);
    }
  }
  return split;
}

test("support sees on a payment's page with which code and request id the PSP refused it", async ({ cuadre, page }) => {
  const { body: problem } = await cuadre.adyenShop.pay({ source: "tok_sim_unsupported" });
  await signIn({ cuadre, page }, "support", `/payments/${problem.paymentId}`);

  await shows(card(page, "Timeline")).toMatch(/Error 500 · PSP's code 905_1 · PSP's request id P\w{15}/);
});
