export interface ApiAccess {
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  apiUrl: string;
  apiKey: string;
}

interface ApiRequest {
  method: "POST" | "PUT";
  path: string;
  body: object;
  idempotencyKey?: string;
  /** The problem codes that are an answer to the caller. */
  refusals: string[];
}

/** A problem has a `code`, and a resource has none. */
interface Answer {
  id?: string;
  code?: string;
  detail?: string;
  paymentId?: string;
}

/** Throws unless Cuadre accepts the request, or gives one of its `refusals`. The same request is safe to repeat. */
export async function callCuadre({ fetch, apiUrl, apiKey }: ApiAccess, request: ApiRequest): Promise<Answer> {
  const { method, path, body, idempotencyKey, refusals } = request;
  const response = await fetch(`${apiUrl}/v1${path}`, {
    method,
    headers: {
      authorization: `Bearer ${apiKey}`,
      "content-type": "application/json",
      ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
    },
    body: JSON.stringify(body),
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  const text = await response.text();
  const answer: Answer = isJson ? JSON.parse(text) : {};

  if (response.ok || refusals.includes(answer.code ?? "")) return answer;
  throw new Error(`Cuadre answered ${method} ${path} with ${response.status}. ${answer.detail ?? ""}`.trimEnd());
}
