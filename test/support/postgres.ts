import { Cleanup } from "../../infra/local/cleanup.ts";
import { scratchServer } from "../../infra/local/scratch.ts";

export default async function setup({ provide }) {
  const cleanup = new Cleanup();
  provide("serverUrl", await scratchServer(cleanup));
  return cleanup.run;
}
