import { SCHEMA, sql } from "./paths.ts";

export const payments = [
  {
    name: "one live payment per order",
    tests: "idempotency",
    edits: [
      [SCHEMA, "CREATE UNIQUE INDEX one_live_payment_per_order", "CREATE INDEX one_live_payment_per_order"],
      [sql("payments", "claims"), "IF rival.id IS NOT NULL THEN", "IF false THEN"],
    ],
  },
  {
    name: "the order index alone",
    tests: "idempotency",
    edits: [[SCHEMA, "CREATE UNIQUE INDEX one_live_payment_per_order", "CREATE INDEX one_live_payment_per_order"]],
  },
  {
    name: "the refund's condition",
    tests: "refunds",
    edits: [[sql("payments", "reservations"), "wanted BETWEEN 1 AND refundable_amount(p)", "wanted >= 1"]],
  },
  {
    name: "the PSP's key for a charge",
    tests: "recovery",
    edits: [["functions/psp/stripe/adapter.ts", "idempotencyKey: order.paymentId", "idempotencyKey: undefined"]],
  },
  {
    name: "the PSP's key for a refund",
    tests: "refunds",
    edits: [["functions/psp/stripe/adapter.ts", "idempotencyKey: order.refundId", "idempotencyKey: undefined"]],
  },
  {
    name: "the payment's lease",
    tests: "recovery",
    edits: [[sql("payments", "claims"), "now() + p_lease_ms * interval '1 ms'", "now()"]],
  },
  {
    name: "the capture's guard before its outbox row",
    tests: "recovery",
    edits: [
      [sql("payments", "captures"), "IF NOT is_undecided(p) OR may_be_reversed", "IF may_be_reversed"],
      [
        sql("payments", "captures"),
        "cardinality(p.reversed_charges)::text, p, p_amount, p_currency);\n\n  IF p.is_screened",
        "gen_random_uuid()::text, p, p_amount, p_currency);\n\n  IF p.is_screened",
      ],
    ],
  },
  {
    name: "a timeout is not a failure",
    tests: "recovery",
    edits: [
      [
        sql("payments", "outcomes"),
        "    WHEN 'rejected' ",
        "    WHEN 'unknown' THEN result := end_payment(p, 'FAILED', 'card_declined');\n    WHEN 'rejected' ",
      ],
    ],
  },
  {
    name: '"not found" is not a failure',
    tests: "unresolved-outcomes",
    edits: [
      [
        sql("payments", "outcomes"),
        "    WHEN 'rejected' ",
        "    WHEN 'not_found' THEN result := end_payment(p, 'FAILED', 'card_declined');\n    WHEN 'rejected' ",
      ],
    ],
  },
  {
    name: "counting the SDK's own retry",
    tests: "recovery",
    edits: [["functions/psp/stripe/calls.ts", "attempts > 1", "false"]],
  },
  {
    name: "a refusal counts only on the only attempt",
    tests: "recovery",
    edits: [[sql("payments", "outcomes"), "IF NOT is_on_only_attempt(p) THEN", "IF NOT is_undecided(p) THEN"]],
  },
  {
    name: "no sending after the PSP may have forgotten the key",
    tests: "unresolved-outcomes",
    edits: [["functions/psp/look-up-or-resend.ts", "!maySendAgain || ", ""]],
  },
  {
    name: "a refund keeps its key for ever",
    tests: "idempotency",
    edits: [[sql("payments", "reservations"), "'API', p_key,", "'API', p_id::text,"]],
  },
  {
    name: "freeing a failed refund once",
    tests: "refunds",
    edits: [
      [
        sql("refunds", "outcomes"),
        "IF earlier.status = 'FAILED' THEN\n    RETURN 'already_recorded';",
        "IF false THEN\n    RETURN 'already_recorded';",
      ],
    ],
  },
  {
    name: "queueing a lost refund again",
    tests: "refunds",
    edits: [[sql("recovery", "recovery"), "PERFORM queue_refund(refund);", "NULL;"]],
  },
  {
    name: "no refund during a dispute",
    tests: "disputes",
    edits: [[sql("payments", "reservations"), "SELECT p.is_disputed", "SELECT false"]],
  },
  {
    name: "a dispute's latest event wins",
    tests: "disputes",
    edits: [[sql("disputes", "disputes"), "(told.as_of, told.status) > (known.as_of, known.status)", "true"]],
  },
  {
    name: "a reversed capture stays reversed",
    tests: "unexpected-charges",
    edits: [[sql("payments", "captures"), "SELECT p.reversed_charges IS NOT NULL AND", "SELECT false AND"]],
  },
  {
    name: "an unexpected charge is not announced as a capture",
    tests: "unexpected-charges",
    edits: [
      [
        sql("payments", "unexpected-charges"),
        "p.charge_reference := p_charge_reference;\n  p := move_payment(p, 'UnexpectedCharge')",
        "p.charge_reference := p_charge_reference;\n  p := move_payment(p, 'PaymentCaptured')",
      ],
    ],
  },
  {
    name: "no declaration while a call may land",
    tests: "unresolved-outcomes",
    edits: [[sql("breaks", "actions"), " OR first_sent > now() - unknown_outcome_limit() - interval '5 minutes'", ""]],
  },
  {
    name: "the webhook's signature",
    tests: "webhooks",
    edits: [["functions/psp/stripe/webhooks.ts", "!secrets.some(", "false && !secrets.some("]],
  },
  {
    name: "Stripe's own exponents",
    tests: "payments",
    edits: [["functions/psp/stripe/amounts.ts", "UGX: 2, ", ""]],
  },
  {
    name: "a chargeback from a file is the webhook's too",
    tests: "chargebacks",
    edits: [
      [sql("disputes", "disputes"), "psp_reference IS NULL AND (amount, currency)", "false AND (amount, currency)"],
    ],
  },
  {
    name: "one pending operation at a time",
    tests: "holds",
    edits: [[sql("payments", "operations"), " OR p.operation = 'CAPTURE' THEN 'wrong_state'", " THEN 'wrong_state'"]],
  },
  {
    name: "a cancelled payment's charge is not a capture",
    tests: "holds",
    edits: [[sql("payments", "captures"), " OR p.is_unwanted", ""]],
  },
  {
    name: "a failed authentication is cancelled before its order is freed",
    tests: "authentication",
    edits: [[sql("payments", "outcomes"), 'ELSIF o."canBeTriedAgain" AND', "ELSIF false AND"]],
  },
  {
    name: "an outcome waits for the payment's lock",
    tests: "unexpected-charges",
    edits: [[sql("payments", "transitions"), "WHERE id = p_id FOR NO KEY UPDATE;", "WHERE id = p_id;"]],
  },
  {
    name: "an expiry waits for the capture that is under way",
    tests: "adyen-holds",
    edits: [[sql("payments", "holds"), "IF p.operation = 'CAPTURE' THEN", "IF false THEN"]],
  },
  {
    name: "a charge is not imported beside its own undecided payment",
    tests: "restoring",
    edits: [[sql("imports", "imports"), "AND is_undecided(p) AND", "AND false AND"]],
  },
  {
    name: "another payment's details do not pay this one",
    tests: "authentication",
    edits: [["functions/psp/adyen/results.ts", "if (result.merchantReference === asked.paymentId)", "if (true)"]],
  },
  {
    name: "a refund that Adyen may still pay stays reserved",
    tests: "adyen",
    edits: [["functions/psp/adyen/webhooks.ts", 'REFUND_FAILED: "set_back"', 'REFUND_FAILED: "failed"']],
  },
  {
    name: "Adyen's events are ordered by their time",
    tests: "adyen",
    edits: [[sql("payments", "captures"), "(news_at IS NULL OR", "(true OR"]],
  },
  {
    name: "Adyen's signature",
    tests: "adyen",
    edits: [["functions/psp/adyen/webhooks.ts", "!items.every(", "false && !items.every("]],
  },
  {
    name: "a report comes only from the account's host",
    tests: "adyen",
    edits: [["functions/psp/adyen/adapter.ts", "!url?.href.startsWith(folder)", "!url"]],
  },
  {
    name: "the breaker's single probe",
    tests: "throttling",
    edits: [["functions/platform/throttling/circuit-breaker.ts", "PROBE_SECONDS)) > 1)", "PROBE_SECONDS)) > 2)"]],
  },
  {
    name: "a login keeps its password",
    tests: "restoring",
    edits: [["functions/handlers/migrate.ts", "if (isJustRestored || request?.resetPasswords === true)", "if (true)"]],
  },
  {
    name: "the feed's jump after a restore",
    tests: "restoring",
    edits: [[sql("recovery", "restores"), "(extract(epoch FROM now()) * 100000)::bigint", "0"]],
  },
  {
    name: "the activity's jump after a restore",
    tests: "restoring",
    edits: [
      [
        sql("recovery", "restores"),
        "UPDATE activity_cursor SET feed_position = last_feed_position FROM relay_lease;",
        "",
      ],
    ],
  },
  {
    name: "an inquiry never lowers a chargeback",
    tests: "adyen-disputes",
    edits: [[sql("disputes", "disputes"), "WHEN is_inquiry(known.status) <> is_inquiry(told.status)", "WHEN false"]],
  },
  {
    name: "a dispute opens once",
    tests: "adyen-disputes",
    edits: [["functions/psp/adyen/webhooks.ts", 'status === "OPEN" || undefined', "undefined"]],
  },
  {
    name: "no guess between two disputes",
    tests: "adyen-disputes",
    edits: [[sql("disputes", "disputes"), "cardinality(names) <> 1", "false"]],
  },
  {
    name: "a challenge holds its order until it has run out",
    tests: "adyen-challenges",
    edits: [[sql("payments", "holds"), ' AND o."asOf" >= order_held_until(p)', ""]],
  },
  {
    name: "a cancel must reach back to the challenge's start",
    tests: "adyen-challenges",
    edits: [[sql("payments", "holds"), "o.since <= p.created_at AND ", ""]],
  },
  {
    name: "a cancel that fails for another reason frees no order",
    tests: "adyen-challenges",
    edits: [["functions/psp/adyen/webhooks.ts", ' && NOTHING_FOUND.test(reason ?? "")', ""]],
  },
  {
    name: "a Payment Element's token needs automatic methods",
    tests: "psp-errors",
    edits: [
      [
        "functions/psp/stripe/methods.ts",
        "source, automatic_payment_methods }",
        'source, allowed_payment_method_types: ["card"] }',
      ],
    ],
  },
  {
    name: "the database refuses an illegal move",
    tests: "moves",
    edits: [["sql/migrations/050_legal_moves.sql", "ELSIF EXISTS (SELECT FROM legal_moves)", "ELSIF false"]],
  },
  {
    name: "the relay's lap goes on where it stopped",
    tests: "long-histories",
    edits: [[sql("outbox", "relay"), "coalesce(lap.last_stream_id, repeat('f', 32)::uuid)", "repeat('f', 32)::uuid"]],
  },
  {
    name: "no refund while a chargeback's webhook waits",
    tests: "adyen-disputes",
    edits: [[sql("payments", "reservations"), "AND due_at IS NOT NULL", "AND false"]],
  },
  {
    name: "a discarded refund's key is used again",
    tests: "console-support",
    edits: [
      ["functions/console/payments/refund-attempt.ts", "store(attempt && { key: attempt.key });", "store(null);"],
    ],
  },
  {
    name: "a saved method is its customer's alone",
    tests: "saved-methods",
    edits: [["functions/payments/plan.ts", " || method.shown.customerId !== asked.customerId", ""]],
  },
  {
    name: "a saved method is its merchant's alone",
    tests: "saved-methods",
    edits: [
      ["functions/payment-methods/queries.ts", "WHERE id = $1 AND merchant_id = $2", "WHERE id = $1 AND $2 <> ''"],
    ],
  },
  {
    name: "an unsigned token is not saved",
    tests: "saved-methods",
    edits: [["functions/psp/adyen/webhooks.ts", "return bodySignature && token?.data", "return token?.data"]],
  },
  {
    name: "a slow method has its time",
    tests: "slow-methods",
    edits: [[sql("payments", "states"), "coalesce(p.pending_until > now(), false)", "false"]],
  },
  {
    name: "a payment goes only to its merchant's accounts",
    tests: "several-accounts",
    edits: [
      [
        "functions/access/checkout.ts",
        "const chosen = choiceOf(merchant)",
        "const chosen = pspAccount ?? choiceOf(merchant)",
      ],
    ],
  },
  {
    name: "a token that a charge needs is kept",
    tests: "saved-methods",
    edits: [[sql("payment-methods", "methods"), " AND NOT is_token_in_use(m))", ")"]],
  },
  {
    name: "a PSP that throttles is paced",
    tests: "throttling",
    edits: [["functions/platform/throttling/pace.ts", "if (!throttledAt) return false;", "return false;"]],
  },
  {
    name: "refunds give way to charges",
    tests: "throttling",
    edits: [["functions/psp/permits.ts", "GIVING_WAY = 1;", "GIVING_WAY = 9;"]],
  },
  {
    name: "a waiting refund is not queued again",
    tests: "refunds",
    edits: [[sql("recovery", "recovery"), "NOT p_is_queue_empty AND", "false AND"]],
  },
  {
    name: "only the same capture is a confirmation",
    tests: "webhooks",
    edits: [
      [
        sql("psp-webhooks", "inbox"),
        'AND p.psp_reference = o."pspReference" AND p.captured_amount = o.amount AND p.currency = o.currency AND p.reversed_charges IS NULL\n      AND (o."chargeReference" IS NULL OR o."chargeReference" = p.charge_reference)',
        "",
      ],
    ],
  },
  {
    name: "a capture that was taken back leaves no hold",
    tests: "late-news-of-holds",
    edits: [[sql("breaks", "actions"), " AND payment.reversed_charges IS NULL", ""]],
  },
  {
    name: "a hold whose capture was taken back can be declined",
    tests: "late-news-of-holds",
    edits: [[sql("payments", "outcomes"), " AND p.reversed_charges IS NULL", ""]],
  },
  {
    name: "a hold that the PSP has ended is no break",
    tests: "late-news-of-holds",
    edits: [
      [
        sql("payments", "holds"),
        "NOT is_undecided(p) AND coalesce(p.psp_reference, p_reference) = p_reference",
        "false",
      ],
    ],
  },
];
