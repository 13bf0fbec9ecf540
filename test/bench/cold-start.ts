import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { bundle } from "../../infra/aws/bundle.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { medians } from "./measure.ts";

const TIME_IMPORT =
  "const start = performance.now(); await import(process.argv[1]); console.log(performance.now() - start)";

export async function coldStartVsMinimal({ cleanup }) {
  const directory = await scratchDirectory(cleanup);
  const importOf = (entry, name) => {
    const file = join(directory, name);
    bundle(entry, file);
    return () => Number(execFileSync(process.execPath, ["--input-type=module", "--eval", TIME_IMPORT, file]));
  };
  const { api, minimal } = await medians(21, {
    api: importOf("functions/handlers/api.ts", "api.mjs"),
    minimal: importOf("test/bench/minimal-handler.ts", "minimal.mjs"),
  });
  return { coldStartVsMinimal: api / minimal, apiImportMs: api, minimalImportMs: minimal };
}
