import { sql } from "./paths.ts";

export const books = [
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
    tests: "statement-order",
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
    name: "one statement leads up to another",
    tests: "statement-order",
    edits: [[sql("banks", "entries"), "SELECT DISTINCT ON (later.place) later.place", "SELECT later.place"]],
  },
  {
    name: "a lost payout's account keeps its link",
    tests: "payouts-at-bank",
    edits: [[sql("banks", "accounts"), "HAVING bool_and(bank_account = p_name)", "HAVING false"]],
  },
  {
    name: "a day's statements go by the bank's numbers",
    tests: "statement-order",
    edits: [[sql("settlements", "statements"), "coalesce(serial, 0)", "0"]],
  },
  {
    name: "money that moves a third time is awaited as a change",
    tests: "late-webhooks",
    edits: [[sql("payments", "principal"), "setbacks > 0 OR ", ""]],
  },
  {
    name: "a late dashboard refund meets the lines that came before it",
    tests: "late-webhooks",
    edits: [[sql("payments", "principal"), " OR origin = 'PSP'", ""]],
  },
  {
    name: "a late dispute meets the lines that came before it",
    tests: "late-webhooks",
    edits: [[sql("payments", "principal"), "ELSE true END", "ELSE p_amount > 0 END"]],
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
  {
    name: "what a line booked is undone when it is matched to another record",
    tests: "line-bookings",
    edits: [
      [sql("reconciliation", "compare"), "ARRAY(SELECT unnest(p_subject_ids) EXCEPT SELECT unnest(shown_ids))", "'{}'"],
    ],
  },
  {
    name: "no repair books a line whose record has come since",
    tests: "line-bookings",
    edits: [[sql("reconciliation", "repair"), "NOT EXISTS (SELECT FROM records_named_by(l))", "true"]],
  },
  {
    name: "no repair books a line about a second charge",
    tests: "line-bookings",
    edits: [[sql("reconciliation", "repair"), "l.psp_reference))) IS TRUE", "l.psp_reference)) OR true)"]],
  },
  {
    name: "an inquiry is the dispute of a line that names it",
    tests: "line-bookings",
    edits: [[sql("disputes", "disputes"), "WHERE id = booked_by_line", "WHERE false"]],
  },
  {
    name: "a late record meets the lines that are matched to it",
    tests: "late-webhooks",
    edits: [
      [sql("payments", "principal"), "EXISTS (SELECT FROM line_matches WHERE subject_id = p_record_id)", "false"],
    ],
  },
  {
    name: "only money that has moved back awaits a line for each move",
    tests: "late-webhooks",
    edits: [
      [
        sql("disputes", "disputes"),
        "withheld_by(told) < withheld_by(known)",
        "withheld_by(told) <> withheld_by(known)",
      ],
    ],
  },
  {
    name: "a withdrawn line's booking and its undoing await no lines",
    tests: "late-webhooks",
    edits: [
      [
        sql("ledger", "records"),
        "('charge_reversed', 'refund_returned')",
        "('charge_reversed', 'refund_returned', 'dispute')",
      ],
    ],
  },
  {
    name: "a win that was overturned still awaits its lines",
    tests: "late-webhooks",
    edits: [[sql("disputes", "disputes"), "WHEN known.status = 'WON' THEN 2", "WHEN known.status = 'WON' THEN 0"]],
  },
  {
    name: "statements in one chain do not contradict each other",
    tests: "statement-order",
    edits: [[sql("settlements", "statement-conflicts"), "HAVING count(DISTINCT serial) = 2", "HAVING false"]],
  },
  {
    name: "a swept day is refused if two of its statements open alike",
    tests: "statement-order",
    edits: [[sql("settlements", "statement-conflicts"), "(later).opening = day_opening", "false"]],
  },
  {
    name: "a swept day is refused if two of its statements close alike",
    tests: "statement-order",
    edits: [[sql("settlements", "statement-conflicts"), "day_closing = (earlier).closing", "false"]],
  },
  {
    name: "a swept day is refused if two of its statements have an entry at one balance",
    tests: "statement-order",
    edits: [[sql("settlements", "statement-conflicts"), "WHEN 'balance' THEN true", "WHEN 'balance' THEN false"]],
  },
  {
    name: "a swept day is refused if two of its statements have a PSP's entry of one amount",
    tests: "statement-order",
    edits: [[sql("settlements", "statement-conflicts"), "THEN can_be_undone(amount, earlier, day)", "THEN false"]],
  },
  {
    name: "a swept day that ends one period and begins the next counts once",
    tests: "statement-order",
    edits: [
      [
        sql("banks", "entries"),
        "balance_before(earlier, earlier.last_day) <> later.opening",
        "earlier.opening <> later.opening",
      ],
    ],
  },
  {
    name: "a swept day that is told anew must agree with the period that it ends",
    tests: "statement-order",
    edits: [
      [
        sql("settlements", "statement-conflicts"),
        "balance_before(own, booked_on) = balance_before(old, booked_on)",
        "(own).opening = (old).opening",
      ],
    ],
  },
  {
    name: "a win that overtakes its chargeback awaits its lines",
    tests: "late-webhooks",
    edits: [[sql("disputes", "disputes"), "> greatest(reported_moves(earlier), 1)", "< 0"]],
  },
];
