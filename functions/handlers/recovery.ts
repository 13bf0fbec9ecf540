import type { PspServices } from "../core/psp-calls.ts";
import { recover } from "../core/recovery/recover.ts";
import { type Handler, lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): Handler<unknown, void> {
  return (_, context) => recover(services, context);
}

export const handler = lambda(create);
