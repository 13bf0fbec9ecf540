import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import type { Context, S3Event, S3EventRecord, SQSEvent } from "aws-lambda";
import { OWN_FOLDERS } from "../contract/topology.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import { describe } from "../platform/log.ts";
import type { Handler } from "../platform/middleware.ts";
import { credentialsByAccount, identitiesOf } from "../psp/accounts.ts";
import { openReport } from "../psp/open-report.ts";
import { type Arrival, type FileStore, loadDueFile, registerFile } from "../settlements/ingest.ts";
import { openStatements } from "../settlements/statements/open-statements.ts";
import { lambda, type Runtime } from "./wiring.ts";

/** The queue tells of new files. The schedule, which has no records, carries on with one that is unfinished. */
export function create({ config, db, log, readSecret }: Runtime): Handler<Partial<SQSEvent>, void> {
  const bucket = settlementBucket(config);

  async function load(context: Context, id?: string): Promise<void> {
    const finished = new AbortController();
    const deadline = setTimeout(() => finished.abort(), context.getRemainingTimeInMillis());
    const store: FileStore = {
      open: async ({ key, version, afterRow, timeZone, layout }) =>
        openReport((await bucket.read(key, version, finished.signal)).body, timeZone, afterRow, layout),
      openStatements: async ({ key, version, layout }) =>
        openStatements((await bucket.read(key, version, finished.signal)).body, layout ?? undefined),
      async describe({ key, version }) {
        const { body, uploadId } = await bucket.read(key, version, finished.signal);
        const hash = createHash("sha256");
        await pipeline(body, hash);
        return { sha256: hash.digest("hex"), uploadId };
      },
      identities: async () => identitiesOf(await readSecret(config.granted("PSP_SECRET"), credentialsByAccount)),
    };
    try {
      const file = await loadDueFile(db, store, context, id);
      if (file) log[file.rejection ? "warn" : "info"](`A settlement file is ${file.status}`, { file });
    } catch (error) {
      log.error("A settlement file will be tried again", describe(error));
    } finally {
      // An unread body would keep its socket.
      clearTimeout(deadline);
      finished.abort();
    }
  }

  return async ({ Records: messages }, context) => {
    if (!messages) return load(context);

    const ids: string[] = [];
    for (const { body } of messages) {
      // S3's test message has no records.
      const { Records: records = [] }: Partial<S3Event> = JSON.parse(body);
      for (const arrival of records.map(arrivalOf).filter(isToLoad)) ids.push(await registerFile(db, arrival));
    }
    for (const id of ids) await load(context, id);
  };
}

function arrivalOf({ eventTime, s3: { object } }: S3EventRecord): Arrival {
  const key = decodeURIComponent(object.key.replaceAll("+", " "));
  return { key, version: object.versionId ?? "null", bytes: object.size, receivedAt: new Date(eventTime) };
}

function isToLoad({ key, bytes }: Arrival): boolean {
  return (bytes > 0 || !key.endsWith("/")) && !OWN_FOLDERS.some((folder) => key.startsWith(folder));
}

export const handler = lambda(create);
