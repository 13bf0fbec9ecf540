import * as z from "zod";
import type { NoNews } from "../port.ts";

export type Failure = { kind: "rejected"; pspCode: string | null } | NoNews;

export interface Call<Value> {
  path: string;
  idempotencyKey: string;
  body: object;
  read(answer: unknown): Value;
}

const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const TURNED_AWAY = new Set([401, 403, 429]);
const KEY_IN_USE = "704";

// Adyen's messages can quote the request, so only codes are passed on.
const serviceError = z.object({ errorCode: z.string().max(32), errorType: z.string().optional() });

/** Makes exactly one attempt, and sorts whatever goes wrong by what it proves. */
export async function post<Value>(
  { apiUrl, apiKey }: { apiUrl: string; apiKey: string },
  { path, idempotencyKey, body, read }: Call<Value>,
  deadline: number,
): Promise<Value | Failure> {
  const timeLeftMs = Math.ceil(deadline - Date.now());
  if (timeLeftMs <= 0) return { kind: "not_received", cause: "no time was left to send it" };

  try {
    const response = await fetch(apiUrl.replace(/\/$/, "") + path, {
      method: "POST",
      headers: { "x-api-key": apiKey, "idempotency-key": idempotencyKey, "content-type": "application/json" },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.timeout(timeLeftMs),
    });
    if (response.ok) return read(await response.json());
    return sortRefusal(response, serviceError.safeParse(await response.json().catch(() => null)).data);
  } catch (error) {
    const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? "";
    return NEVER_CONNECTED.has(code)
      ? { kind: "not_received", cause: code }
      : { kind: "unknown", cause: "no readable answer in time" };
  }
}

function sortRefusal({ status, headers }: Response, error?: z.output<typeof serviceError>): Failure {
  const cause = `${status} ${error?.errorCode ?? ""}`.trimEnd();
  if (TURNED_AWAY.has(status)) return { kind: "not_received", cause };

  const isFinal = error && error.errorCode !== KEY_IN_USE && headers.get("transient-error") !== "true";
  return isFinal && (status === 400 || status === 422)
    ? { kind: "rejected", pspCode: error.errorCode }
    : { kind: "unknown", cause };
}
