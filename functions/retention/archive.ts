import { Readable } from "node:stream";
import { createGzip } from "node:zlib";
import type { Store } from "../closing/write-pack.ts";
import { ARCHIVE_FOLDER } from "../contract/topology.ts";
import { callSet } from "../platform/calls.ts";
import type { Database } from "../platform/database.ts";
import { repeatSteps } from "../platform/steps.ts";
import type { Budget } from "../platform/time.ts";

const ROWS_PER_STEP = 10_000;

/** A step's deletes commit only after the bucket has its rows. */
export function advanceArchive(db: Database, store: Store, budget: Budget): Promise<void> {
  return repeatSteps(db, budget, async (transaction) => {
    const objects = await callSet(transaction, "take_for_archive", { most: ROWS_PER_STEP });
    for (const { name, lines } of objects.filter(({ lines }) => lines))
      await store(`${ARCHIVE_FOLDER}${name}.json.gz`, Readable.from([lines]).pipe(createGzip()));
    return objects.length > 0;
  });
}
