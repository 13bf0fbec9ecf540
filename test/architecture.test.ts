import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const sources = ["functions", "infra", "cli", "sdk", "examples"]
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
  .filter((path) => /\.[jt]sx?$/.test(path))
  .map((path) => {
    const text = readFileSync(path, "utf8");
    const names = [...text.matchAll(/(?:from |import\(?\s?)"([^"]+)"/g)].map(([, name]) => name);
    return { path, text, imports: names.map((name) => (name.startsWith(".") ? join(dirname(path), name) : name)) };
  });

// Each may use only those before it, in TypeScript and in SQL.
const CAPABILITIES = [
  ...[
    "access",
    "ledger",
    "findings",
    "risk",
    "payment-methods",
    "payments",
    "reviews",
    "disputes",
    "refunds",
    "outbox",
    "endpoints",
    "orders",
    "banks",
  ],
  ...["reconciliation", "settlements", "imports", "psp-webhooks", "breaks", "closing", "reporting", "recovery"],
  "retention",
];
const folderOf = (path) => path.split("/")[1];
const rankOf = (path) => CAPABILITIES.indexOf(folderOf(path));
const inCapabilities = sources.filter(({ path }) => path.startsWith("functions/") && rankOf(path) >= 0);

function filesUnder(folder) {
  const files = sources.filter(({ path }) => path.startsWith(folder));
  expect(files).not.toEqual([]);
  return files;
}

test.for([
  ["functions/contract", /^(functions\/contract\/|zod$)/],
  ["functions/platform", /^(functions\/(contract|platform)\/|(?!functions))/],
  [
    "functions/psp/",
    /^(functions\/(contract|psp|settlements\/tabular)\/|functions\/platform\/(?!aws|http)|node:|stripe$|zod$|luxon$)/,
  ],
  ["functions/settlements/tabular", /^(functions\/(contract|platform|settlements\/tabular)\/|(?!functions))/],
  [
    "infra/aws",
    /^(functions\/contract\/|functions\/platform\/release-code\.ts$|infra\/aws\/|infra\/(console|sources)\.ts$|aws-cdk-lib|constructs$|esbuild$|node:)/,
  ],
  ["functions/console", /^(functions\/(console|contract)\/|preact(\/hooks)?$)/],
  ["infra/local/psp", /^(infra\/local\/(psp\/|http\.ts)|node:|zod$|stripe$|csv-stringify)/],
  ["sdk", /^(sdk\/|node:|functions\/contract\/)/],
  ["examples", /^(examples\/|sdk\/index\.ts$|node:|pg$|commander$|aws-lambda$|@aws-sdk\/|aws-cdk-lib|constructs$)/],
])("%s imports only what it may", ([folder, allowed]) => {
  expect(filesUnder(folder).flatMap(({ imports }) => imports.filter((name) => !allowed.test(name)))).toEqual([]);
});

test.for([
  ["functions/handlers", "holds no SQL", /\b(SELECT|INSERT|UPDATE)\b|\.query\(/],
  ["sdk", "takes only types from the contract", /^(import|export) (?!type )[^;]*"\.\.\/functions/m],
])("%s %s", ([folder, , banned]) => {
  expect(
    filesUnder(folder)
      .filter(({ text }) => banned.test(text))
      .map(({ path }) => path),
  ).toEqual([]);
});

test("every folder of the functions is a capability, or one of the five that are not", () => {
  const others = ["console", "contract", "handlers", "platform", "psp"];

  expect(readdirSync("functions").sort()).toEqual([...CAPABILITIES, ...others].sort());
});

test("a capability imports only earlier ones, and no handler or adapter; only its routes know HTTP", () => {
  const faults = inCapabilities.flatMap(({ path, imports }) =>
    imports
      .filter(
        (name) =>
          (name.startsWith("functions/") && rankOf(name) > rankOf(path)) ||
          /^functions\/(handlers|psp\/\w+\/)|routes\.ts$|aws-/.test(name) ||
          (/platform\/(http|aws)/.test(name) && !path.endsWith("/routes.ts")),
      )
      .map((name) => `${path} imports ${name}`),
  );

  expect(faults).toEqual([]);
  expect(inCapabilities.filter(({ text }) => /stripe|adyen|^import (?!type).*platform\/aws/im.test(text))).toEqual([]);
});

test("a capability's SQL, and the SQL that its TypeScript calls, is its own or that of an earlier one", () => {
  const code = readdirSync("functions", { recursive: true })
    .filter((name) => name.endsWith(".sql"))
    .map((name) => join("functions", name))
    .map((path) => ({ path, text: readFileSync(path, "utf8").replace(/--.*|'[^'\n]*'/g, "") }));
  const definitions = code.flatMap(({ path, text }) =>
    [...text.matchAll(/^CREATE (FUNCTION|VIEW|TYPE) (\w+)/gm)].map(([, kind, name]) => ({
      path,
      name,
      use: {
        FUNCTION: `\\b${name}\\(|, "${name}"`,
        VIEW: `(FROM|JOIN) (release\\.)?${name}\\b`,
        TYPE: `(::|RETURNS )${name}\\b`,
      }[kind],
    })),
  );
  const faults = [...code, ...inCapabilities].flatMap(({ path, text }) =>
    definitions
      .filter((defined) => rankOf(defined.path) > rankOf(path) && new RegExp(defined.use).test(text))
      .map(({ name }) => `${path} uses ${name}`),
  );

  expect([definitions.length > 200, faults]).toEqual([true, []]);
});

test("only the transitions change the status of a payment, a refund or a dispute", () => {
  const writers = readdirSync("functions", { recursive: true }).filter(
    (name) =>
      /\.(sql|ts)$/.test(name) &&
      /UPDATE (payments|refunds|disputes)\b((?!WHERE)[^;])*(SET|,)\s+\(?status\b/.test(
        readFileSync(join("functions", name), "utf8"),
      ),
  );

  expect(writers).toEqual(["payments/sql/transitions.sql"]);
});

test("one file of the functions reads the environment", () => {
  const readers = filesUnder("functions").filter(({ text }) => text.includes("process.env"));

  expect(readers.map(({ path }) => path)).toEqual(["functions/platform/config.ts"]);
});
