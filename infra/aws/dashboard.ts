import { AlarmStatusWidget, Dashboard, GraphWidget, type IAlarm, type IMetric } from "aws-cdk-lib/aws-cloudwatch";
import type { Construct } from "constructs";
import type { Gauge } from "../../functions/contract/metrics.ts";
import { capacityUsed, ownMetric, period, proxyMetric, type Watched } from "./metrics.ts";

export function createDashboard(scope: Construct, watched: Watched, alarms: IAlarm[]): Dashboard {
  const { name, api, functions, messaging } = watched;
  const graph = (title: string, left: IMetric[], right: IMetric[] = []): GraphWidget =>
    new GraphWidget({ title, left, right, width: 8 });
  const gauges = (...names: Gauge[]): IMetric[] => names.map((gauge) => ownMetric(watched, gauge, "Maximum"));
  const ofFunctions = (metric: string, statistic: string): IMetric[] =>
    Object.entries(functions).map(([label, fn]) => fn.metric(metric, { label, statistic, period }));
  const deadLetters = Object.entries(messaging.queues).map(([label, queue]) =>
    messaging.deadLettersOf(queue).metricApproximateNumberOfMessagesVisible({ label, period }),
  );
  const sum = { statistic: "Sum", period };

  return new Dashboard(scope, "Dashboard", {
    dashboardName: name,
    widgets: [
      [new AlarmStatusWidget({ title: "Alarms", alarms, width: 24, height: 7 })],
      [
        graph("Requests", [api.metricCount(sum), api.metricClientError(sum), api.metricServerError(sum)]),
        graph("Latency, p99", [
          api.metricLatency({ statistic: "p99", period }),
          ownMetric(watched, "PspLatency", "p99"),
        ]),
        graph("PSP", [
          ownMetric(watched, "PspFailures", "Sum"),
          ownMetric(watched, "BreakerRefusals", "Sum"),
          ownMetric(watched, "PaceRefusals", "Sum"),
        ]),
      ],
      [
        graph("Oldest unknown outcome", gauges("UndecidedPaymentAge", "PendingOperationAge", "PendingRefundAge")),
        graph("Oldest waiting work", gauges("UnsentEventAge", "DispatchLag", "WaitingWebhookAge", "RecoveryLag")),
        graph("Dead letters", deadLetters, gauges("FailedDeliveries")),
      ],
      [
        graph("Files", gauges("WaitingReportAge", "LoadingFileAge"), gauges("RejectedFiles")),
        graph("Runs", gauges("UnfinishedRunAge", "DailyRunAge")),
        graph("Waiting for a person", gauges("OpenBreaks", "MissingFiles", "DisputesDueSoon", "ReviewsDueSoon")),
      ],
      [
        graph("Function errors", ofFunctions("Errors", "Sum")),
        graph("Function instances", ofFunctions("ConcurrentExecutions", "Maximum")),
        graph(
          "Database",
          [capacityUsed(watched)],
          [proxyMetric(watched, "DatabaseConnectionsBorrowLatency", "Average")],
        ),
      ],
    ],
  });
}
