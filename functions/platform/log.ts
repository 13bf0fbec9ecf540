import { Logger } from "@aws-lambda-powertools/logger";
import type { Config } from "./config.ts";

export type Log = Logger;

export function createLog(config: Config): Log {
  return new Logger({ serviceName: "cuadre", logLevel: config.LOG_LEVEL });
}

/** Only the message and the stack: a database error's other fields can quote a whole row, payment token included. */
export function describe(error: unknown): { failure: string } {
  if (!(error instanceof Error)) return { failure: String(error) };
  const causes = error.cause === undefined ? [] : [describe(error.cause).failure];
  return { failure: [error.stack ?? error.message, ...causes].join("\nCaused by ") };
}
