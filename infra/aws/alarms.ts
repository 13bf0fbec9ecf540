import { Stack } from "aws-cdk-lib";
import { type Alarm, MathExpression, Metric, TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { Topic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import type { Gauge } from "../../functions/contract/metrics.ts";
import { capacityUsed, ownMetric, period, proxyMetric, type Watched } from "./metrics.ts";

const [MINUTE, HOUR] = [60, 3_600];

/** Each threshold lies beyond what retries and recovery take on a good day. */
const GAUGE_ALARMS: Record<Gauge, { threshold: number; entry: string }> = {
  UndecidedPaymentAge: { threshold: 15 * MINUTE, entry: "undecided-payments" },
  PendingOperationAge: { threshold: HOUR, entry: "undecided-payments" },
  PendingRefundAge: { threshold: 6 * HOUR, entry: "pending-refunds" },
  RecoveryLag: { threshold: 10 * MINUTE, entry: "recovery-is-behind" },
  UnsentEventAge: { threshold: 5 * MINUTE, entry: "unsent-events" },
  DispatchLag: { threshold: 10 * MINUTE, entry: "webhooks-to-merchants" },
  FailedDeliveries: { threshold: 1, entry: "webhooks-to-merchants" },
  DisputesDueSoon: { threshold: 1, entry: "a-dispute-is-due" },
  ReviewsDueSoon: { threshold: 1, entry: "a-review-is-due" },
  WaitingWebhookAge: { threshold: 10 * MINUTE, entry: "waiting-webhooks" },
  WaitingReportAge: { threshold: 3 * HOUR, entry: "reports-that-cannot-be-fetched" },
  LoadingFileAge: { threshold: 3 * HOUR, entry: "files-that-do-not-load" },
  RejectedFiles: { threshold: 1, entry: "files-that-do-not-load" },
  UnfinishedRunAge: { threshold: 6 * HOUR, entry: "a-run-that-does-not-complete" },
  DailyRunAge: { threshold: 26 * HOUR, entry: "a-run-that-does-not-complete" },
  OpenBreaks: { threshold: 1, entry: "open-breaks" },
  MissingFiles: { threshold: 1, entry: "a-missing-file" },
};

interface Rule {
  metric: Metric | MathExpression;
  threshold: number;
  /** A heading of docs/runbook.md. */
  entry: string;
  /** How many minutes, of the last how many, must reach the threshold. */
  minutes?: [number, number];
  /** It is reported every minute, so that its silence is a fault too. */
  isSteady?: boolean;
}

export class Alarms extends Construct {
  readonly topic = new Topic(this, "Topic", { enforceSSL: true });
  readonly all: Alarm[];

  constructor(scope: Construct, id: string, watched: Watched) {
    super(scope, id);

    // The policy that enforces TLS replaces the default one, which let CloudWatch publish.
    this.topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
        actions: ["sns:Publish"],
        resources: [this.topic.topicArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );

    this.all = rulesFor(watched).map(([name, { metric, threshold, entry, minutes, isSteady }]) => {
      const [datapointsToAlarm, evaluationPeriods] = minutes ?? [5, 5];
      const alarm = metric.createAlarm(this, name, {
        alarmName: `${watched.name}-${name}`,
        alarmDescription: `See docs/runbook.md#${entry}`,
        threshold,
        datapointsToAlarm,
        evaluationPeriods,
        treatMissingData: isSteady ? TreatMissingData.BREACHING : TreatMissingData.NOT_BREACHING,
      });
      alarm.addAlarmAction(new SnsAction(this.topic));
      return alarm;
    });
  }
}

function rulesFor(watched: Watched): [name: string, Rule][] {
  const { api, database, functions, messaging } = watched;
  const rules = new Map<string, Rule>();

  function onAny(name: string, metric: Metric, entry: string): void {
    rules.set(name, { metric, entry, threshold: 1, minutes: [1, 5] });
  }

  for (const [gauge, alarm] of Object.entries(GAUGE_ALARMS)) {
    rules.set(gauge, { metric: ownMetric(watched, gauge as Gauge, "Maximum"), isSteady: true, ...alarm });
  }
  onAny("BreakerRefusals", ownMetric(watched, "BreakerRefusals", "Sum"), "psp-outage");
  onAny("PaceRefusals", ownMetric(watched, "PaceRefusals", "Sum"), "a-psp-throttles");
  rules.set("ReportRequestFailures", {
    metric: ownMetric(watched, "ReportRequestFailures", "Sum"),
    threshold: 1,
    minutes: [20, 30],
    entry: "reports-that-cannot-be-fetched",
  });
  rules.set("ServerErrors", {
    metric: new MathExpression({
      expression: "errors / requests",
      usingMetrics: {
        errors: api.metricServerError({ statistic: "Sum" }),
        requests: api.metricCount({ statistic: "Sum" }),
      },
      period,
    }),
    threshold: 0.01,
    minutes: [3, 5],
    entry: "errors",
  });

  for (const [name, fn] of Object.entries(functions)) {
    onAny(`${name}-Errors`, fn.metricErrors({ period }), "errors");
    onAny(`${name}-Throttles`, fn.metricThrottles({ period }), "flash-sale");
  }

  // Secrets Manager tells of a failed rotation only through CloudTrail, and an account may have no trail.
  for (const [login, FunctionName] of Object.entries(database.rotators)) {
    const dimensionsMap = { FunctionName };
    const errors = new Metric({
      namespace: "AWS/Lambda",
      metricName: "Errors",
      dimensionsMap,
      statistic: "Sum",
      period,
    });
    onAny(`${login}-RotationErrors`, errors, "a-rotation-that-fails");
  }

  for (const [name, queue] of Object.entries(messaging.queues)) {
    const deadLetters = messaging.deadLettersOf(queue);
    onAny(`${name}-DeadLetters`, deadLetters.metricApproximateNumberOfMessagesVisible({ period }), "dead-letters");
    rules.set(`${name}-QueueAge`, {
      metric: queue.metricApproximateAgeOfOldestMessage({ period }),
      threshold: HOUR,
      entry: "dead-letters",
    });
  }

  rules.set("DatabaseCapacity", {
    metric: capacityUsed(watched),
    threshold: 90,
    isSteady: true,
    entry: "the-database",
  });
  rules.set("DatabaseBorrowLatency", {
    metric: proxyMetric(watched, "DatabaseConnectionsBorrowLatency", "Average"),
    // Microseconds.
    threshold: 100_000,
    entry: "the-database",
  });
  rules.set("DatabasePinned", {
    // Each of the proxy's own instances reports its share.
    metric: proxyMetric(watched, "DatabaseConnectionsCurrentlySessionPinned", "Sum"),
    // Batch work may pin a few.
    threshold: 50,
    entry: "the-database",
  });
  return [...rules];
}
