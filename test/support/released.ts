import { execSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { resolve } from "node:path";

export const FORMAT_1 = "9b8e401";

/** A released commit with its own dependencies, from this repository's history. It is kept for the next run. */
export async function released(commit) {
  const folder = resolve(".cache", commit);
  if (!existsSync(folder)) {
    const unfinished = `${folder}.new`;
    rmSync(unfinished, { recursive: true, force: true });
    mkdirSync(unfinished, { recursive: true });
    execSync(
      `git archive ${commit} functions infra sql package.json package-lock.json tsconfig.json .npmrc | tar -x -C '${unfinished}'`,
    );
    execSync("npm ci --omit=dev --omit=peer --prefer-offline --no-audit --loglevel=error --ignore-scripts", {
      cwd: unfinished,
    });
    renameSync(unfinished, folder);
  }
  return {
    ...(await import(`${folder}/infra/local/system.ts`)),
    ...(await import(`${folder}/infra/local/lambdas.ts`)),
  };
}
