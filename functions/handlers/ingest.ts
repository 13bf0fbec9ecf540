import type { Context, S3Event, S3EventRecord, SQSEvent } from "aws-lambda";
import { ingestFile } from "../core/settlements/ingest.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import { openReport } from "../psp/open-report.ts";
import { type Handler, lambda, type Runtime } from "./wiring.ts";

export function create({ config, db, log }: Runtime): Handler<SQSEvent, void> {
  const bucket = settlementBucket(config);

  async function ingest({ eventTime, s3: { object } }: S3EventRecord, context: Context): Promise<void> {
    const key = decodeURIComponent(object.key.replaceAll("+", " "));
    const isFolder = key.endsWith("/") && object.size === 0;
    if (isFolder) return;

    const version = object.versionId ?? "null";
    const finished = new AbortController();
    const deadline = setTimeout(() => finished.abort(), context.getRemainingTimeInMillis());
    try {
      const file = await ingestFile(db, {
        key,
        version,
        bytes: object.size,
        receivedAt: new Date(eventTime),
        open: async (timeZone) => openReport(await bucket.read(key, version, finished.signal), timeZone),
      });
      log[file.rejection ? "warn" : "info"]("A settlement file arrived", { file });
    } finally {
      // An unread body would keep its socket.
      clearTimeout(deadline);
      finished.abort();
    }
  }

  return async ({ Records: messages }, context) => {
    for (const { body } of messages) {
      // S3's test message has no records.
      const { Records: arrivals = [] }: Partial<S3Event> = JSON.parse(body);
      for (const arrival of arrivals) await ingest(arrival, context);
    }
  };
}

export const handler = lambda(create);
