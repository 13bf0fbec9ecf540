import { readFileSync, writeFileSync } from "node:fs";
import { eventSchema, openApi } from "../functions/contract/openapi.ts";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
for (const [name, document] of Object.entries({
  "openapi.json": openApi(version),
  "events.schema.json": eventSchema(),
})) {
  writeFileSync(`docs/${name}`, `${JSON.stringify(document, null, 2)}\n`);
}
