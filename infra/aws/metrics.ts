import { Duration } from "aws-cdk-lib";
import type { HttpApi } from "aws-cdk-lib/aws-apigatewayv2";
import { Metric } from "aws-cdk-lib/aws-cloudwatch";
import { METRIC_DIMENSION, METRIC_NAMESPACE, type MetricName } from "../../functions/contract/metrics.ts";
import type { Database } from "./database.ts";
import type { Functions } from "./functions.ts";
import type { Messaging } from "./messaging.ts";

/** What the alarms and the dashboard look at. */
export interface Watched {
  name: string;
  api: HttpApi;
  database: Database;
  functions: Functions["byName"];
  messaging: Messaging;
}

export const period = Duration.minutes(1);

export function ownMetric({ name }: Watched, metricName: MetricName, statistic: string): Metric {
  const dimensionsMap = { [METRIC_DIMENSION]: name };
  return new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic, period });
}

export function proxyMetric({ database }: Watched, metricName: string, statistic: string): Metric {
  const dimensionsMap = { ProxyName: database.proxy.dbProxyName };
  return new Metric({ namespace: "AWS/RDS", metricName, dimensionsMap, statistic, period });
}

export function capacityUsed({ database }: Watched): Metric {
  return database.cluster.metric(database.isServerless ? "ACUUtilization" : "CPUUtilization", {
    statistic: "Maximum",
    period,
  });
}
