import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../../infra/local/http.ts";
import { folderOf, isRoot } from "../../infra/local/programs.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";

export const PGBOUNCER = {
  title: "PgBouncer",
  executable: "pgbouncer",
  oldestVersion: 1,
  packages: { apt: "pgbouncer", brew: "pgbouncer", conda: "pgbouncer" },
};

const NOBODY = 65534;

/** A pooler that lends a connection for one transaction, and wipes its session after each. Returns the URL through it. */
export async function startPgbouncer(cleanup, databaseUrl, logins) {
  const [directory, port, database] = [await scratchDirectory(cleanup), await freePort(), new URL(databaseUrl)];
  const [users, settings] = [join(directory, "users"), join(directory, "pgbouncer.ini")];
  writeFileSync(users, logins.map(({ username, password }) => `"${username}" "${password}"\n`).join(""));
  writeFileSync(
    settings,
    `[databases]
* = host=${database.hostname} port=${database.port || 5432}
[pgbouncer]
listen_addr = ${LOOPBACK}
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${users}
pool_mode = transaction
default_pool_size = 2
server_reset_query = DISCARD ALL
server_reset_query_always = 1
`,
  );
  // It refuses to run as root.
  if (isRoot) for (const path of [directory, users, settings]) chownSync(path, NOBODY, NOBODY);

  const server = spawn(join(await folderOf(PGBOUNCER), PGBOUNCER.executable), [settings], {
    stdio: ["ignore", "ignore", "pipe"],
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  });
  const exited = once(server, "exit");
  cleanup.add(() => Promise.all([server.kill("SIGKILL"), exited]));
  await new Promise((ready, fail) => {
    let said = "";
    server.stderr.on("data", (text) => {
      said += text;
      if (said.includes("process up")) ready();
    });
    exited.then(() => fail(new Error(`PgBouncer did not start: ${said}`)), fail);
  });
  return Object.assign(database, { host: `${LOOPBACK}:${port}` }).href;
}
