import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../infra/local/http.ts";

/** A merchant's endpoint. Set `answer` to change how it behaves. */
export async function startReceiver(answer = (response) => response.writeHead(204).end()) {
  const receiver = { calls: [], answer, events: () => receiver.calls.map(({ body }) => JSON.parse(body)) };
  const server = await listen(0, async (request, response) => {
    receiver.calls.push({ url: request.url, headers: request.headers, body: await text(request) });
    receiver.answer(response);
  });
  onTestFinished(server.close);
  return Object.assign(receiver, { url: `${server.url}/hook` });
}

export const answering = (status, headers) => (response) => response.writeHead(status, headers).end();

export async function subscribe(shop, answer, settings) {
  const receiver = await startReceiver(answer);
  const { body: endpoint } = await shop.post("/webhook-endpoints", { url: receiver.url, ...settings });
  const path = `/webhook-endpoints/${endpoint.id}`;
  const attempts = async () => (await shop.get(`${path}/deliveries?limit=100`)).body.data;
  return Object.assign(receiver, { id: endpoint.id, secret: endpoint.secret, path, attempts });
}
