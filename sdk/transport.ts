import type { ProblemCode } from "../functions/contract/errors.ts";
import type { DeclineCode, PaymentStatus } from "../functions/contract/resources.ts";

export interface ClientOptions {
  /** The API's address, without /v1. */
  url: string;
  apiKey: string;
  /** For one call, the first try included. 5 by default. */
  tries?: number;
  /** For each try. 20,000 by default, which is longer than the API ever takes. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

export interface Problem {
  status: number;
  /** Absent if something in front of Cuadre answered. */
  code?: ProblemCode;
  detail?: string;
  field?: string;
  paymentId?: string;
  [member: string]: unknown;
}

/** What a problem of each code has besides. */
interface Members {
  invalid_request: { field: string };
  payment_declined: { declineCode: DeclineCode; pspDeclineCode: string | null; paymentMethodId?: string };
  order_already_has_payment: { paymentId: string; orderHeldUntil?: string };
  refund_exceeds_remaining: { remainingAmount: number };
  payment_in_wrong_state: { paymentStatus: PaymentStatus };
  capture_exceeds_hold: { paymentStatus: PaymentStatus };
}

/** Cuadre has answered, and the same request would get the same answer. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: ProblemCode | undefined;

  constructor(readonly problem: Problem) {
    super(`${problem.status} ${problem.code ?? ""}: ${problem.detail ?? "The request was refused."}`);
    this.code = problem.code;
  }
}

/** Narrows an error to the refusal of one code, with that code's members. */
export function isRefusal<Code extends ProblemCode>(
  error: unknown,
  code: Code,
): error is Refusal & { code: Code; problem: Code extends keyof Members ? Members[Code] : unknown } {
  return error instanceof Refusal && error.code === code;
}

/** No try got an answer that settles it, so it may have taken effect. Repeat it later, under the same key. */
export class NoAnswer extends Error {
  override readonly name = "NoAnswer";
}

export interface Call {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  body?: object;
  idempotencyKey?: string;
}

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 10_000;

/** Every try is the same request, byte for byte. */
export async function send<Answer>(
  options: ClientOptions,
  { method, path, body, idempotencyKey }: Call,
): Promise<Answer> {
  const { url, apiKey, tries = 5, timeoutMs = 20_000, fetch = globalThis.fetch } = options;
  if (method === "POST" && !/^[!-~]([ -~]{0,253}[!-~])?$/.test(idempotencyKey ?? "")) {
    throw new TypeError("idempotencyKey must be 1 to 255 printable ASCII characters that you keep with the order.");
  }
  const address = new URL(`${url.replace(/\/$/, "")}/v1${path}`);
  const headers = {
    authorization: `Bearer ${apiKey.trim()}`,
    "content-type": "application/json",
    ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
  };
  const request = { method, headers, body: body && JSON.stringify(body), redirect: "manual" } as const;

  for (let tried = 1; ; tried++) {
    let [cause, askedWaitMs]: [unknown, number] = [undefined, 0];
    try {
      const response = await fetch(address, { ...request, signal: AbortSignal.timeout(timeoutMs) });
      if (response.ok) return (await response.json()) as Answer;
      askedWaitMs = 1000 * Number(response.headers.get("retry-after")) || 0;
      cause = new Refusal({ ...((await response.json().catch(() => ({}))) as object), status: response.status });
    } catch (error) {
      cause = error;
    }

    // A key that has expired since says nothing of the tries before.
    const isLockedOut = tried > 1 && cause instanceof Refusal && [401, 403].includes(cause.problem.status);
    if (cause instanceof Refusal && !isLockedOut && !mayPass(cause.problem)) throw cause;
    if (isLockedOut || tried >= tries)
      throw new NoAnswer(`${method} ${address.pathname} got no answer in ${tried} tries.`, { cause });
    const waitMs = Math.min(LONGEST_WAIT_MS, askedWaitMs + Math.random() * FIRST_WAIT_MS * 2 ** tried);
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}

/** A 409 that cannot be read may be the one that passes. */
function mayPass({ status, code }: Problem): boolean {
  return (
    status >= 500 ||
    status === 408 ||
    status === 429 ||
    (status === 409 && (code ?? "request_in_progress") === "request_in_progress")
  );
}
