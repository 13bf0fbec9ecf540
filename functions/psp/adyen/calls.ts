import * as z from "zod";
import type { PspCall } from "../../contract/console.ts";
import type { Explained, NoResult } from "../port.ts";

export type Failure = Explained & ({ kind: "rejected"; pspCode: string | null } | NoResult);

export interface Call<Value> {
  name: PspCall;
  method?: "DELETE";
  path: string;
  idempotencyKey: string;
  body?: object;
  read(answer: unknown): Value;
}

const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const TURNED_AWAY = new Set([401, 403, 404, 429]);
// The store of idempotency keys is down, or the key is in use.
const KEY_TROUBLE = new Set(["703", "704"]);
// The request cannot work as it stands. Adyen answers some of these, such as a card brand that is off, with a 500.
const FAULTS_OF_THE_REQUEST = new Set(["validation", "configuration"]);

// Adyen's messages can quote the request, so only codes are passed on.
const serviceError = z.object({
  errorCode: z.string().max(32),
  errorType: z.string().default(""),
  pspReference: z.string().nullish(),
});

/** Makes exactly one attempt, and sorts whatever goes wrong by what it proves. */
export async function post<Value>(
  { apiUrl, apiKey }: { apiUrl: string; apiKey: string },
  { name, method, path, idempotencyKey, body, read }: Call<Value>,
  deadline: number,
): Promise<Value | Failure> {
  const timeLeftMs = Math.ceil(deadline - Date.now());
  if (timeLeftMs <= 0) return { kind: "not_received", cause: "no time was left to send it" };

  try {
    const response = await fetch(apiUrl.replace(/\/$/, "") + path, {
      method: method ?? "POST",
      headers: { "x-api-key": apiKey, "idempotency-key": idempotencyKey, "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.timeout(timeLeftMs),
    });
    if (response.ok) return read(response.status === 204 ? null : await response.json());
    const said = serviceError.safeParse(await response.json().catch(() => null)).data;
    const requestId = said?.pspReference ?? response.headers.get("pspreference");
    const error = { call: name, httpStatus: response.status, code: said?.errorCode ?? null, requestId };
    return { ...sortRefusal(response, said), error };
  } catch (error) {
    const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? "";
    return NEVER_CONNECTED.has(code)
      ? { kind: "not_received", cause: code }
      : { kind: "unknown", cause: "no readable answer in time" };
  }
}

function sortRefusal({ status, headers }: Response, error?: z.output<typeof serviceError>): Failure {
  const cause = `${status} ${error?.errorCode ?? ""}`.trimEnd();
  const isFinal = error && !KEY_TROUBLE.has(error.errorCode) && headers.get("transient-error") !== "true";
  const isRefused =
    [400, 422].includes(status) || ([403, 500].includes(status) && FAULTS_OF_THE_REQUEST.has(error?.errorType ?? ""));

  if (isFinal && isRefused) return { kind: "rejected", pspCode: error.errorCode };
  return { kind: TURNED_AWAY.has(status) ? "not_received" : "unknown", cause };
}
