export type FunctionName =
  | "api"
  | "webhooks"
  | "operator"
  | "relay"
  | "dispatcher"
  | "sender"
  | "refund-worker"
  | "recovery"
  | "fetch-reports"
  | "ingest"
  | "reconcile"
  | "monitor"
  | "migrate";

/** By job. Each is `cuadre_<name>` in sql/migrations, and has a login of its own. `app` is the back office. */
export const databaseRoles = ["payments", "relay", "monitor", "app"] as const;
export type DatabaseRole = (typeof databaseRoles)[number];

/** What a function may use, besides the database. Each one is a setting and the grant that goes with it. */
export type Access =
  | "PSP_SECRET"
  | "REDIS_URL"
  | "EVENT_BUS"
  | "REFUND_QUEUE_URL"
  | "DELIVERY_QUEUE_URL"
  | "RESULT_QUEUE_URL"
  | "WEBHOOK_KEY_SECRET"
  | "RISK_KEY_SECRET"
  | "QUEUE_URLS"
  | "SETTLEMENT_BUCKET"
  | "LOGIN_SECRETS"
  | "OPERATOR_KEY_SECRET";

export interface FunctionSpec {
  timeoutSeconds: number;
  /** Unless it follows from the peak; see sizes.ts. */
  memoryMb?: number;
  uses: Access[];
}

export const functions: Record<FunctionName, FunctionSpec> = {
  api: {
    timeoutSeconds: 15,
    memoryMb: 512,
    uses: ["PSP_SECRET", "REDIS_URL", "WEBHOOK_KEY_SECRET", "RISK_KEY_SECRET"],
  },
  webhooks: { timeoutSeconds: 10, memoryMb: 512, uses: ["PSP_SECRET"] },
  operator: {
    timeoutSeconds: 25,
    memoryMb: 512,
    uses: ["SETTLEMENT_BUCKET", "QUEUE_URLS", "PSP_SECRET", "REDIS_URL", "RISK_KEY_SECRET"],
  },
  // Two starts of a one-minute schedule can lie almost two minutes apart, and a relay must outlast that gap.
  relay: { timeoutSeconds: 140, uses: ["EVENT_BUS", "REFUND_QUEUE_URL"] },
  dispatcher: { timeoutSeconds: 140, uses: ["DELIVERY_QUEUE_URL", "WEBHOOK_KEY_SECRET"] },
  sender: { timeoutSeconds: 20, memoryMb: 512, uses: ["RESULT_QUEUE_URL"] },
  "refund-worker": { timeoutSeconds: 25, memoryMb: 512, uses: ["PSP_SECRET", "REDIS_URL"] },
  // It takes no new work in its last 22 seconds, and the next one must have started by then.
  recovery: { timeoutSeconds: 90, uses: ["PSP_SECRET", "REDIS_URL", "REFUND_QUEUE_URL"] },
  "fetch-reports": { timeoutSeconds: 900, memoryMb: 1024, uses: ["PSP_SECRET", "SETTLEMENT_BUCKET"] },
  ingest: { timeoutSeconds: 900, memoryMb: 1769, uses: ["SETTLEMENT_BUCKET", "PSP_SECRET"] },
  reconcile: { timeoutSeconds: 900, memoryMb: 1024, uses: ["SETTLEMENT_BUCKET"] },
  monitor: { timeoutSeconds: 30, memoryMb: 256, uses: [] },
  migrate: { timeoutSeconds: 600, memoryMb: 256, uses: ["LOGIN_SECRETS", "OPERATOR_KEY_SECRET"] },
};

/** The sender calls addresses that merchants choose, so it has no login, and runs outside the VPC. */
export const roleOf: Record<FunctionName, DatabaseRole | "owner" | null> = {
  api: "payments",
  webhooks: "payments",
  "refund-worker": "payments",
  recovery: "payments",
  relay: "relay",
  dispatcher: "relay",
  sender: null,
  monitor: "monitor",
  operator: "app",
  "fetch-reports": "app",
  ingest: "app",
  reconcile: "app",
  migrate: "owner",
};

/** What Cuadre writes to the bucket for itself. No account's name can begin so. */
export const PACKS_FOLDER = "_packs/";
export const ARCHIVE_FOLDER = "_archive/";
export const OWN_FOLDERS = [PACKS_FOLDER, ARCHIVE_FOLDER];

export type QueueName = "refunds" | "settlement-files" | "deliveries" | "delivery-results";

export interface QueueSpec {
  consumer: FunctionName;
  fifo: boolean;
}

/** Each consumer gets one message per invocation, so a failure never spends another message's deliveries. */
export const queues: Record<QueueName, QueueSpec> = {
  refunds: { consumer: "refund-worker", fifo: true },
  "settlement-files": { consumer: "ingest", fifo: false },
  deliveries: { consumer: "sender", fifo: false },
  "delivery-results": { consumer: "dispatcher", fifo: false },
};

export const DELIVERIES_BEFORE_DEAD_LETTER = 5;

/** Six times the consumer's timeout, as AWS advises. */
export function visibilitySeconds(queue: QueueName): number {
  return 6 * functions[queues[queue].consumer].timeoutSeconds;
}

export interface Schedule {
  target: FunctionName;
  /** Without it, the schedule fires every minute. */
  dailyAtUtcHour?: number;
  input?: Record<string, unknown>;
}

export const schedules: Record<string, Schedule> = {
  relay: { target: "relay" },
  dispatcher: { target: "dispatcher" },
  recovery: { target: "recovery" },
  "fetch-reports": { target: "fetch-reports" },
  ingest: { target: "ingest" },
  reconcile: { target: "reconcile" },
  monitor: { target: "monitor" },
  "daily-reconciliation": { target: "reconcile", dailyAtUtcHour: 6, input: { daily: true } },
};
