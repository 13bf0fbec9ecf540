import { Cleanup } from "../../infra/local/cleanup.ts";
import { folderOf } from "../../infra/local/programs.ts";
import { scratchServer } from "../../infra/local/scratch.ts";
import { browserPath } from "./browser.ts";
import { PGBOUNCER } from "./pgbouncer.ts";
import { REDIS } from "./valkey.ts";

export default async function setup({ provide }) {
  await folderOf(REDIS);
  await folderOf(PGBOUNCER);
  await browserPath();
  const cleanup = new Cleanup();
  provide("serverUrl", await scratchServer(cleanup));
  return cleanup.run;
}
