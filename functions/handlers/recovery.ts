import { sizesFor } from "../contract/sizes.ts";
import { refundBacklog } from "../platform/aws/refund-queue.ts";
import type { Handler } from "../platform/middleware.ts";
import type { PspServices } from "../psp/calls.ts";
import { recover } from "../recovery/recover.ts";
import { lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): Handler<unknown, void> {
  const { config } = runtime;
  const chargesAtOnce = sizesFor(config.PEAK_PER_SECOND).chargesRecoveredAtOnce;
  const recovery = { ...services, chargesAtOnce, refundBacklog: refundBacklog(config) };
  return (_, context) => recover(recovery, context);
}

export const handler = lambda(create);
