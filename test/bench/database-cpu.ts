import { readFileSync } from "node:fs";
import { scalar } from "../../functions/platform/database.ts";

const textOf = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const statOf = (pid) => textOf(pid, "stat").split(") ")[1].split(" ").map(Number);

/** In milliseconds, of all the server's processes, by Linux's own count. */
export async function databaseCpuOf({ owner }, work) {
  const [, server] = statOf(await scalar(owner, "SELECT pg_backend_pid()"));
  function spent() {
    const living = textOf(server, `task/${server}/children`).trim().split(" ");
    const [endedUser, endedSystem] = statOf(server).slice(13);
    return living.reduce(
      (ms, pid) => ms + Number.parseInt(textOf(pid, "schedstat"), 10) / 1e6,
      10 * (endedUser + endedSystem),
    );
  }
  const before = spent();
  await work();
  return spent() - before;
}

export async function inParallel(times, work, callers = 4) {
  let next = 0;
  async function call() {
    while (next < times) await work(next++);
  }
  await Promise.all(Array.from({ length: callers }, call));
}
