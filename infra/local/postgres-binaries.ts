import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline/promises";

const OLDEST_VERSION = 15;

export const isRoot = process.getuid?.() === 0;

// The server of a root user runs as nobody, who cannot read root's home.
const CONDA_PREFIX = isRoot ? "/opt/cuadre-postgresql" : join(homedir(), ".cache", "cuadre-postgresql");
const PATH = (process.env.PATH ?? "").split(delimiter);

/** The folder that holds `initdb` and `postgres`. Installs them if this machine has none. */
export async function postgresBinaries(): Promise<string> {
  const present = findBinaries();
  if (present) return present;

  const command = installCommand();
  if (command && (await mayRun(command))) spawnSync("sh", ["-c", command], { stdio: ["inherit", 2, 2] });

  const installed = findBinaries();
  if (installed) return installed;
  const advice = command ? `Run: ${command}` : "Install it from https://www.postgresql.org/download/";
  throw new Error(`PostgreSQL ${OLDEST_VERSION} or later is needed, or a DATABASE_URL. ${advice}`);
}

function findBinaries(): string | undefined {
  const packaged = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"].flatMap((parent) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((name) => /^(\d+|postgresql.*)$/.test(name))
      .map((name) => join(parent, name, "bin")),
  );
  return [...packaged, ...PATH, join(CONDA_PREFIX, "bin")].find((folder) => {
    if (!existsSync(join(folder, "initdb"))) return false;
    const version = spawnSync(join(folder, "postgres"), ["--version"], { encoding: "utf8" }).stdout;
    return Number(/\d+/.exec(version ?? "")?.[0]) >= OLDEST_VERSION;
  });
}

function installCommand(): string | undefined {
  const has = (program: string): boolean => PATH.some((folder) => existsSync(join(folder, program)));
  const apt = (sudo: string): string =>
    `${sudo}apt-get update && ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql`;

  if (has("apt-get") && isRoot) return apt("");
  if (has("brew")) return "brew install postgresql@17";
  if (has("micromamba")) return `micromamba create -y -p '${CONDA_PREFIX}' -c conda-forge postgresql`;
  return has("apt-get") ? apt("sudo ") : undefined;
}

async function mayRun(command: string): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`PostgreSQL is not installed. Run \`${command}\`? [Y/n] `);
  terminal.close();
  return !/^n/i.test(answer.trim());
}
