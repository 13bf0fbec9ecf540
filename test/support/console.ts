import { chromium } from "playwright-core";
import { expect } from "vitest";
import { browserPath } from "./browser.ts";
import { test as base } from "./cuadre.ts";

/** In every test, the page must break no policy, throw nothing, and ask only the API and the bucket. */
export const test = base.extend({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      const browser = await chromium.launch({ executablePath: await browserPath() });
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  page: async ({ browser, cuadre: { settings } }, use) => {
    const page = await browser.newPage({ baseURL: settings.apiUrl });
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => {
      const { origin, href } = new URL(request.url());
      const isTransfer = origin === settings.aws.endpoint;
      if ((origin !== settings.apiUrl && !isTransfer) || href.includes(page.key)) faults.push(origin);
    });
    await use(Object.assign(page, { faults }));
    await page.close();
    expect(faults).toEqual([]);
  },
});

export async function signIn({ cuadre, page }, role, place = "/") {
  page.key = (await cuadre.ops.post("/operators", { name: `our-${role}`, role })).body.apiKey;
  await page.goto(`/console#${place}`);
  await page.getByLabel("Operator key").fill(page.key);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation", { name: "Sections" }).waitFor();
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const shows = (locator) => expect.poll(() => locator.innerText());
export const focused = (page) => page.locator(":focus");

export async function act(page, name, text) {
  await button(page, name).click();
  if (text) await page.getByRole("dialog").getByRole("textbox").fill(text);
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Opens a page anew, and waits until all of it has loaded. */
export async function visit(page, path) {
  await page.goto(`/console#${path}`);
  await page.reload();
  await page.getByRole("heading", { level: 1 }).waitFor();
  await expect.poll(() => page.getByRole("progressbar").count()).toBe(0);
  return page.getByRole("main");
}

/** The next such request takes effect, and its answer is lost. */
export function loseAnswer(page, pattern) {
  return page.route(pattern, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}
