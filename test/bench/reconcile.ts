import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { from as copyFrom } from "pg-copy-streams";
import { scalar } from "../../functions/platform/database.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { tally } from "../support/risk.ts";
import { history, START } from "./history.ts";
import { interleave, median, secondsFor } from "./measure.ts";
import { bundledHandlers } from "./rig.ts";
import { COLUMNS, paymentsIn, writeExport, writeSettlementFile } from "./settlement-file.ts";

const ROUNDS = 3;

export const BREAKS_BY_REASON =
  "SELECT json_object_agg(reason, count) FROM (SELECT reason, count(*) FROM breaks GROUP BY 1) reasons";

// Back to the moment before the file came, with a run waiting whose clock lies past the account's lag. The run has as many
// payments to check against the ledger as the file has lines.
export const resetFor = (lines) => `
  TRUNCATE settlement_files, settlement_lines, line_matches, batches, breaks, awaited_records CASCADE;
  DELETE FROM ledger_transfers WHERE posted_at > now() - interval '1 hour' AND payment_id IS NULL;
  INSERT INTO awaited_records (record_id, since, is_change, psp_account)
  SELECT record_id, at, false, account FROM ${history(paymentsIn(lines))}, unnest(ARRAY[id, refund_id]) record_id
   WHERE record_id = id OR is_refunded;
  UPDATE reconciliation_runs SET last_event_id = (SELECT max(id) - ${lines} FROM outbox);
  INSERT INTO reconciliation_runs (as_of) VALUES (now() + interval '7 days')`;

/** Into a logged table of text, with no index. */
async function secondsToCopy(owner, path) {
  await owner.query(`DROP TABLE IF EXISTS raw; CREATE TABLE raw (${COLUMNS.map((column) => `${column} text`)})`);
  await owner.query("CHECKPOINT");
  return secondsFor(() =>
    owner.transaction(({ client }) =>
      pipeline(createReadStream(path), client.query(copyFrom("COPY raw FROM STDIN (FORMAT csv, HEADER)"))),
    ),
  );
}

/** The whole command, with the start of its own PostgreSQL server. */
export async function commandVsCopy({ cleanup, rig: { owner } }) {
  const directory = await scratchDirectory(cleanup);
  const [report, ours] = [join(directory, "report.csv"), join(directory, "ours.csv")];
  await owner.query(START);
  const planted = await writeSettlementFile(owner, report, 1_000_000);
  await writeExport(owner, ours, 1_000_000);

  function command() {
    const { stdout } = spawnSync(
      "node",
      ["cli/cuadre.js", "reconcile", report, "--ours", ours, "--from", "2000-01-01", "--json"],
      { maxBuffer: 2 ** 30 },
    );
    const reasons = JSON.parse(stdout).breaks.map(({ reason }) => reason);
    deepStrictEqual(tally(reasons), planted);
  }
  const seconds = await interleave(ROUNDS, {
    command: () => secondsFor(command),
    copy: () => secondsToCopy(owner, report),
  });
  return { commandVsCopy: median(seconds.command) / median(seconds.copy), commandSeconds: median(seconds.command) };
}

export async function reconcile({ cleanup, fullRig }) {
  const rig = await fullRig();
  const { owner, aws } = rig;
  const directory = await scratchDirectory(cleanup);
  const peakMbOf = await bundledHandlers(cleanup, rig, ["ingest", "reconcile"]);

  async function sideFor(lines) {
    const path = join(directory, `${lines}.csv`);
    const planted = await writeSettlementFile(owner, path, lines);

    return async () => {
      await owner.query(resetFor(lines));
      await aws.bucket.put("adyen/report.csv", createReadStream(path));
      await owner.query("CHECKPOINT");
      const peaks = [];
      const load = await secondsFor(() =>
        aws.queues.consume("settlement-files", 0, async (event) => peaks.push(await peakMbOf("ingest", event))),
      );
      const run = await secondsFor(async () => peaks.push(await peakMbOf("reconcile", {})));

      deepStrictEqual(await scalar(owner, BREAKS_BY_REASON), planted);
      return { load, run, seconds: load + run, peakMb: Math.max(...peaks) };
    };
  }

  const copy = async () => ({ seconds: await secondsToCopy(owner, join(directory, "1000000.csv")) });
  const results = await interleave(ROUNDS, { small: await sideFor(100_000), copy, large: await sideFor(1_000_000) });
  const of = (side, figure = "seconds") => median(results[side].map((result) => result[figure]));
  return {
    reconcileVsCopy: of("large") / of("copy"),
    reconcileTenfoldTime: of("large") / of("small"),
    reconcileTenfoldMemory: of("large", "peakMb") / of("small", "peakMb"),
    reconcilePeakMb: of("large", "peakMb"),
    loadSeconds: of("large", "load"),
    runSeconds: of("large", "run"),
    copySeconds: of("copy"),
    smallFileSeconds: of("small"),
  };
}
