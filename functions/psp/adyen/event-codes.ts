import type { DisputeStatus } from "../../contract/resources.ts";

const DISPUTE_STATUSES = new Map<string, DisputeStatus>([
  ["REQUEST_FOR_INFORMATION", "INQUIRY"],
  ["NOTIFICATION_OF_CHARGEBACK", "INQUIRY"],
  // It does not say where the money is, and an inquiry never undoes a chargeback.
  ["INFORMATION_SUPPLIED", "INQUIRY"],
  ["CHARGEBACK", "OPEN"],
  ["CHARGEBACK_REVERSED", "WON"],
  ["ISSUER_RESPONSE_TIMEFRAME_EXPIRED", "WON"],
  ["PREARBITRATION_WON", "WON"],
  ["PREARBITRATION_ISSUER_WITHDRAWN", "WON"],
  ["SCHEME_ARBITRATION_WON", "WON"],
  ["DISPUTE_DEFENSE_PERIOD_ENDED", "LOST"],
  ["SECOND_CHARGEBACK", "LOST"],
  ["PREARBITRATION_LOST", "LOST"],
  ["SCHEME_ARBITRATION_LOST", "LOST"],
]);

/** The event code says where the money is. Its `disputeStatus` can only add that this stage is over. */
export function disputeStatusOf(eventCode: string, stage: string | null): DisputeStatus | undefined {
  if (eventCode === "CHARGEBACK" && ["Lost", "Accepted", "Expired"].includes(stage ?? "")) return "LOST";
  if (eventCode === "REQUEST_FOR_INFORMATION" && stage === "Expired") return "CLOSED";
  return DISPUTE_STATUSES.get(eventCode);
}

/** They move no money, or another event tells of the money that they move. */
export const INFORMATIONAL_EVENTS = new Set([
  "AUTHENTICATION",
  "AUTORESCUE",
  "CANCEL_AUTORESCUE",
  "ISSUER_COMMENTS",
  "MANUAL_REVIEW_ACCEPT",
  "MANUAL_REVIEW_REJECT",
  "NOTIFICATION_OF_FRAUD",
  "ORDER_CLOSED",
  "ORDER_OPENED",
  "PAYOUT_DECLINE",
  "PAYOUT_EXPIRE",
  "POSTPONED_REFUND",
  "PREARBITRATION_ACCEPTED",
  "PREARBITRATION_DECLINED",
  "PREARBITRATION_OPEN",
  "RECURRING_CONTRACT",
  "SCHEME_ARBITRATION",
]);
