import { Problem } from "../../contract/errors.ts";

export function keyProblem(outcome: "in_progress" | "key_reused"): Problem {
  return outcome === "in_progress"
    ? new Problem("request_in_progress", "Repeat the same request in a moment.")
    : new Problem("idempotency_key_reused", "This Idempotency-Key was first sent with another body or path.");
}
