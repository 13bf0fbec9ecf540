import Stripe from "stripe";
import type { PspCall } from "../../contract/console.ts";
import { beforeDeadline } from "../../platform/time.ts";
import type { ChargeOutcome, Explained, MethodOutcome, NoResult, PaidWith } from "../port.ts";
import { methodDetails } from "./methods.ts";
import { declineCodeOf } from "./objects.ts";

export type Failure = Explained &
  /** What Stripe decided for this key, now or on an earlier call. */
  (
    | { kind: "declined"; pspCode: string | null; intentId: string | null; paidWith?: PaidWith }
    | { kind: "rejected"; pspCode: string | null }
    | { kind: "not_received"; cause: string }
    | { kind: "unknown"; cause: string; isHealthy?: boolean }
  );

export type Answer<Value> = { kind: "answered"; value: Value } | Failure;

const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const TURNED_AWAY = new Set([401, 403, 429]);
const REFUSALS = new Set(["invalid_request_error", "card_error"]);

/** Runs one SDK call, and sorts whatever goes wrong by what it proves. */
export async function call<Value>(
  name: PspCall,
  apiKey: string,
  deadline: number,
  send: (options: Stripe.RequestOptions) => Promise<Value>,
): Promise<Answer<Value>> {
  let attempts = 0;

  // The SDK repeats a request whose connection was reset, whatever its settings. It authenticates each one anew.
  const authenticator: Stripe.RequestOptions["authenticator"] = async (request) => {
    // Too late, so it is held back for good. To throw here would be an unhandled rejection inside the SDK.
    if (Date.now() >= deadline) await new Promise(() => {});
    attempts += 1;
    request.headers.Authorization = `Bearer ${apiKey}`;
  };

  try {
    const timeout = Math.max(1, Math.ceil(deadline - Date.now()));
    return { kind: "answered", value: await beforeDeadline(deadline, send({ authenticator, timeout })) };
  } catch (error) {
    return { ...sortFailure(error, attempts), ...explain(name, error) };
  }
}

/** Of a call that puts a payment method to the test. */
export function outcomeOfAttempt<Outcome>(answer: Answer<Outcome>): Outcome | (ChargeOutcome & MethodOutcome) {
  switch (answer.kind) {
    case "answered":
      return answer.value;
    case "declined": {
      const { pspCode, intentId: pspReference, error, paidWith } = answer;
      return {
        kind: "declined",
        pspCode,
        pspReference,
        error,
        paidWith,
        declineCode: declineCodeOf(pspCode, "card_declined"),
      };
    }
    case "rejected":
      return { ...answer, declineCode: declineCodeOf(answer.pspCode, "rejected_by_psp") };
    default:
      return answer;
  }
}

/** Stripe refuses a search where it offers none, as in India. */
export function foundIn<Outcome>(answer: Answer<Outcome>): Outcome | NoResult {
  if (answer.kind === "answered") return answer.value;
  return answer.kind === "rejected" || answer.kind === "declined" ? { kind: "not_found" } : answer;
}

function explain(call: PspCall, error: unknown): Explained {
  if (!(error instanceof Stripe.errors.StripeError) || !error.statusCode) return {};
  const code = error.decline_code || error.code || error.rawType || null;
  return { error: { call, httpStatus: error.statusCode, code, requestId: error.requestId ?? null } };
}

// Stripe's messages can quote the payment token, so only codes are passed on.
function sortFailure(error: unknown, attempts: number): Failure {
  if (attempts === 0) return { kind: "not_received", cause: "no time was left to send it" };
  if (!(error instanceof Stripe.errors.StripeError)) return { kind: "unknown", cause: "no readable answer in time" };

  const { statusCode = 0, rawType, code } = error;
  const networkCode = (error.detail as NodeJS.ErrnoException | undefined)?.code ?? "";
  const cause = [statusCode, error.type, code, networkCode].filter(Boolean).join(" ");
  const pspCode = error.decline_code || code || null;
  const isInvalid = (statusCode === 400 || statusCode === 404) && REFUSALS.has(rawType ?? "") && code !== "rate_limit";
  const isReplay = error.headers?.["idempotent-replayed"] === "true";

  if (statusCode === 402 || (isInvalid && isReplay)) {
    const intentId = (error.payment_intent ?? error.setup_intent)?.id ?? null;
    return { kind: "declined", pspCode, intentId, paidWith: methodDetails.parse(error.payment_method)?.paidWith };
  }
  if (attempts > 1 || isReplay) return { kind: "unknown", cause, isHealthy: isReplay };
  if (isInvalid) return { kind: "rejected", pspCode };
  const wasUnread = TURNED_AWAY.has(statusCode) || code === "rate_limit" || NEVER_CONNECTED.has(networkCode);
  return { kind: wasUnread ? "not_received" : "unknown", cause };
}
