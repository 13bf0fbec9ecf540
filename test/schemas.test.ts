import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { eventSchema, openApi } from "../functions/contract/openapi.ts";
import { test } from "./support/cuadre.ts";
import { checkAnswer, checkEvent } from "./support/schemas.ts";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));

test("the OpenAPI file and the events' schema are what `npm run schemas` writes", () => {
  expect(read("docs/openapi.json")).toEqual(openApi(read("package.json").version));
  expect(read("docs/events.schema.json")).toEqual(eventSchema());
});

// Every other test's answers and events pass through these two checks.
test("a real answer or event with a field more or less, or another status, does not fit", async ({ cuadre, shop }) => {
  const { status, body } = await shop.pay();
  const [event] = (await shop.get(`/payments/${body.id}/events`)).body.data;
  checkEvent(event);

  for (const answer of [
    { status, body: { ...body, extra: 1 } },
    { status, body: { ...body, currency: undefined } },
    { status: 200, body },
  ]) {
    expect(() => checkAnswer("POST", "/v1/payments", answer)).toThrow();
  }
  expect(() => checkEvent({ ...event, type: "RefundFailed" })).toThrow();
  expect((await cuadre.ops.get("/merchants/shop-1/keys")).status).toBe(200);
});
