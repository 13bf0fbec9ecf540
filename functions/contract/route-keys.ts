import { HEALTH_ROUTE, merchantRoutes } from "./merchant-api/index.ts";
import { operatorRoutes } from "./operator-api/index.ts";
import { routeKey } from "./route.ts";

/** Paths that match no route go to `api` too, so that they get a problem document. */
export const DEFAULT_ROUTE = "$default";

/** The console's own files, which hold no data and need no key. */
export const consoleRouteKeys = ["GET /console", "GET /console/{file}"];

/** API Gateway's route keys, by the function that serves them. */
export const routeKeys: Record<"api" | "webhooks" | "operator", string[]> = {
  api: [...Object.values(merchantRoutes).map(routeKey), HEALTH_ROUTE, DEFAULT_ROUTE],
  webhooks: ["POST /v1/webhooks/{pspAccount}"],
  operator: [...Object.values(operatorRoutes).map(routeKey), ...consoleRouteKeys],
};
