import { createHash } from "node:crypto";
import { PACKS_FOLDER } from "../contract/topology.ts";
import { call } from "../platform/calls.ts";
import type { Database, Queryable } from "../platform/database.ts";
import { repeatSteps } from "../platform/steps.ts";
import type { Budget } from "../platform/time.ts";
import { type Draft, nextDraft, type Pack } from "./drafts.ts";

/** Returns the stored object's version. */
export type Store = (key: string, bytes: AsyncIterable<Uint8Array>) => Promise<string>;

/** Locks the month that was asked for, and writes its pack, one file to a step. */
export async function advanceCloses(db: Database, store: Store, budget: Budget): Promise<void> {
  await db.transaction((transaction) => call(transaction, "lock_queued_month", {}));
  await repeatSteps(db, budget, async (transaction) => {
    const pack = (await call(transaction, "take_unwritten_pack", {})) as Pack | null;
    if (!pack) return false;
    const draft = nextDraft(transaction, pack);
    await (draft ? write(transaction, store, pack, draft) : call(transaction, "finish_close", { id: pack.id }));
    return true;
  });
}

async function write(db: Queryable, store: Store, { id, facts }: Pack, { name, texts, notes }: Draft): Promise<void> {
  const [key, hash] = [`${PACKS_FOLDER}${facts.month}/${id}/${name}`, createHash("sha256")];
  let bytes = 0;
  async function* measured(): AsyncGenerator<Buffer> {
    for await (const text of texts) {
      const chunk = Buffer.from(text);
      hash.update(chunk);
      bytes += chunk.length;
      yield chunk;
    }
  }
  const version = await store(key, measured());
  const written = JSON.stringify({ name, bytes, sha256: hash.digest("hex"), ...notes?.() });
  await db.query("INSERT INTO pack_files (close_id, name, object_key, version, written) VALUES ($1, $2, $3, $4, $5)", [
    id,
    name,
    key,
    version,
    written,
  ]);
}
