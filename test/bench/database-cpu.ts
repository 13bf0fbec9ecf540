import { readFileSync } from "node:fs";
import { column } from "../../functions/platform/database.ts";

/** In milliseconds, of all the server's processes, by Linux's own count. None may end meanwhile. */
export async function databaseCpuOf({ owner }, work) {
  async function spent() {
    const pids = await column(owner, "SELECT pid FROM pg_stat_activity WHERE backend_type <> 'autovacuum worker'");
    return new Map(pids.map((pid) => [pid, Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6]));
  }
  const before = await spent();
  await work();
  return [...(await spent())].reduce((sum, [pid, ms]) => sum + ms - (before.get(pid) ?? 0), 0);
}

export async function inParallel(times, work, callers = 4) {
  let next = 0;
  async function call() {
    while (next < times) await work(next++);
  }
  await Promise.all(Array.from({ length: callers }, call));
}
