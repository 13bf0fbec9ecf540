const sql = (capability, name) => `functions/${capability}/sql/${name}.sql`;
const SCHEMA = "sql/migrations/002_payments.sql";

/** Each edit is a file, a text that stands in it once, and what replaces it. `tests` is the file that must notice. */
export const guards = [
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
    name: "the relay's lease",
    tests: "events",
    edits: [[sql("outbox", "relay"), "WHERE holder = p_holder OR expires_at <= now()", "WHERE true"]],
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
    name: "marking only what the bus accepted",
    tests: "events",
    edits: [["functions/outbox/relay.ts", "refusals[index] === null", "index >= 0"]],
  },
  {
    name: "a payment's events leaving in order",
    tests: "events",
    edits: [
      [
        sql("outbox", "relay"),
        "ORDER BY stream_id DESC, id LIMIT 1)\n    UNION",
        "ORDER BY stream_id DESC, id DESC LIMIT 1)\n    UNION",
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
    name: "a line counts once",
    tests: "reconciliation",
    edits: [[sql("settlements", "copies"), "DISTINCT ON (is_exact, identity, occurrence) *", "*"]],
  },
  {
    name: "matching within one PSP account",
    tests: "reconciliation",
    edits: [
      [sql("reconciliation", "match"), "WHERE kind = l.kind AND psp_account = l.psp_account", "WHERE kind = l.kind"],
    ],
  },
  {
    name: "the business days",
    tests: "missing-money",
    edits: [[sql("reconciliation", "overdue"), "THEN 3 ELSE 1 END", "THEN 1 ELSE 1 END"]],
  },
  {
    name: "only the next rows of a file are stored",
    tests: "resuming",
    edits: [[sql("settlements", "loading"), "AND stage = 'READING' AND last_row = p_after_row", ""]],
  },
  {
    name: "a restated batch is reversed",
    tests: "overlapping-files",
    edits: [[sql("settlements", "files-in-force"), "WHEN is_replaced THEN -1", "WHEN is_replaced THEN 0"]],
  },
  {
    name: "a row that a whole batch lacks does not come back",
    tests: "overlapping-files",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_batch_is_closed(f);", ""]],
  },
  {
    name: "a report for another account is refused",
    tests: "withdrawals",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_another_accounts(f, p_rules->'identities');", ""]],
  },
  {
    name: "a corrected row does not count on top of the wrong one",
    tests: "withdrawals",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_row_was_corrected(f);", ""]],
  },
  {
    name: "the limit of a file's sums, across its tries",
    tests: "resuming",
    edits: [[sql("settlements", "admission"), "HAVING sum(total) > p_most", "HAVING false"]],
  },
  {
    name: "a copy is kept for when its row's file leaves",
    tests: "withdrawals",
    edits: [
      [
        sql("settlements", "files-in-force"),
        "as_read(l) spare ON CONFLICT",
        "as_read(l) spare WHERE false ON CONFLICT",
      ],
    ],
  },
  {
    name: "a withdrawn line's money is awaited again",
    tests: "withdrawals",
    edits: [[sql("settlements", "files-in-force"), "PERFORM await_again(subject_ids), ", "PERFORM "]],
  },
  {
    name: "a file whose step keeps failing is rejected",
    tests: "withdrawals",
    edits: [[sql("settlements", "loading"), "IF file.failed_steps >= p_most_failures", "IF false"]],
  },
  {
    name: "what a line booked leaves with it",
    tests: "line-bookings",
    edits: [[sql("reconciliation", "compare"), "PERFORM revise_line_bookings(p_subject_ids);", ""]],
  },
  {
    name: "a payout inside another is not its batch's own",
    tests: "payouts",
    edits: [[sql("ledger", "payouts"), "NOT (l.is_reversal OR l.is_paid_out)", "true"]],
  },
  {
    name: "nothing is written off before it is due",
    tests: "undoing-decisions",
    edits: [[sql("breaks", "decisions"), "WHEN is_due(b, cutoff, time_zone, covered)", "WHEN true"]],
  },
  {
    name: "a write-off is of the sum that was shown",
    tests: "undoing-decisions",
    edits: [[sql("breaks", "decisions"), "THEN 'amounts_changed' ELSE", "THEN answer ELSE"]],
  },
  {
    name: "rows that the released code dropped are read again",
    tests: "upgrade",
    edits: [[sql("settlements", "loading"), "AND NOT older.keeps_repeats", "AND false"]],
  },
  {
    name: "a chargeback from a file is the webhook's too",
    tests: "chargebacks",
    edits: [
      [sql("disputes", "disputes"), "psp_reference IS NULL AND (amount, currency)", "false AND (amount, currency)"],
    ],
  },
  {
    name: "an older order report changes nothing",
    tests: "orders",
    edits: [
      [sql("orders", "orders"), "(excluded.updated_at, excluded.status) > (known.updated_at, known.status)", "true"],
    ],
  },
  {
    name: "a paid order is not refunded from a break",
    tests: "working-breaks",
    edits: [[sql("breaks", "actions"), " AND p.status IN ('FAILED', 'CANCELLED', 'UNKNOWN') END", " END"]],
  },
  {
    name: "a write-off is reversed with its difference",
    tests: "working-breaks",
    edits: [[sql("findings", "findings"), "PERFORM post_write_off('write_off_reversed', OLD, -1);", ""]],
  },
  {
    name: "the operator's role",
    tests: "working-breaks",
    edits: [["functions/contract/route.ts", "!allowed.includes(role)", "false"]],
  },
  {
    name: "a line with our id is never an older system's",
    tests: "cutover",
    edits: [[sql("reconciliation", "match"), "SELECT l.our_id IS NULL AND", "SELECT"]],
  },
  {
    name: "no checkpoint while a transfer may still commit",
    tests: "books",
    edits: [[sql("ledger", "balances"), "ends_at > final_before()", "ends_at > now() + interval '1 hour'"]],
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
    name: "a quickly matched line agrees with its payment",
    tests: "reconciliation",
    edits: [
      [
        sql("reconciliation", "match"),
        "coalesce(amount_to_capture, p.amount), p.currency) =",
        "l.amount, l.currency) =",
      ],
    ],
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
    name: "a payment stays with its account",
    tests: "accounts",
    edits: [[sql("payments", "idempotency"), "payment.psp_account IS DISTINCT FROM p_psp_account", "false"]],
  },
  {
    name: "a card number is refused",
    tests: "accounts",
    edits: [["functions/contract/fields.ts", "!holdsCardNumber(value)", "true"]],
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
    name: "a merchant key is looked up anew",
    tests: "revoked-keys",
    edits: [["functions/handlers/api.ts", "merchant && authenticate(key)", "merchant"]],
  },
  {
    name: "an order id that was cut",
    tests: "paths",
    edits: [["functions/orders/routes.ts", "await mayBeCut(db, caller.id, orderId)", "false"]],
  },
  {
    name: "an import is known on any account",
    tests: "cutover",
    edits: [[sql("imports", "imports"), "WHERE merchant_id = m.id ORDER BY id LIMIT 1", "WHERE false"]],
  },
  {
    name: "the kit keeps an order's other payments",
    tests: "delivery-order",
    edits: [["sdk/orders.ts", "known.payments || excluded.payments", "excluded.payments"]],
  },
  {
    name: "the cluster client",
    tests: ["valkey-cluster", "throttling"],
    edits: [["functions/platform/throttling/counters.ts", 'searchParams.has("cluster")', "false"]],
  },
  {
    name: "the guard on restoreFrom",
    tests: "construct",
    edits: [["infra/aws/restore-guard.ts", 'Status: isRefused ? "FAILED" : "SUCCESS"', 'Status: "SUCCESS"']],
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
    name: "a refund's lookup is bounded",
    tests: "simulator-journal",
    edits: [["functions/psp/stripe/adapter.ts", "--left === 0", "false"]],
  },
  {
    name: "a Stripe row's arithmetic",
    tests: "readers-rows",
    edits: [["functions/psp/stripe/report.ts", "gross - fee !== net &&", "false &&"]],
  },
  {
    name: "Adyen's debit beside a credit",
    tests: "readers-rows",
    edits: [["functions/psp/adyen/report.ts", "if (debit && credit)", "if (false)"]],
  },
  {
    name: "one sign for a plain file's fees, on resuming too",
    tests: "readers-rows",
    edits: [["functions/settlements/tabular/table.ts", "check ? 0 : afterRow", "afterRow"]],
  },
  {
    name: "the database refuses an illegal move",
    tests: "moves",
    edits: [["sql/migrations/050_legal_moves.sql", "ELSIF EXISTS (SELECT FROM legal_moves)", "ELSIF false"]],
  },
  {
    name: "a PSP's answer is recorded after a failover",
    tests: "database-faults",
    edits: [["functions/psp/record-outcome.ts", 'outcome.kind === "not_received" ? db : { query }', "db"]],
  },
  {
    name: "the relay's lap goes on where it stopped",
    tests: "long-histories",
    edits: [[sql("outbox", "relay"), "coalesce(lap.last_stream_id, repeat('f', 32)::uuid)", "repeat('f', 32)::uuid"]],
  },
  {
    name: "a release has a schema of its own",
    tests: "releases",
    edits: [["functions/platform/release-code.ts", 'texts.join("\\0")', '""']],
  },
  {
    name: "a migration gives way to payments",
    tests: "migrations",
    edits: [["functions/platform/migrations/giving-way.ts", "LOCK_PATIENCE_MS = 500", "LOCK_PATIENCE_MS = 0"]],
  },
  {
    name: "a misplaced quote is refused",
    tests: "readers",
    edits: [["functions/settlements/tabular/delimited.ts", "if (block.hasStrayQuote && ", "if (false && "]],
  },
  {
    name: "no refund while a chargeback's webhook waits",
    tests: "adyen-disputes",
    edits: [[sql("payments", "reservations"), "AND due_at IS NOT NULL", "AND false"]],
  },
  {
    name: "a corrected row keeps what the wrong one had booked",
    tests: "corrections",
    edits: [[sql("settlements", "files-in-force"), "lines_that_may_keep(f, subject_ids)", "'{}'"]],
  },
  {
    name: "a payout counts once",
    tests: "corrections",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_payout_is_known(f);", ""]],
  },
  {
    name: "the same bytes count once",
    tests: "corrections",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_read_differently(f);", ""]],
  },
  {
    name: "no line is invented in a payout",
    tests: "corrections",
    edits: [[sql("settlements", "admission"), "PERFORM refuse_if_payout_has_other_lines(f);", ""]],
  },
  {
    name: "a fetched report has each payout whole",
    tests: "corrections",
    edits: [[sql("settlements", "contradictions"), "AND (is_whole OR (", "AND (("]],
  },
  {
    name: "a plain file with every row corrected is refused",
    tests: "corrections",
    edits: [[sql("settlements", "admission"), "PERFORM sample_rows(f);", ""]],
  },
  {
    name: "a bulk action covers what its preview showed",
    tests: "bulk-actions",
    edits: [[sql("breaks", "bulk"), "WHERE value <> preview->key", "WHERE false"]],
  },
  {
    name: "only finance decides breaks in bulk",
    tests: "bulk-actions",
    edits: [["functions/breaks/routes.ts", 'if (input.action !== "assign") requireRole', "if (false) requireRole"]],
  },
  {
    name: "a discarded refund's key is used again",
    tests: "console-support",
    edits: [
      ["functions/console/payments/refund-attempt.ts", "store(attempt && { key: attempt.key });", "store(null);"],
    ],
  },
  {
    name: "a layout's row must add up",
    tests: "layouts",
    edits: [["functions/psp/layouts/money.ts", "if (fee !== null && cost !== fee &&", "if (false &&"]],
  },
  {
    name: "a row's sign must fit its kind",
    tests: "layouts",
    edits: [
      ["functions/psp/layouts/money.ts", 'candidates.find(({ direction }) => direction === "either") ??', "first ??"],
    ],
  },
  {
    name: "a user's layout never reads an adapter's report",
    tests: "layouts",
    edits: [
      [
        "functions/psp/open-report.ts",
        "[adyenReport, stripeReport, stripeBalanceHistory, ...custom,",
        "[...custom, adyenReport, stripeReport, stripeBalanceHistory,",
      ],
    ],
  },
  {
    name: "PayPal's report is held to its footers",
    tests: "layouts",
    edits: [["functions/psp/layouts/paypal.ts", ", newFrame: newSettlementFrame", ""]],
  },
  {
    name: "the same bytes are not read by two layouts",
    tests: "account-layouts",
    edits: [[sql("settlements", "contradictions"), "'custom' IN (format, f.format) AND", "false AND"]],
  },
  {
    name: "a merchant reports only to its own account",
    tests: "external-records",
    edits: [[sql("imports", "external-records"), "ON a.reporting_merchant = m.id", "ON true"]],
  },
  {
    name: "no report to an account with credentials",
    tests: "external-records",
    edits: [["functions/imports/external-records.ts", "!isConnected &&", ""]],
  },
  {
    name: "a report sees only its merchant's payments",
    tests: "external-records",
    edits: [
      [
        sql("imports", "external-records"),
        "WHERE merchant_id = m.id AND (psp_account = p_account OR",
        "WHERE (psp_account = p_account OR",
      ],
    ],
  },
  {
    name: "a merchant withdraws only its own report",
    tests: "external-records",
    edits: [[sql("imports", "external-records"), "AND merchant_id = p_merchant_id AND is_external", "AND is_external"]],
  },
  {
    name: "two copies of a report take turns",
    tests: "external-records",
    edits: [
      [
        sql("imports", "external-records"),
        "SELECT pg_advisory_xact_lock(hashtext('cuadre.external'), hashtext(p_merchant_id))",
        "SELECT",
      ],
    ],
  },
  {
    name: "no refund of a reported payment is sent",
    tests: "external-records",
    edits: [[sql("payments", "reservations"), "WHEN p.is_external THEN", "WHEN false THEN"]],
  },
  {
    name: "no line is booked on a withdrawn report",
    tests: "external-records",
    edits: [[sql("reconciliation", "repair"), "OR payment.decline_code = 'withdrawn' ", ""]],
  },
  {
    name: "MT940's RC is money out",
    tests: "statements",
    edits: [
      [
        "functions/settlements/statements/mt940.ts",
        'direction === "D" || direction === "RC"',
        'direction.endsWith("D")',
      ],
    ],
  },
  {
    name: "a batch entry is split only if its details add up",
    tests: "statements",
    edits: [["functions/settlements/statements/camt.ts", "=== BigInt(amount)", "!== undefined"]],
  },
  {
    name: "BAI2 is held to its control totals",
    tests: "statements",
    edits: [["functions/settlements/statements/bai2.ts", " || BigInt(stated) !== total", ""]],
  },
  {
    name: "a statement must have its last page",
    tests: "statements",
    edits: [
      ["functions/settlements/statements/pages.ts", "if (unfinished) throw lacksLastPage(unfinished.first);", ""],
    ],
  },
  {
    name: "a match by amount needs one candidate on each side",
    tests: "payouts-at-bank",
    edits: [
      [
        sql("banks", "matching"),
        "    ) pairs WHERE sides = 2\n  ), arrivals",
        "    ) pairs WHERE sides < 4\n  ), arrivals",
      ],
    ],
  },
  {
    name: "a match by amount needs the payer",
    tests: "payouts-at-bank",
    edits: [["functions/settlements/statements/narratives.ts", "(?=$|[^A-Z]|", "(?=$|.|"]],
  },
  {
    name: "an entry of overlapping statements counts once",
    tests: "payouts-at-bank",
    edits: [[sql("banks", "entries"), "FROM ranked WHERE tip = fullest", "FROM ranked"]],
  },
  {
    name: "a statement must add up",
    tests: "payouts-at-bank",
    edits: [[sql("settlements", "statements"), "AND fault IS NOT NULL", "AND false"]],
  },
  {
    name: "a statement must be the account's",
    tests: "payouts-at-bank",
    edits: [
      [sql("settlements", "statements"), "WHERE is_same_account(account, own_number) IS NOT FALSE", "WHERE true"],
    ],
  },
  {
    name: "other people's narratives are not stored",
    tests: "payouts-at-bank",
    edits: [
      [
        "functions/settlements/store-statements.ts",
        "amount > 0 && payers.some((payer) => linkedPayers.includes(payer))",
        "true",
      ],
    ],
  },
  {
    name: "nobody approves their own write-off",
    tests: "approvals",
    edits: [[sql("breaks", "approvals"), "ELSIF a.operator = p_operator THEN", "ELSIF false THEN"]],
  },
  {
    name: "an operator's write-offs add up",
    tests: "approvals",
    edits: [[sql("breaks", "approvals"), "interval '24 hours'", "interval '0'"]],
  },
  {
    name: "an operator's write-offs take turns",
    tests: "approvals",
    edits: [
      [sql("breaks", "decisions"), "    PERFORM lock_requests_of(p_operator);\n", ""],
      [sql("breaks", "decisions"), "    PERFORM FROM lock_breaks(ARRAY[p_id]);\n", ""],
    ],
  },
  {
    name: "a close waits for the transfers that are being posted",
    tests: "closing",
    edits: [[sql("closing", "closes"), "PERFORM pg_advisory_xact_lock(hashtext('cuadre.dating'));", ""]],
  },
  {
    name: "what comes late counts on the first open day",
    tests: "closing",
    edits: [[sql("closing", "months"), "AND id > opened_at", "AND false"]],
  },
  {
    name: "unresolved breaks stop a close",
    tests: "closing",
    edits: [[sql("closing", "closes"), "IF left_open > 0 AND", "IF false AND"]],
  },
  {
    name: "a pack's tables are held to their totals",
    tests: "closing",
    edits: [["functions/closing/verify.ts", "isDeepStrictEqual(found.listed(), { rows, totals })", "true"]],
  },
  {
    name: "a batch's fees may exceed its price only by the tolerance",
    tests: "fees",
    edits: [[sql("reconciliation", "fees"), "charged - agreed > coalesce(", "charged - agreed > 0 * coalesce("]],
  },
  {
    name: "a name with a private address is not called",
    tests: "endpoints/sender",
    edits: [["functions/endpoints/send.ts", "found.every(({ address }) => mayCall(address, allowsLoopback))", "true"]],
  },
  {
    name: "an endless answer is cut off",
    tests: "endpoints/sender",
    edits: [["functions/endpoints/send.ts", "if (bytes > MOST_BYTES_READ) response.destroy();", ""]],
  },
  {
    name: "the old secret stops signing",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "WHERE e.old_secret_until > now())", "WHERE true)"]],
  },
  {
    name: "a delivery whose sender died is made again",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "AND is_in_flight AND due_at <= now();", "AND false;"]],
  },
  {
    name: "an endpoint is its merchant's alone",
    tests: "deliveries",
    edits: [["functions/endpoints/routes.ts", "endpoint?.merchantId !== caller.id", "!endpoint"]],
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
    name: "one statement leads up to another",
    tests: "payouts-at-bank",
    edits: [[sql("banks", "entries"), "SELECT DISTINCT ON (later.place) later.place", "SELECT later.place"]],
  },
  {
    name: "a lost payout's account keeps its link",
    tests: "payouts-at-bank",
    edits: [[sql("banks", "accounts"), "HAVING bool_and(bank_account = p_name)", "HAVING false"]],
  },
  {
    name: "a slow endpoint takes few senders",
    tests: "deliveries",
    edits: [[sql("endpoints", "deliveries"), "count(DISTINCT due_at) >= 2", "false"]],
  },
  {
    name: "a token that a charge needs is kept",
    tests: "saved-methods",
    edits: [[sql("payment-methods", "methods"), " AND NOT is_token_in_use(m))", ")"]],
  },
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
    name: "a copy cannot add fees to a payout",
    tests: ["corrections"],
    edits: [[sql("settlements", "admission"), "  PERFORM refuse_if_copy_adds_to_payout(f);\n", ""]],
  },
  {
    name: "a day's statements go by the bank's numbers",
    tests: ["payouts-at-bank"],
    edits: [[sql("settlements", "statements"), "coalesce(serial, 0)", "0"]],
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
    name: "a slow call is not made twice",
    tests: "events",
    edits: [["functions/outbox/relay.ts", " && !busy.has(message.id)", ""]],
  },
  {
    name: "an archived report is not booked again",
    tests: "archive",
    edits: [[sql("settlements", "admission"), "  PERFORM refuse_if_lines_are_archived(f);\n", ""]],
  },
  {
    name: "an archived line still counts",
    tests: "archive",
    edits: [[sql("reconciliation", "compare"), "archived_line(m)) AS l", "NULL) AS l"]],
  },
  {
    name: "an event waits for its endpoints",
    tests: "archive",
    edits: [[sql("retention", "archive"), "AND status <> 'REMOVED'", "AND false"]],
  },
  {
    name: "a cursor before the archive is refused",
    tests: "archive",
    edits: [["functions/outbox/feed.ts", "Number(cursor) < archived.position", "false"]],
  },
  {
    name: "an erasure reaches the stored answers",
    tests: "erasure",
    edits: [[sql("retention", "erasure"), "AND body IS NOT NULL;", "AND false;"]],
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
    name: "a paused endpoint's delivery is not archived",
    tests: "archive",
    edits: [[sql("retention", "archive"), "id = endpoint_id) = 'REMOVED'", "id = endpoint_id) <> 'ACTIVE'"]],
  },
  {
    name: "an erasure stops at another customer",
    tests: "erasure",
    edits: [[sql("retention", "erasure"), "customer_id <> coalesce(customer, '')", "false"]],
  },
  {
    name: "money that moves a third time is awaited as a change",
    tests: "missing-money",
    edits: [[sql("payments", "principal"), " OR has_moved_back(p.id, p_record_id)", ""]],
  },
  {
    name: "the quick match leaves a line that has a match",
    tests: "plain-matching",
    edits: [
      [
        sql("reconciliation", "match"),
        "AND line_id NOT IN (SELECT line_id FROM line_matches WHERE line_id BETWEEN p_first_id AND p_last_id)",
        "",
      ],
    ],
  },
];
