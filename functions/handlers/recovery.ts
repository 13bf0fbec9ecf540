import { recover } from "../core/recovery/recover.ts";
import { type Handler, lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime): Handler<unknown, void> {
  const services = withPsps(runtime);
  return (_, context) => recover(services, context);
}

export const handler = lambda(create);
