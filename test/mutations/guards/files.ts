import { sql } from "./paths.ts";

export const files = [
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
    edits: [[sql("settlements", "tallies"), "HAVING sum(total) > p_most", "HAVING false"]],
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
    name: "a misplaced quote is refused",
    tests: "readers",
    edits: [["functions/settlements/tabular/delimited.ts", "if (block.hasStrayQuote && ", "if (false && "]],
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
    name: "a copy cannot add fees to a payout",
    tests: ["corrections"],
    edits: [[sql("settlements", "admission"), "  PERFORM refuse_if_copy_adds_to_payout(f);\n", ""]],
  },
];
