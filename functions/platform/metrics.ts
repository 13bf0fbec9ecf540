import {
  METRIC_DIMENSION,
  METRIC_NAMESPACE,
  type Measurements,
  type MetricName,
  metricUnits,
} from "../contract/metrics.ts";

/** The fields that make CloudWatch take metrics from a log line, so that measuring needs no call and no grant. */
export function embeddedMetrics(deployment: string, values: Measurements): Record<string, unknown> {
  const Metrics = Object.keys(values).map((Name) => ({ Name, Unit: metricUnits[Name as MetricName] }));
  return {
    _aws: {
      Timestamp: Date.now(),
      CloudWatchMetrics: [{ Namespace: METRIC_NAMESPACE, Dimensions: [[METRIC_DIMENSION]], Metrics }],
    },
    [METRIC_DIMENSION]: deployment,
    ...values,
  };
}
