import type { FoundPayment } from "../../contract/console.ts";
import type { DisputeStatus, Payment, PaymentStatus } from "../../contract/resources.ts";
import type { Tone } from "../parts/values.tsx";

type Badge = [title: string, tone: Tone];

export const STATUSES: Record<PaymentStatus, Badge> = {
  CAPTURED: ["Captured", "good"],
  UNKNOWN: ["Outcome unknown", "warn"],
  PROCESSING: ["Processing", "busy"],
  REQUIRES_ACTION: ["Waiting for the customer", "busy"],
  IN_REVIEW: ["In review", "warn"],
  AUTHORIZED: ["Held", "busy"],
  CREATED: ["Not sent", "plain"],
  REVERSED: ["Capture taken back", "warn"],
  FAILED: ["Failed", "bad"],
  CANCELLED: ["Cancelled", "plain"],
};

export const DISPUTES: Record<DisputeStatus, Badge> = {
  OPEN: ["Charged back", "bad"],
  LOST: ["Chargeback lost", "bad"],
  INQUIRY: ["Inquiry", "warn"],
  WON: ["Chargeback won", "good"],
  CLOSED: ["Inquiry closed", "plain"],
};

export function badgeOf({ status, declineCode }: Pick<Payment, "status" | "declineCode">): Badge {
  if (declineCode === "blocked") return ["Blocked", "bad"];
  return declineCode === "rejected_in_review" ? ["Rejected", "bad"] : STATUSES[status];
}

export function Badges({ of }: { of: Badge[] }) {
  return (
    <span class="row badges">
      {of.map(([title, tone]) => (
        <span key={title} class={`badge ${tone}`}>
          {title}
        </span>
      ))}
    </span>
  );
}

/** Its status, and all that has happened to its money since. "Captured" is left out once none of it is kept. */
export function Standing({ of: payment }: { of: FoundPayment }) {
  const { status, amount, capturedAmount, refundedAmount, pendingRefundAmount, disputedAmount, disputeStatus } =
    payment;
  const refunded = refundedAmount - pendingRefundAmount;
  const isKept = refunded + disputedAmount < capturedAmount;
  const badges: (Badge | false | null)[] = [
    status !== "CAPTURED"
      ? badgeOf(payment)
      : isKept && [capturedAmount < amount ? "Partly captured" : "Captured", "good"],
    status !== "CAPTURED" && isKept && ["Customer was charged", "bad"],
    payment.pendingOperation && [
      payment.pendingOperation === "CAPTURE" ? "Capture under way" : "Cancel under way",
      "busy",
    ],
    refunded > 0 && [refunded < capturedAmount ? "Partly refunded" : "Refunded", "plain"],
    pendingRefundAmount > 0 && (payment.hasRefundSetBack ? ["Refund set back", "warn"] : ["Refund pending", "busy"]),
    disputeStatus && DISPUTES[disputeStatus],
  ];
  return <Badges of={badges.filter((badge) => Array.isArray(badge))} />;
}
