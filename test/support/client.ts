import { randomUUID } from "node:crypto";
import { checkAnswer } from "./schemas.ts";

export function client(baseUrl, apiKey, isChecked = true) {
  async function request(method, path, body, headers = {}) {
    const response = await fetch(baseUrl + path, {
      method,
      headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json", ...headers },
      body: typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type").includes("json");
    const answer = {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
    if (isJson && isChecked) checkAnswer(method, new URL(baseUrl + path).pathname, answer);
    return answer;
  }

  const get = (path) => request("GET", path);
  const post = (path, body, key = randomUUID()) => request("POST", path, body, { "idempotency-key": key });
  return {
    request,
    get,
    post,
    patch: (path, body) => request("PATCH", path, body),
    delete: (path) => request("DELETE", path),
    put: (path, body) => request("PUT", path, body),
    reportOrder: ({ orderId, amount, currency }, status, changes) =>
      request("PUT", `/orders/${encodeURIComponent(orderId)}`, {
        status,
        amount,
        currency,
        updatedAt: new Date(),
        ...changes,
      }),
    pay: (changes, key) => post("/payments", order(changes), key),
    capture: (payment, body = {}, key = undefined) => post(`/payments/${payment.id}/capture`, body, key),
    cancel: (payment, key) => post(`/payments/${payment.id}/cancel`, {}, key),
    refund: (payment, body = {}, key = undefined) => post(`/payments/${payment.id}/refunds`, body, key),
    payment: async ({ id }) => (await get(`/payments/${id}`)).body,
    refundState: async ({ refundId }) => (await get(`/refunds/${refundId}`)).body,
    eventTypes: async ({ id }) => (await get(`/payments/${id}/events`)).body.data.map(({ type }) => type),
  };
}

export function order(changes = {}) {
  return { orderId: "ORD-1", amount: 100_000, currency: "EUR", source: "tok_visa", ...changes };
}
