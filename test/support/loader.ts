import { createHash, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { NO_DEADLINE } from "../../functions/platform/time.ts";
import { openReport } from "../../functions/psp/open-report.ts";
import { advanceRuns, queueRun } from "../../functions/reconciliation/runs.ts";
import { loadDueFile, registerFile } from "../../functions/settlements/ingest.ts";
import { openStatements } from "../../functions/settlements/statements/open-statements.ts";
import { expectUpload, requestWithdrawal } from "../../functions/settlements/uploads.ts";

/** As a socket gives them. */
function* inPieces(bytes) {
  for (let start = 0; start < bytes.length; start += 65_536) yield bytes.subarray(start, start + 65_536);
}

/** The real loader and runs with no bucket or queue around them, for work that takes hundreds of files. */
export function loaderOn(db) {
  const objects = new Map();
  const store = {
    open: ({ version, timeZone, afterRow, layout }) =>
      openReport(Readable.from(inPieces(objects.get(version).bytes)), timeZone, afterRow, layout),
    openStatements: ({ version, layout }) =>
      openStatements(Readable.from([objects.get(version).bytes]), layout ?? undefined),
    describe: async ({ version }) => objects.get(version),
  };

  return {
    async upload(account, content, { replaces, budget = NO_DEADLINE } = {}) {
      const [version, bytes] = [randomUUID(), Buffer.from(content)];
      const sha256 = createHash("sha256").update(bytes).digest("hex");
      objects.set(version, { bytes, sha256, uploadId: await expectUpload(db, "fay", replaces) });
      const arrival = { key: `${account}/report.csv`, version, bytes: bytes.length, receivedAt: new Date() };
      return loadDueFile(db, store, budget, await registerFile(db, arrival));
    },

    async withdraw({ id }, budget = NO_DEADLINE) {
      await requestWithdrawal(db, id, "fay", "Wrong file");
      return loadDueFile(db, store, budget, id);
    },

    /** As the schedule does once the leases have run out. */
    async carryOn(budget = NO_DEADLINE) {
      await db.query("UPDATE settlement_files SET due_at = now() WHERE due_at IS NOT NULL");
      return loadDueFile(db, store, budget);
    },

    async run() {
      await queueRun(db, "fay");
      await advanceRuns(db, NO_DEADLINE);
    },
  };
}
