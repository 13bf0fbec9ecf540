import type { PspServices } from "../core/psp-calls.ts";
import { fetchReports } from "../core/settlements/fetch-reports.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import { type Handler, lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): Handler<unknown, void> {
  const bucket = settlementBucket(runtime.config);
  return (_, context) => fetchReports(services, bucket.write, context);
}

export const handler = lambda(create);
