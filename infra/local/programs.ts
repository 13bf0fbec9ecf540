import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline/promises";

export interface Program {
  title: string;
  executable: string;
  oldestVersion: number;
  packages: { apt: string; brew: string; conda: string };
}

export const isRoot = process.getuid?.() === 0;

const PATH = (process.env.PATH ?? "").split(delimiter);

/** The folder that holds the program. Installs it with the machine's package manager if there is none. */
export async function folderOf(program: Program): Promise<string> {
  const present = find(program);
  if (present) return present;

  const command = installCommand(program);
  if (command && (await mayRun(program, command))) spawnSync("sh", ["-c", command], { stdio: ["inherit", 2, 2] });

  const installed = find(program);
  if (installed) return installed;
  throw new Error(
    `${program.title} ${program.oldestVersion} or later is needed. ${command ? `Run: ${command}` : "Install it."}`,
  );
}

// The database server of a root user runs as nobody, who cannot read root's home.
function condaPrefix({ packages }: Program): string {
  return join(isRoot ? "/opt" : join(homedir(), ".cache"), `cuadre-${packages.conda}`);
}

function find(program: Program): string | undefined {
  // Debian and Homebrew keep PostgreSQL off the PATH.
  const packaged = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"].flatMap((parent) =>
    (existsSync(parent) ? readdirSync(parent) : []).map((name) => join(parent, name, "bin")),
  );
  return [...packaged, ...PATH, "/usr/sbin", join(condaPrefix(program), "bin")].find((folder) => {
    const file = join(folder, program.executable);
    const version = existsSync(file) ? spawnSync(file, ["--version"], { encoding: "utf8" }).stdout : "";
    return Number(/\d+/.exec(version ?? "")?.[0]) >= program.oldestVersion;
  });
}

function installCommand(program: Program): string | undefined {
  const { packages } = program;
  const has = (name: string): boolean => PATH.some((folder) => existsSync(join(folder, name)));
  const apt = (sudo: string): string =>
    `${sudo}apt-get update && ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${packages.apt}`;

  if (has("apt-get") && isRoot) return apt("");
  if (has("brew")) return `brew install ${packages.brew}`;
  if (has("micromamba")) return `micromamba create -y -p '${condaPrefix(program)}' -c conda-forge ${packages.conda}`;
  return has("apt-get") ? apt("sudo ") : undefined;
}

async function mayRun({ title }: Program, command: string): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${title} is not installed. Run \`${command}\`? [Y/n] `);
  terminal.close();
  return !/^n/i.test(answer.trim());
}
