export const METRIC_NAMESPACE = "Cuadre";

/** Tells the metrics of two deployments in one account apart. */
export const METRIC_DIMENSION = "Deployment";

/** The monitor reports each one every minute, so silence is a fault. An age is that of the oldest, or else zero. */
export const gauges = {
  UndecidedPaymentAge: "Seconds",
  PendingOperationAge: "Seconds",
  PendingRefundAge: "Seconds",
  RecoveryLag: "Seconds",
  UnsentEventAge: "Seconds",
  WaitingWebhookAge: "Seconds",
  WaitingReportAge: "Seconds",
  LoadingFileAge: "Seconds",
  UnfinishedRunAge: "Seconds",
  DailyRunAge: "Seconds",
  DispatchLag: "Seconds",
  FailedDeliveries: "Count",
  DisputesDueSoon: "Count",
  ReviewsDueSoon: "Count",
  RejectedFiles: "Count",
  OpenBreaks: "Count",
  MissingFiles: "Count",
} as const;

/** Reported as things happen. */
export const samples = {
  PspLatency: "Milliseconds",
  PspFailures: "Count",
  BreakerRefusals: "Count",
  PaceRefusals: "Count",
  ReportRequestFailures: "Count",
} as const;

export const metricUnits = { ...gauges, ...samples };

export type Gauge = keyof typeof gauges;
export type MetricName = keyof typeof metricUnits;
export type Measurements = Partial<Record<MetricName, number>>;
