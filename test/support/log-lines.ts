import { onTestFinished, vi } from "vitest";

/** What the functions log from now until the test ends, as CloudWatch would get it. Needs LOG_LEVEL=INFO. */
export function captureLog() {
  const lines = [];
  for (const stream of [process.stdout, process.stderr]) {
    const write = vi.spyOn(stream, "write").mockImplementation((text) => {
      if (String(text).startsWith("{")) lines.push(JSON.parse(text));
      return true;
    });
    onTestFinished(() => write.mockRestore());
  }
  return lines;
}

/** The metrics that CloudWatch would take from these lines. */
export function metricsIn(lines) {
  return lines.flatMap((line) =>
    (line._aws?.CloudWatchMetrics ?? []).flatMap(({ Namespace, Dimensions: [dimensions], Metrics }) =>
      Metrics.map(({ Name }) => ({
        Namespace,
        MetricName: Name,
        Dimensions: dimensions.map((name) => ({ Name: name, Value: line[name] })),
        value: line[Name],
      })),
    ),
  );
}
