import { sql } from "./paths.ts";

export const platform = [
  {
    name: "rows that the released code dropped are read again",
    tests: "upgrade",
    edits: [[sql("settlements", "loading"), "AND NOT older.keeps_repeats", "AND false"]],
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
    name: "a merchant key is looked up anew",
    tests: "revoked-keys",
    edits: [["functions/handlers/api.ts", "merchant && authenticate(key)", "merchant"]],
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
    name: "a refund's lookup is bounded",
    tests: "simulator-journal",
    edits: [["functions/psp/stripe/adapter.ts", "--left === 0", "false"]],
  },
  {
    name: "a PSP's answer is recorded after a failover",
    tests: "database-faults",
    edits: [["functions/psp/record-outcome.ts", 'outcome.kind === "not_received" ? db : { query }', "db"]],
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
    name: "a paused endpoint's delivery is not archived",
    tests: "archive",
    edits: [[sql("retention", "archive"), "id = endpoint_id) = 'REMOVED'", "id = endpoint_id) <> 'ACTIVE'"]],
  },
  {
    name: "an erasure stops at another customer",
    tests: "erasure",
    edits: [[sql("retention", "erasure"), "customer_id <> coalesce(customer, '')", "false"]],
  },
];
