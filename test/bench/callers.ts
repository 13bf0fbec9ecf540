// The whole system's load, from a process of its own: each caller pays, and then brings the PSP's webhooks.
import { randomUUID } from "node:crypto";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { medians, rateOf } from "./measure.ts";
import { webhooksOf } from "./stripe.ts";

const { apiUrl, apiKey, webhookSecret } = JSON.parse(process.argv[2]);

function post(path, { headers, body }) {
  return new Promise((resolve, reject) => {
    request(apiUrl + path, { method: "POST", headers }, (response) =>
      response.statusCode < 202 ? resolve(json(response)) : reject(new Error(`${path} got ${response.statusCode}`)),
    )
      .on("error", reject)
      .end(body);
  });
}

let customers = 0;
async function payAndConfirm() {
  const [id, n] = [randomUUID(), customers++];
  const who = { customerId: id, customerEmail: `${id}@example.com`, customerIp: `10.0.${(n >> 8) & 255}.${n & 255}` };
  const payment = await post("/v1/payments", {
    headers: { authorization: `Bearer ${apiKey}`, "idempotency-key": id },
    body: JSON.stringify({ orderId: id, amount: 2_500, currency: "EUR", source: "tok_visa", ...who }),
  });
  for (const webhook of webhooksOf(payment, webhookSecret)) await post("/v1/webhooks/stripe", webhook);
}

const { rate } = await medians(5, { rate: () => rateOf(payAndConfirm, { seconds: 4 }) });
process.on("disconnect", process.exit).send(rate);
