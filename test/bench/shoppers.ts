// The flash sale's load, from a process of its own. Requests leave on time, whether or not earlier ones have an answer.
import { randomUUID } from "node:crypto";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { apiUrl, startsAt, shops } = JSON.parse(process.argv[2]);

function pay(apiKey) {
  const headers = { authorization: `Bearer ${apiKey}`, "idempotency-key": randomUUID() };
  return new Promise((resolve, reject) => {
    request(`${apiUrl}/v1/payments`, { method: "POST", headers }, async (response) =>
      resolve({ status: response.statusCode, paymentId: (await json(response)).id }),
    )
      .on("error", reject)
      .end(JSON.stringify({ orderId: randomUUID(), amount: 2_500, currency: "EUR", source: "tok_visa" }));
  });
}

async function shop({ id, apiKey, rates }) {
  const answers = [];
  for (const [second, rate] of rates.entries()) {
    for (let turn = 0; turn < rate; turn++) {
      const dueAt = startsAt + 1000 * (second + turn / rate);
      if (dueAt > Date.now()) await sleep(dueAt - Date.now());
      answers.push(pay(apiKey).then((answer) => ({ ...answer, shop: id, second, ms: Date.now() - dueAt })));
    }
  }
  return Promise.all(answers);
}

process.on("disconnect", process.exit).send((await Promise.all(shops.map(shop))).flat());
