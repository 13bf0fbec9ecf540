import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { startCuadre } from "../../sdk/testing.ts";
import { temporaryFolder } from "../support/cli.ts";

const SHOP = "examples/python-shop/shop.py";

test("the Python shop checks out, authenticates, hears of it and renews, on a throwaway system", {
  timeout: 120_000,
}, async () => {
  vi.stubEnv("DATABASE_URL", inject("serverUrl"));
  const cuadre = await startCuadre().finally(vi.unstubAllEnvs);
  onTestFinished(cuadre.stop);
  expect((await fetch(`${cuadre.apiUrl}/health`)).status).toBe(200);

  for (const { apiKey } of [cuadre.merchants[0], cuadre.merchants[2]]) {
    const env = {
      ...process.env,
      CUADRE_URL: cuadre.apiUrl,
      CUADRE_API_KEY: apiKey,
      SHOP_DATABASE: join(temporaryFolder(), "db"),
    };
    const server = spawn("python3", [SHOP, "serve", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void server.kill());
    const [url] = await once(createInterface(server.stdout), "line");
    const post = (to, fields) => fetch(to, { method: "POST", body: new URLSearchParams(fields) });
    const read = async (page) => (await fetch(page)).text();

    async function subscribe(customer, source) {
      const hidden = [...(await read(url)).matchAll(/name="(\w+)" value="([^"]+)"/g)].map(([, name, value]) => [
        name,
        value,
      ]);
      const submit = () => post(`${url}/checkout`, { ...Object.fromEntries(hidden), customer, source });
      return (await submit().then(submit)).url;
    }
    const bank = await subscribe("ann", "tok_threeDSecure2Required");
    const pages = [(await post(bank, { result: "approve" })).url, await subscribe("bob", "tok_chargeDeclined")];
    await expect
      .poll(async () => (await Promise.all(pages.map(read))).join(), { timeout: 30_000 })
      .toMatch(/CAPTURED.*FAILED/);
    expect((await post(`${url}/webhooks`, {})).status).toBe(401);

    const renew = async (...args) => (await promisify(execFile)("python3", [SHOP, "renew", ...args], { env })).stdout;
    await expect.poll(renew, { timeout: 30_000 }).toBe("ann order_already_has_payment\n");
    for (const month of ["2099-02", "2099-2"]) expect(await renew("--month", month)).toBe("ann CAPTURED\n");
  }

  const { charges } = await (await fetch(`${cuadre.pspUrl}/_sim/books`)).json();
  expect(charges.map(({ amount }) => amount)).toEqual(Array(4).fill(1_200));
  await cuadre.stop();
  await expect(fetch(`${cuadre.apiUrl}/health`)).rejects.toThrow();
});
