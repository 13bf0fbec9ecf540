export const problems = {
  invalid_request: { status: 400, title: "The request is not valid" },
  idempotency_key_required: { status: 400, title: "An Idempotency-Key header is required" },
  invalid_signature: { status: 400, title: "The webhook's signature is not valid" },
  unauthorized: { status: 401, title: "The API key is missing or not valid" },
  payment_declined: { status: 402, title: "The payment was declined" },
  forbidden: { status: 403, title: "The key's role may not do this" },
  not_found: { status: 404, title: "Not found" },
  request_in_progress: { status: 409, title: "A request with this key is still running" },
  order_already_has_payment: { status: 409, title: "The order already has a payment" },
  refund_exceeds_remaining: { status: 409, title: "The refund is more than what is left" },
  payment_not_refundable: { status: 409, title: "The payment cannot be refunded" },
  payment_in_wrong_state: { status: 409, title: "The payment's state does not allow this" },
  capture_exceeds_hold: { status: 409, title: "The capture is more than the hold" },
  too_many_endpoints: { status: 409, title: "The merchant has as many endpoints as it may" },
  merchant_already_exists: { status: 409, title: "The merchant already exists" },
  operator_already_exists: { status: 409, title: "The operator already exists" },
  month_has_ended: { status: 409, title: "A month of the books has ended" },
  month_not_ended: { status: 409, title: "The month has not ended" },
  month_not_closed: { status: 409, title: "The month is not closed" },
  month_out_of_order: { status: 409, title: "Months close in order, and reopen from the last" },
  close_in_progress: { status: 409, title: "A month is being closed" },
  entry_not_available: { status: 409, title: "The bank entry cannot be matched or unmatched" },
  second_operator_needed: { status: 409, title: "Another operator must approve it" },
  rules_changed: { status: 409, title: "The rules are no longer at that version" },
  file_not_in_force: { status: 409, title: "The file is not in force" },
  action_not_possible: { status: 409, title: "This cannot be done with the break" },
  breaks_changed: { status: 409, title: "The breaks are no longer as the preview showed them" },
  break_not_in_doubt: { status: 409, title: "The break is not an open, unresolved outcome" },
  money_may_still_move: { status: 409, title: "The money may still move" },
  customer_in_use: { status: 409, title: "The customer cannot be erased yet" },
  archived: { status: 410, title: "It has been archived" },
  request_too_large: { status: 413, title: "The request is too large" },
  idempotency_key_reused: { status: 422, title: "The key was used for another request" },
  rate_limited: { status: 429, title: "Too many requests" },
  internal_error: { status: 500, title: "Something went wrong on our side" },
  psp_unavailable: { status: 503, title: "The payment provider cannot be reached" },
  database_unavailable: { status: 503, title: "The database cannot be reached" },
} as const;

export type ProblemCode = keyof typeof problems;

/** A refusal that becomes an RFC 9457 problem document. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly members: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

export function invalidField(field: string, reason: string): Problem {
  return new Problem("invalid_request", `${field} ${reason}`, { field });
}

export function notFound(what: string): Problem {
  return new Problem("not_found", `There is no such ${what}.`);
}

export class NoCredentials extends Problem {
  constructor() {
    super("psp_unavailable", "The PSP account has no credentials.");
  }
}

/** A key can be purged in the middle of its own retry, and is then unused. The next try starts afresh. */
export function keyProblem(outcome: "key_reused" | "in_progress" | "claimed" | "key_unused"): Problem {
  return outcome === "key_reused"
    ? new Problem("idempotency_key_reused", "This Idempotency-Key was first sent with another body or path.")
    : new Problem("request_in_progress", "Repeat the same request in a moment.");
}

export function crowded(): Problem {
  const detail =
    "Other tries of this customer, e-mail or address await the PSP's answer. Repeat the same request, with the same key.";
  return new Problem("rate_limited", detail);
}

export function withoutCredentials(): Problem {
  return new Problem(
    "payment_not_refundable",
    "The payment's PSP account has no credentials, or its merchant took it without Cuadre, so no refund can be sent.",
  );
}
