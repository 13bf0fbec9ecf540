import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { act, button, card, shows, signIn, test } from "../support/console.ts";
import { lineFor, plain } from "../support/files.ts";

const fee = (amount) => plain(`,FEE,${amount},EUR,2026-05-04T10:00:00Z,,`, "po_1,PAYOUT,9,EUR,2026-05-05T10:00:00Z,,");

test("finance downloads a wrong file, replaces it, sees its payout, withdraws that too, and checks the books", async ({
  cuadre,
  page,
}) => {
  await cuadre.upload(fee(50), "stripe/wrong.csv");
  await signIn({ cuadre, page }, "finance", "/files");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect([download.suggestedFilename(), await text(await download.createReadStream())]).toEqual(["wrong.csv", fee(50)]);

  await button(page, "Replace").click();
  await page
    .locator(":focus[type=file]")
    .setInputFiles({ name: "right.csv", mimeType: "text/csv", buffer: Buffer.from(fee(5)) });
  await button(page, "Upload").click();
  await page.getByText("Waiting for the loader").waitFor();
  await cuadre.drain("settlement-files");
  await shows(page.getByRole("row", { name: /^stripe\/wrong/ })).toContain(
    "Withdrawn by our-finance: Replaced by stripe/right.csv",
  );
  expect(await cuadre.balance("fees:stripe")).toBe(500);

  await page.getByRole("link", { name: "Payouts" }).click();
  await shows(page.getByRole("table")).toMatch(/5 May 2026\s+po_1\s+stripe\s+Paid\s+Not followed\s+9.00 EUR/);
  await page.getByRole("link", { name: "Files" }).click();
  await act(page, "Withdraw", "Not ours");
  await page.getByText("Withdrawing").waitFor();
  await cuadre.lambdas.invoke("ingest", {});
  await page.getByText("Withdrawing").waitFor({ state: "detached" });
  expect(await cuadre.balances()).toEqual({});

  await page.getByRole("link", { name: "Books" }).click();
  await act(page, "Check the books");
  await cuadre.lambdas.invoke("reconcile", {});
  await page.getByText("The books hold").waitFor();
});

test("the write-off dialog shows its sum, is refused once that has changed, and a write-off can be reopened", async ({
  cuadre,
  page,
}) => {
  const payment = await cuadre.captured();
  const file = await cuadre.upload(plain(lineFor(payment, { amount: "999.00" })));
  const [short] = await cuadre.openBreaks();
  await signIn({ cuadre, page }, "finance", `/breaks/${short.id}`);
  const dialog = page.getByRole("dialog");
  await button(page, "Write off").click();
  await shows(dialog).toContain("a loss of 1.00 EUR");

  await cuadre.replace(file, plain(lineFor(payment, { amount: "100.00" })));
  await cuadre.reconcile();
  await dialog.getByRole("textbox").fill("Small");
  await button(dialog, "Write off").click();
  await shows(dialog.getByRole("alert")).toContain("has changed");
  expect(await cuadre.balance("write_offs")).toBe(0);

  await page.reload();
  await act(page, "Write off", "Large after all");
  expect(await cuadre.balance("write_offs")).toBe(90_000);
  await act(page, "Reopen", "Ask the PSP first");
  await shows(card(page, "History")).toContain("Reopened by our-finance");
  expect(await cuadre.balance("write_offs")).toBe(0);
});
