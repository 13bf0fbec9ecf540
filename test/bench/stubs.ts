// A PSP and a bus in a process of their own. They do next to nothing, so that their cost does not flatter a ratio.
import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen, sendJson } from "../../infra/local/http.ts";
import { chargeOf } from "./stripe.ts";

const BUS_LATENCY_MS = 30;
const REFUND_LATENCY_MS = 500;

const publishDelaysMs = [];

async function answer({ url, headers }, body) {
  if (url === "/v1/payment_intents") {
    const [form, id] = [new URLSearchParams(body), `pi_${randomBytes(12).toString("hex")}`];
    const charge = form.has("expand[0]") ? chargeOf(id) : chargeOf(id).id;
    const money = { amount_received: Number(form.get("amount")), currency: form.get("currency") };
    return { id, latest_charge: charge, status: "succeeded", ...money };
  }
  if (url === "/v1/refunds") {
    const amount = Number(new URLSearchParams(body).get("amount"));
    await sleep(REFUND_LATENCY_MS);
    return { id: `re_${randomBytes(12).toString("hex")}`, status: "succeeded", amount, currency: "eur" };
  }
  if (url === "/delays") return publishDelaysMs.splice(0);
  if (headers["x-amz-target"] !== "AWSEvents.PutEvents") return {};

  const { Entries } = JSON.parse(body);
  await sleep(BUS_LATENCY_MS);
  publishDelaysMs.push(
    ...Entries.map(({ Detail }) => Date.now() - Date.parse(/"occurredAt" ?: ?"(.*?)"/.exec(Detail)[1])),
  );
  return { Entries: Entries.map(() => ({ EventId: "1" })) };
}

const server = await listen(0, async (request, response) =>
  sendJson(response, 200, await answer(request, await text(request))),
);
process.on("disconnect", process.exit).send(server.url);
