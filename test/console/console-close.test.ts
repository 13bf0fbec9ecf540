import { expect } from "vitest";
import { IBAN, MAY, statement, stripePayouts } from "../support/banks.ts";
import { act, button, card, shows, signIn, test, visit } from "../support/console.ts";
import { strangers } from "../support/files.ts";

test("an admin links a bank, uploads its statement, matches by hand, and closes the month", async ({
  cuadre,
  page,
}) => {
  await signIn({ cuadre, page }, "admin", "/access");
  await button(page, "Add a bank account").click();
  await page.getByLabel("Name, in lower case").fill("main");
  await page.getByLabel("IBAN").fill(IBAN);
  await page.getByRole("checkbox", { name: "stripe" }).check();
  await button(page.getByRole("dialog"), "Add a bank account").click();
  await shows(card(page, "Bank accounts")).toMatch(/main\s+DE02\d+\s+stripe/);
  await cuadre.upload(stripePayouts(["po_a", 100, "2026-05-04"]));

  await visit(page, "/files");
  await page.getByLabel("Account").selectOption("Bank: main");
  const buffer = Buffer.from(statement(MAY, 0, ["2026-05-05", 100, "SHOP PAYMENTS"]));
  await page.locator("input[type=file]").setInputFiles({ name: "may.xml", mimeType: "text/xml", buffer });
  await button(page, "Upload").click();
  await page.getByText("Waiting for the loader").first().waitFor();
  await cuadre.drain("settlement-files");
  await shows(card(page, "Upload a file")).toContain("Loaded a statement with 1 entry.");

  await cuadre.openBreaks();
  await visit(page, "/close?month=2026-05");
  await shows(card(page, "Checklist")).toMatch(/1 break of this month.*In the way.*1 payout in transit/s);
  await page.getByRole("link", { name: /^1 break of/ }).click();
  await page.locator("tbody").getByRole("link", { name: "Payout not received" }).click();
  await card(page, "The PSP's payout").getByRole("link").click();
  await act(page, "Match", "We changed the descriptor");
  await shows(card(page, "What the bank shows")).toMatch(/Credit of 5 May 2026.*Matched by hand.*100.00 EUR/s);

  await visit(page, "/close?month=2026-05");
  await act(page, "Close May 2026");
  await cuadre.lambdas.invoke("reconcile", {});
  await shows(card(page, "May 2026 is closed")).toMatch(/our-admin.*[\da-f]{64}/s);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "report.html").click()]);
  expect(download.suggestedFilename()).toBe("report.html");

  await act(page, "Reopen", "A fee was missing");
  await shows(page.locator("tbody")).toMatch(/Reopened\s+by our-admin: A fee was missing/);
});

test("a second operator sees a large write-off on the overview, and approves it", async ({ cuadre, page }) => {
  await cuadre.ops.put("/books", { writeOffThresholds: { EUR: 1_500 } });
  await cuadre.upload(strangers(2));
  await cuadre.openBreaks();
  await cuadre.ops.post("/break-actions", { action: "write-off", filter: {}, reason: "The old till" });

  await signIn({ cuadre, page }, "finance");
  await card(page, "Needs attention").getByRole("link", { name: "Review" }).click();
  await button(page, "Approve").click();
  await shows(page.getByRole("dialog")).toMatch(/Breaks\s+2\s+Gains\s+21.00 EUR\s+Reason\s+The old till/);
  await button(page.getByRole("dialog"), "Approve").click();

  await expect.poll(() => cuadre.balance("write_offs")).toBe(-2_100);
});
