import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { act, button, card, focused, loseAnswer, shows, signIn, test, visit } from "../support/console.ts";
import { lineFor, plain, strangers } from "../support/files.ts";

const link = (within, name) => within.getByRole("link", { name, exact: true });

test("264 breaks of one cause are counted, found by reference, and closed in a few steps, once", async ({
  cuadre,
  page,
}) => {
  await cuadre.upload(strangers(264, 380), "adyen/380.csv");
  await cuadre.upload(plain(lineFor(await cuadre.captured(), { amount: "990.00" })));
  await cuadre.reconcile();
  await signIn({ cuadre, page }, "finance", "/breaks");
  await shows(card(page, "265 breaks")).toMatch(
    /Missing in our books\s+37,356.00 EUR\s+264.*adyen\/380.csv.*By batch\s+380/s,
  );

  await link(card(page, "265 breaks"), "380").click();
  await card(page, "264 breaks").waitFor();
  await page.getByLabel("Order", { exact: true }).selectOption("Largest first");
  await shows(page.locator("tbody tr").first()).toContain("273.00 EUR");
  await button(page, "Show more").click();
  const far = page.getByRole("row", { name: /P380-180\b/ }).getByRole("link");
  await far.scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => scrollY);
  await far.click();
  await shows(card(page, "The PSP's files")).toMatch(/4 May 2026.*row 182 of adyen\/380.csv · batch 380 · P380-180/s);
  await shows(card(page, "Details")).toMatch(/would post\s+a gain of 190.00 EUR/);
  await link(page, "Next break").click();
  await shows(card(page, "Details")).toContain("P380-179");
  await page.goBack();
  await page.goBack();
  await far.and(focused(page)).waitFor();
  expect(await page.evaluate(() => scrollY)).toBe(scrolled);

  await page.getByRole("checkbox", { name: "Select P380-180" }).check();
  await button(page, "Resolve").click();
  await page.getByRole("dialog").getByRole("textbox").fill("A test payment");
  await button(page, "Resolve 1 break").click();
  await card(page, "263 breaks").waitFor();

  await button(page, "Write off").click();
  await shows(page.getByRole("dialog")).toMatch(/Breaks\s+263\s+Gains\s+37,166.00 EUR/);
  await page.getByRole("dialog").getByRole("textbox").fill("The old till");
  await loseAnswer(page, "**/break-actions");
  await button(page, "Write off 263 breaks").click();
  await shows(page.getByRole("dialog").getByRole("alert")).toContain("cannot do it twice");
  await button(page, "Write off 263 breaks").click();
  await shows(page.getByRole("status")).toBe("263 breaks written off.");
  expect([await cuadre.balance("write_offs"), await cuadre.count("break_actions")]).toEqual([-3_716_600, 2]);
  expect(await focused(page).count()).toBe(1);

  await page.getByRole("searchbox").fill("P380-180");
  await page.keyboard.press("Enter");
  await shows(card(page, "Breaks with this reference")).toMatch(/Charge\s+Accepted\s+P380-180/);
});

test("lines that match nothing are offered their better cures, which end them with nothing written off", async ({
  cuadre,
  page,
}) => {
  await cuadre.upload(strangers(6), "adyen/old.csv");
  await cuadre.upload(strangers(5, 8).replaceAll("2026-05-04", "2026-06-04"), "adyen/wrong.csv");
  await cuadre.reconcile();
  await signIn({ cuadre, page }, "admin", "/breaks");

  await button(card(page, "Likely causes in adyen/old.csv"), "Set the first day").click();
  await page.getByLabel("first day on adyen").fill("2026-06-01");
  await button(page.getByRole("dialog"), "Set the first day").click();
  await page.getByText("Reconciling…").waitFor();
  await cuadre.lambdas.invoke("reconcile", {});
  await card(page, "5 breaks").waitFor();
  await act(page, "Withdraw the file", "Not this account's");
  await cuadre.lambdas.invoke("ingest", {});

  expect([await cuadre.reconcile(), await cuadre.balances()]).toEqual([
    [],
    { "bank EUR": 7_500, "other_system:adyen EUR": -7_500 },
  ]);
});

test("a note that is sent again is kept once, and a dialog keeps its text when a colleague resolves the break", async ({
  cuadre,
  page,
}) => {
  await cuadre.upload(strangers(1));
  const [{ id }] = await cuadre.reconcile();
  await signIn({ cuadre, page }, "finance", `/breaks/${id}`);
  const dialog = page.getByRole("dialog");

  await loseAnswer(page, "**/notes");
  await button(page, "Add note").click();
  await dialog.getByRole("textbox").fill("Asked the PSP");
  await button(dialog, "Add note").click();
  await shows(dialog.getByRole("alert")).toContain("did not answer");
  await button(dialog, "Add note").click();
  await dialog.waitFor({ state: "detached" });
  expect(await cuadre.count("audit_log WHERE action = 'noted'")).toBe(1);

  await button(page, "Write off").click();
  await dialog.getByRole("textbox").fill("A long explanation");
  await (await cuadre.operator("ana", "finance")).post(`/breaks/${id}/resolve`, { reason: "Known" });
  await button(dialog, "Write off").click();
  await shows(dialog.getByRole("alert")).toBe("ana has resolved it already: “Known”");
  expect([await dialog.getByRole("textbox").inputValue(), await cuadre.balance("write_offs")]).toEqual([
    "A long explanation",
    0,
  ]);
});

