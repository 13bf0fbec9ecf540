import { expect } from "vitest";
import { act, button, card, shows, signIn, test, visit } from "../support/console.ts";
import { decide, gist, REVIEW_ALL, setRules, shopWith } from "../support/risk.ts";

test("support works the review queue, and is told when a colleague has decided first", async ({ cuadre, page }) => {
  await cuadre.captured({ orderId: "EARLIER", customerId: "ann" });
  const { buy } = await shopWith(cuadre, "stripe", REVIEW_ALL);
  await buy({ orderId: "FIRST", customerId: "ann", source: "tok_br" });
  const { body: second } = await buy({ orderId: "SECOND", source: "tok_mastercard" });
  await signIn({ cuadre, page }, "support");

  await page.getByRole("link", { name: "Open the queue" }).click();
  await shows(page.locator("tbody")).toMatch(/FIRST.*Card's country: BR.*1 captured.*Released in 3 days.*SECOND/s);
  await page.getByRole("link", { name: "FIRST" }).click();
  await shows(card(page, "Other payments of this customer or card")).toContain("EARLIER");
  await act(page, "Approve", "Known customer");
  await shows(card(page, "Timeline")).toMatch(
    /Rule “all”: review.*Approved by our-support.*Known customer.*Payment captured/s,
  );

  await visit(page, `/payments/${second.id}`);
  await button(page, "Approve").click();
  await page.getByLabel("Reason").fill("Looks fine");
  await decide(cuadre.ops, second, "reject");
  await button(page.getByRole("dialog"), "Approve").click();
  await shows(page.getByRole("dialog")).toContain("no longer awaits a review");
  await shows(await visit(page, "/risk/shop-1")).toMatch(/2 hits\s+1 approved, 1 rejected/);

  await buy({ source: "ctoken_sim_bankDebit" });
  await visit(page, "/risk");
  await shows(await visit(page, "/risk/shop-1")).toMatch(/cannot be held for a review\s+1 hit/);
});

test("an admin writes a rule in the form, sees its cost, saves it, and brings an older version back", async ({
  cuadre,
  page,
  shop,
}) => {
  await cuadre.hearOf(await cuadre.captured({ amount: 600_000 }), "dispute");
  await cuadre.captured({ amount: 100 });
  await setRules(cuadre, [], "shop-1", { cardTesting: { ip: 20 } });
  await signIn({ cuadre, page }, "admin", "/risk");
  await page.getByLabel("Rules of").selectOption("shop-1");
  const dialog = page.getByRole("dialog");
  const condition = (name) => dialog.getByRole("group", { name, exact: true });

  await button(page, "Add a rule").click();
  await dialog.getByLabel("Name").fill("Large");
  await condition("Amount").getByLabel("Value").fill("5000.00");
  await condition("Currency").getByLabel("Values").fill("eur");
  await button(dialog, "Add a condition").click();
  await condition("E-mail").getByLabel("Values").fill("example.com");
  await dialog.getByLabel("Then").selectOption("block");
  await button(dialog, "See what it would do").click();
  await shows(dialog).toContain("E-mail must be a whole e-mail address.");

  await button(condition("E-mail"), "Remove").click();
  await button(dialog, "See what it would do").click();
  await shows(dialog).toContain("1 of 2 payments, for 6,000.00 EUR. Of those, captured: 1; later disputed: 1.");
  await button(dialog, "Save the rule").click();
  await shows(card(page, "Rules")).toMatch(/Large.*Amount is at least 5,000.00 EUR.*Currency is one of EUR.*Block/s);
  expect(gist(await shop.pay({ amount: 500_000 }))).toBe("402 blocked");

  await button(card(page, "Rules"), "Change").click();
  await dialog.getByLabel("Shadow").check();
  for (const step of ["See what it would do", "Save the rule"]) await button(dialog, step).click();
  await shows(card(page, "Rules")).toMatch(/5,000.00 EUR.*Shadow: not applied.*1 hit/s);
  await page.getByRole("link", { name: "1 hit" }).click();
  await shows(page.locator("tbody")).toMatch(/ORD-1.*Blocked/s);

  await page.goBack();
  await button(card(page, "Versions").getByRole("row", { name: /^1,/ }), "Bring back").click();
  await button(dialog, "Bring back").click();
  await shows(page.getByRole("main")).toMatch(/No rules.*20 in 30 minutes/s);
});
