import { sql } from "./paths.ts";

export const risk = [
  {
    name: "declines block an address",
    tests: ["card-testing"],
    edits: [[sql("risk", "card-testing"), "WHEN declines >= allowed THEN 'block'", "WHEN false THEN 'block'"]],
  },
  {
    name: "declines block an order",
    tests: ["card-testing"],
    edits: [[sql("risk", "card-testing"), "IF p_is_known_order THEN", "IF false THEN"]],
  },
  {
    name: "a burst waits for the first answers",
    tests: ["card-testing"],
    edits: [[sql("risk", "card-testing"), "declines + in_flight >=", "declines >="]],
  },
  {
    name: "a proxy's address is shared",
    tests: ["card-testing"],
    edits: [[sql("risk", "card-testing"), "accepted >= greatest(20, 2 * declined)", "false"]],
  },
  {
    name: "tries under one key take turns",
    tests: ["card-testing"],
    edits: [[sql("risk", "card-testing"), "IF busy && unlocked THEN", "IF false THEN"]],
  },
  {
    name: "renewals are not card testing",
    tests: ["card-testing"],
    edits: [
      [
        sql("risk", "screening"),
        "IS DISTINCT FROM 'block' AND p.is_off_session IS NOT TRUE",
        "IS DISTINCT FROM 'block'",
      ],
    ],
  },
  {
    name: "a blocked try reads no failed payments",
    tests: ["card-testing"],
    edits: [
      [sql("payments", "claims"), "IF s.verdict IS DISTINCT FROM 'block' OR has_live_payment(p) THEN", "IF true THEN"],
    ],
  },
  {
    name: "a missing signal meets no condition",
    tests: ["risk/rules"],
    edits: [[sql("risk", "rules"), "SELECT p_value IS NOT NULL AND (", "SELECT ("]],
  },
  {
    name: "a retry sends the screened request",
    tests: ["risk/rules"],
    edits: [[sql("payments", "idempotency"), "      body := payment.psp_request;\n", ""]],
  },
  {
    name: "a hold is not judged before its card is known",
    tests: ["risk/rules"],
    edits: [[sql("payments", "holds"), 'o."isUndescribed" AND awaits_card(p)', "false"]],
  },
  {
    name: "a review has one winner",
    tests: ["risk/reviews"],
    edits: [[sql("reviews", "reviews"), "  IF NOT awaits_review(p) THEN", "  IF p.status <> 'IN_REVIEW' THEN"]],
  },
  {
    name: "an undecided review is released",
    tests: ["risk/reviews"],
    edits: [[sql("recovery", "recovery"), "awaits_review(p) AND review_ends_at(p) <= now()", "false"]],
  },
  {
    name: "a saved card earns a bot one try",
    tests: "card-testing",
    edits: [[sql("risk", "card-testing"), "coalesce(saved_card, record_id::text)", "record_id"]],
  },
  {
    name: "a card under review pays for nothing else",
    tests: "reviews",
    edits: [[sql("payments", "screened-holds"), "lacks_approval(p) AND p.captured_at IS NULL", "false"]],
  },
  {
    name: "Adyen's webhook may tell of the card",
    tests: "rules",
    edits: [["functions/psp/adyen/results.ts", "!paidWith?.signals", "false"]],
  },
];