test("the pages say that no file was loaded, or that one is a repeat, is empty or replaces lines, and an upload can be cancelled", async ({
  cuadre,
  page,
}) => {
  await page.clock.install();
  await signIn({ cuadre, page }, "finance");
  await shows(card(page, "Unresolved breaks by age")).toContain("No settlement file is loaded");
  await link(page, "Files").click();
  async function send(content) {
    await page.getByLabel("Account").selectOption("adyen");
    await page
      .locator("[type=file]")
      .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from(content) });
    await button(page, "Upload").click();
  }

  await page.route(`${cuadre.settings.aws.endpoint}/**`, () => {}, { times: 1 });
  await send(strangers(2));
  await button(page, "Cancel the upload").waitFor();
  await expect
    .poll(() => page.clock.fastForward(16_000).then(() => card(page, "Upload a file").innerText()))
    .toContain("The bucket is not answering");
  await button(page, "Cancel the upload").click();
  await shows(page.getByRole("alert")).toContain("was cancelled");

  for (const [content, effect] of [
    [strangers(2), "Loaded 3 rows."],
    [strangers(2), "It only repeats rows that are loaded already"],
    [plain(), "It has no rows"],
    [strangers(1), "It replaces 3 lines of earlier files"],
  ]) {
    await send(content);
    await page.getByRole("progressbar", { name: "Waiting for the loader" }).waitFor();
    await cuadre.drain("settlement-files");
    await page.clock.fastForward(2_000);
    await shows(card(page, "Upload a file")).toContain(effect);
  }
  await shows(await visit(page, "/")).toContain("The latest files wait for the next run");
});

test("a payout is found by its name, and leads to its file and its breaks", async ({ cuadre, page }) => {
  await cuadre.upload(strangers(2), "adyen/seven.csv");
  await cuadre.upload(strangers(1, 8).replaceAll("2026-05-04", "2026-04-01"), "adyen/eight.csv");
  await cuadre.reconcile();
  await signIn({ cuadre, page }, "viewer", "/payouts");
  await shows(page.locator("tbody")).toMatch(/^4 May 2026\s+TX7XT.*1 Apr 2026\s+TX8XT/s);

  await page.getByLabel("Payout or batch").fill("tx7");
  await page.keyboard.press("Enter");
  await link(page, "TX8XT").waitFor({ state: "detached" });
  await link(page, "TX7XT").click();
  await shows(card(page, "Batch 7 · EUR")).toContain("paid out on 4 May 2026");
  await link(page, "adyen/seven.csv").click();
  await link(card(page, "Details"), "2 breaks").click();
  await shows(page.locator("tbody")).toMatch(/^(?!.*P8).*P7-/s);
});

test("the books show balances, what is not settled and the runs, and the journal can be saved", async ({
  cuadre,
  page,
}) => {
  await cuadre.captured({ orderId: "ORD-5" });
  await cuadre.sql("SELECT post_transfer('test:' || n, 'a', 'b', 1, 'USD') FROM generate_series(1, 2000) n");
  await cuadre.reconcile();
  await signIn({ cuadre, page }, "viewer", "/books");
  await shows(page.locator("tbody")).toMatch(
    /Sales of shop-1\s+EUR\s+—\s+1,000.00 EUR\s+Held by stripe\s+EUR\s+1,000.00 EUR/,
  );

  await page.getByLabel("First day").fill("2020-01-01");
  await page.getByLabel("Last day").fill("2099-01-01");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect((await text(await download.createReadStream())).trim().split("\n")).toHaveLength(2_002);
  await shows(card(page, "Journal")).toContain("The period has not ended");

  await link(page, "Not yet settled").click();
  await shows(page.locator("tbody")).toMatch(/^ORD-5\s+Charge\s+1,000.00 EUR/);
  await link(page, "Runs").click();
  await shows(page.locator("tbody")).toMatch(/On request\s+Completed/);
});

test("an admin adds and removes an operator, adds a merchant and revokes its key, and the audit trail has it", async ({
  cuadre,
  page,
}) => {
  await signIn({ cuadre, page }, "admin", "/access");
  const works = async (path, key) =>
    (await fetch(cuadre.settings.apiUrl + path, { headers: { authorization: `Bearer ${key}` } })).ok;
  const newKey = () => card(page, "New key").and(focused(page)).locator("code").innerText();

  await act(page, "Add an operator", "kim");
  const kims = await newKey();
  expect(await works("/v1/ops/me", kims)).toBe(true);
  await button(page.getByRole("row", { name: /^kim/ }), "Remove").click();
  await button(page.getByRole("dialog"), "Remove").click();
  await card(page, "Operators").and(focused(page)).waitFor();
  expect(await works("/v1/ops/me", kims)).toBe(false);

  await act(page, "Add a merchant", "kiosk");
  const kiosks = await newKey();
  expect(await works("/v1/payments", kiosks)).toBe(true);
  await link(page, "kiosk").click();
  await act(page, "Revoke");
  expect(await works("/v1/payments", kiosks)).toBe(false);

  await link(page, "Audit").click();
  await shows(page.locator("tbody")).toMatch(
    /^Key revoked by our-admin\s+kiosk.*Operator removed by our-admin\s+kim · viewer/s,
  );
});
