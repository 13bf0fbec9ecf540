import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { freePort, LOOPBACK } from "./http.ts";
import { folderOf, isRoot, type Program } from "./programs.ts";

export interface Cluster {
  url: string;
  stop(): Promise<void>;
}

const POSTGRESQL: Program = {
  title: "PostgreSQL",
  executable: "postgres",
  oldestVersion: 15,
  packages: { apt: "postgresql", brew: "postgresql@17", conda: "postgresql" },
};

const THROWAWAY = ["--fsync=off", "--full_page_writes=off", "--shared_buffers=512MB"];
const NOBODY = 65534;
const START_PATIENCE_MS = 10_000;

// The server stops when our end of its standard input closes, so that not even `kill -9` leaves it behind.
const UNTIL_STDIN_CLOSES = `exec 4<&0; ( (read -r _ <&4; kill -INT $$) >/dev/null 2>&1 & ); exec "$@"`;

/** A private cluster in `directory`, made on first use. */
export async function startCluster(directory: string, { isDurable }: { isDurable: boolean }): Promise<Cluster> {
  const binaries = await folderOf(POSTGRESQL);
  const password = preparePassword(directory);

  // PostgreSQL refuses to run as root, and nobody may not pass through a root's folders. An open descriptor gets it there.
  const [folder, log] = [fs.openSync(directory, "r"), fs.openSync(join(directory, "log"), "a")];
  const seenAs = isRoot ? "/dev/fd/3" : directory;
  const options: SpawnOptions = {
    cwd: "/",
    env: { PATH: process.env.PATH, LC_ALL: "C" },
    stdio: ["pipe", log, log, folder],
    detached: true,
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  const failure = (): Error => {
    const lastLines = fs.readFileSync(join(directory, "log"), "utf8").trim().split("\n").slice(-2).join("\n");
    return new Error(`PostgreSQL did not start in ${directory}:\n${lastLines}`);
  };

  try {
    if (!fs.existsSync(join(directory, "data"))) {
      fs.rmSync(join(directory, "unfinished"), { recursive: true, force: true });
      const initdb = [
        "-D",
        `${seenAs}/unfinished`,
        "-U",
        "cuadre",
        `--pwfile=${seenAs}/password`,
        "-A",
        "scram-sha-256",
        "-E",
        "UTF8",
      ];
      const [exitCode] = await once(
        spawn(join(binaries, "initdb"), isDurable ? initdb : [...initdb, "--no-sync"], options),
        "exit",
      );
      if (exitCode !== 0) throw failure();
      fs.renameSync(join(directory, "unfinished"), join(directory, "data"));
    }

    // The server of a run that was killed may still be shutting down.
    for (const giveUpAt = Date.now() + START_PATIENCE_MS; Date.now() < giveUpAt; await sleep(250)) {
      const port = await freePort();
      // Terse, because an error's detail can quote a row with its payment token.
      const settings = [
        "-h",
        LOOPBACK,
        "-p",
        port,
        "-k",
        "",
        ...(isDurable ? [] : THROWAWAY),
        "--log_error_verbosity=terse",
        "--max_wal_size=4GB",
        "--max_connections=200",
      ];
      const server = spawn(
        "sh",
        ["-c", UNTIL_STDIN_CLOSES, "sh", join(binaries, "postgres"), "-D", `${seenAs}/data`, ...settings],
        options,
      );
      const exited = once(server, "exit");
      const url = `postgres://cuadre:${password}@${LOOPBACK}:${port}/postgres`;

      if (await comesUp(server, url)) {
        return {
          url,
          async stop() {
            server.stdin?.end();
            await exited;
          },
        };
      }
    }
    throw failure();
  } finally {
    fs.closeSync(folder);
    fs.closeSync(log);
  }
}

function preparePassword(directory: string): string {
  const file = join(directory, "password");
  if (!fs.existsSync(file)) {
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    fs.writeFileSync(file, randomBytes(24).toString("hex"), { mode: 0o600 });
  }
  if (isRoot) for (const path of [directory, file]) fs.chownSync(path, NOBODY, NOBODY);
  return fs.readFileSync(file, "utf8");
}

async function comesUp(server: ChildProcess, url: string): Promise<boolean> {
  while (server.exitCode === null && server.signalCode === null) {
    const client = new pg.Client({ connectionString: url, ssl: false });
    try {
      await client.connect();
      await client.end();
      return true;
    } catch {
      await sleep(30);
    }
  }
  return false;
}
