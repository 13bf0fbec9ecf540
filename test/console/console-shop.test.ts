import { expect } from "vitest";
import { act, button, card, shows, signIn, test, visit } from "../support/console.ts";
import { answering, subscribe } from "../support/receiver.ts";

test("support finds the dispute that is due, with its reason and its page at the PSP", async ({ cuadre, page }) => {
  const payment = await cuadre.captured({ orderId: "ORD-7", customerId: "ann", save: true });
  await cuadre.hearOf(payment, "dispute", { secondsToRespond: 2.5 * 86_400 });
  await signIn({ cuadre, page }, "support");

  await page.getByRole("link", { name: "See the queue" }).click();
  await shows(page.locator("tbody")).toMatch(/ORD-7.*Withheld.*did not make the payment.*2 days left/s);
  expect(await page.getByRole("link", { name: /^du_/ }).getAttribute("href")).toMatch(
    /stripe.com\/test\/disputes\/du_/,
  );
  await page.getByRole("link", { name: "ORD-7" }).click();
  await shows(card(page, "Details")).toMatch(/ann.*Visa ending in 4242, expires 12\/2034, saved/s);
});

test("support sees each attempt at a failing endpoint, and sends the event again", async ({ cuadre, page, shop }) => {
  const endpoint = await subscribe(shop, answering(503));
  const { id } = await cuadre.captured();
  await cuadre.callEndpoints();
  await cuadre.callEndpoints("3 days");
  await signIn({ cuadre, page }, "support");

  await page.getByRole("link", { name: "See its attempts" }).click();
  await shows(card(page, "Attempts")).toMatch(/(Payment captured.*Refused\s+Given up\s+503.*){2}/s);
  endpoint.answer = answering(200);
  await button(card(page, "Attempts"), "Send again").first().click();
  await button(page.getByRole("dialog"), "Send again").click();
  await page.getByText("It will be sent again.").waitFor();
  await cuadre.callEndpoints();

  await visit(page, `/payments/${id}`);
  await shows(card(page, "Webhooks to the merchant")).toMatch(/Delivered\s+200.*A later attempt delivered it/s);
  await shows(await visit(page, "/audit")).toContain("Webhooks sent again by our-support");
});

test("an admin gives a merchant a second account, and pauses the first", async ({ cuadre, page, shop }) => {
  await signIn({ cuadre, page }, "admin", "/access/shop-1");
  await button(page, "Change").click();
  await page.getByLabel("Or else").selectOption("adyen");
  await button(page.getByRole("dialog"), "Change").click();
  await shows(page.getByRole("main")).toContain("Charges through stripe, or else adyen");

  await visit(page, "/access");
  await button(card(page, "PSP accounts").getByRole("row", { name: /^stripe/ }), "Pause").click();
  await button(page.getByRole("dialog"), "Pause").click();
  await shows(card(page, "PSP accounts")).toContain("Paused");
  expect((await shop.get("/psp-accounts")).body.data.map(({ name }) => name)).toEqual(["adyen", "stripe"]);

  await act(page, "Resume");
  expect((await shop.get("/psp-accounts")).body.data[0].name).toBe("stripe");
});
