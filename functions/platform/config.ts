import { fileURLToPath } from "node:url";
import * as z from "zod";
import { USUAL_PEAK } from "../contract/sizes.ts";
import type { Access } from "../contract/topology.ts";

const environment = z.object({
  DATABASE_POOL_SIZE: z.coerce.number().int().positive().default(2),
  PEAK_PER_SECOND: z.coerce.number().int().positive().default(USUAL_PEAK),
  REDIS_URL: z.url().optional(),
  /** At most what leaves the API time to record the outcome, and the refund worker time for two calls. */
  PSP_TIMEOUT_MS: z.coerce.number().int().positive().max(11_000).default(8_000),
  /** A local system may call merchants' endpoints on loopback, and waits less between two attempts. */
  WEBHOOKS_TO_LOOPBACK: z.stringbool().default(false),
  WEBHOOK_LONGEST_WAIT_SECONDS: z.coerce.number().int().positive().default(3_600),
  /** The snapshot that the database came from. Only the migrator is told. */
  RESTORED_FROM: z.string().optional(),
  DEPLOYMENT: z.string().default("local"),
  /** Metrics are lines of the log, so above INFO there are none. */
  LOG_LEVEL: z.enum(["INFO", "WARN", "ERROR", "SILENT"]).default("INFO"),
  /** The built console. The operator's bundle has it in this place; see infra/aws/bundle.ts. */
  CONSOLE_DIRECTORY: z.string().default(fileURLToPath(new URL("../../console", import.meta.url))),
  AWS_REGION: z.string(),
  AWS_ACCESS_KEY_ID: z.string(),
  AWS_SECRET_ACCESS_KEY: z.string(),
  AWS_SESSION_TOKEN: z.string().optional(),
  AWS_ENDPOINT_URL: z.url().optional(),
});

export type Environment = Record<string, string | undefined>;

export interface Config extends z.output<typeof environment> {
  /** A setting that only some functions are given; see the topology. */
  granted(name: Access | "DATABASE_URL" | "DATABASE_SECRET"): string;
}

export function readConfig(variables: Environment = process.env): Config {
  return {
    ...environment.parse(variables),
    granted(name) {
      const value = variables[name];
      if (!value) throw new Error(`This function has no ${name} setting`);
      return value;
    },
  };
}
