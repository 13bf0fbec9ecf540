import { audit } from "../access/audit.ts";
import type { Resent, WebhookEndpoint } from "../contract/endpoints.ts";
import { invalidField, keyProblem, notFound, Problem } from "../contract/errors.ts";
import { limits } from "../contract/limits.ts";
import type { endpointRoutes, ResendRequest } from "../contract/merchant-api/endpoints.ts";
import type { endpointSupportRoutes } from "../contract/operator-api/endpoints.ts";
import type { Merchant, Operator } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import {
  idempotencyIfGiven,
  json,
  markIfReplayed,
  pathId,
  type Request,
  type RouteHandlers,
} from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { objectionToUrl } from "./addresses.ts";
import * as endpoints from "./queries.ts";
import { secretOf } from "./signing.ts";

export function serveEndpoints(
  db: Queryable,
  readKey: () => Promise<string>,
  allowsLoopback: boolean,
): RouteHandlers<typeof endpointRoutes, Merchant> {
  /** A removed one can only be removed again. */
  async function own({ caller, event }: Request<Merchant, unknown>): Promise<WebhookEndpoint> {
    const endpoint = await endpoints.findEndpoint(db, pathId(event, "endpoint"));
    if (endpoint?.merchantId !== caller.id || (endpoint.status === "REMOVED" && !event.routeKey.startsWith("DELETE")))
      throw notFound("endpoint");
    return endpoint;
  }

  function requireCallable(url: string | undefined): void {
    const objection = url && objectionToUrl(url, allowsLoopback);
    if (objection) throw invalidField("url", objection);
  }

  return {
    async createEndpoint({ caller, input, event }) {
      requireCallable(input.url);
      const [signingKey, key] = [await readKey(), idempotencyIfGiven(event, input)?.key];
      const added = await call(db, "add_endpoint", {
        merchantId: caller.id,
        ...input,
        key,
        most: limits.endpointsOfMerchant,
      });
      if (added.outcome === "key_reused") throw keyProblem(added.outcome);
      if (added.outcome === "too_many")
        throw new Problem("too_many_endpoints", `The limit is ${limits.endpointsOfMerchant}. Remove one first.`);
      const endpoint = added.endpoint as WebhookEndpoint;
      return markIfReplayed(
        added.outcome === "replayed",
        json(201, { ...endpoint, secret: secretOf(signingKey, endpoint.id, added.version) }),
      );
    },

    listEndpoints: async ({ caller }) => json(200, onlyPage(await endpoints.listEndpoints(db, caller.id))),
    getEndpoint: async (request) => json(200, await own(request)),

    async updateEndpoint(request) {
      requireCallable(request.input.url);
      return json(200, await endpoints.changeEndpoint(db, (await own(request)).id, request.input));
    },
    removeEndpoint: async (request) =>
      json(200, await endpoints.changeEndpoint(db, (await own(request)).id, { status: "REMOVED" })),

    async rotateSecret(request) {
      const [{ id }, signingKey, { input, event }] = [await own(request), await readKey(), request];
      const { endpoint, version } = await endpoints.rotateSecret(
        db,
        id,
        input.graceSeconds,
        idempotencyIfGiven(event, input)?.key,
      );
      return json(200, { ...endpoint, secret: secretOf(signingKey, id, version) });
    },

    listAttempts: async (request) =>
      json(200, await endpoints.listAttempts(db, "endpoint_id", (await own(request)).id, request.input)),
    resendDeliveries: async (request) => json(200, await resend(db, (await own(request)).id, request.input)),
  };
}

export function serveEndpointSupport(db: Queryable): RouteHandlers<typeof endpointSupportRoutes, Operator> {
  return {
    listMerchantEndpoints: async ({ input }) =>
      json(200, onlyPage(await endpoints.listEndpoints(db, input.merchantId))),
    listEndpointAttempts: async ({ input, event }) =>
      json(200, await endpoints.listAttempts(db, "endpoint_id", pathId(event, "endpoint"), input)),
    listPaymentAttempts: async ({ input, event }) =>
      json(200, await endpoints.listAttempts(db, "payment_id", pathId(event, "payment"), input)),

    async resendToEndpoint({ caller, input, event }) {
      const endpoint = await endpoints.findEndpoint(db, pathId(event, "endpoint"));
      if (!endpoint || endpoint.status === "REMOVED") throw notFound("endpoint");
      const resent = await resend(db, endpoint.id, input);
      await audit(db, caller.name, "webhooks_resent", {
        merchantId: endpoint.merchantId,
        endpointId: endpoint.id,
        ...input,
        deliveries: resent.count,
      });
      return json(200, resent);
    },
  };
}

async function resend(db: Queryable, endpointId: string, request: ResendRequest): Promise<Resent> {
  const resent = await endpoints.resend(db, endpointId, request);
  if (request.eventId && !resent.count)
    throw invalidField("eventId", "was not sent to this endpoint in the last 30 days");
  return resent;
}
