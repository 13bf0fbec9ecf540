import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { buildSync, type OutputFile } from "esbuild";
import { SOURCES } from "./sources.ts";

let built: OutputFile[] | undefined;

/** Writes the files that the operator function serves, for its bundle and for a local run alike. Returns the directory. */
export function buildConsole(directory: string): string {
  built ??= buildSync({
    absWorkingDir: join(SOURCES, "functions/console"),
    entryPoints: ["index.html", "icon.svg", "main.tsx", { in: "styles/main.css", out: "main" }],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "built",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    // An installed package has no tsconfig.json.
    tsconfigRaw: {},
    jsx: "automatic",
    jsxImportSource: "preact",
  }).outputFiles;

  mkdirSync(directory, { recursive: true });
  for (const { path, contents } of built) writeFileSync(join(directory, basename(path)), contents);
  return directory;
}
