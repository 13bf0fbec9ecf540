import * as z from "zod";
import { createDocument } from "zod-openapi";
import { problems } from "../../functions/contract/errors.ts";
import { cuadreEvent } from "../../functions/contract/events.ts";
import { nothing } from "../../functions/contract/fields.ts";
import { merchantRoutes } from "../../functions/contract/merchant-api/index.ts";
import { operatorRoutes } from "../../functions/contract/operator-api/index.ts";
import { rolesAllowedOn } from "../../functions/contract/route.ts";
import * as shown from "../../functions/contract/shown.ts";

const problem = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(problems)),
    detail: z.string(),
    field: z.string().optional(),
    paymentId: z.string().optional(),
    orderHeldUntil: z.iso.datetime().optional(),
  })
  .meta({
    id: "Problem",
    description: "RFC 9457. After a timeout or a 5xx, repeat the same request with the same key.",
  });

/** An answer may gain fields, so none is closed to others. */
function override({ jsonSchema, io }) {
  if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  if (jsonSchema.format) delete jsonSchema.pattern;
  for (const bound of ["minimum", "maximum"])
    if (Math.abs(jsonSchema[bound] ?? 0) === Number.MAX_SAFE_INTEGER) delete jsonSchema[bound];
}

export function eventSchema() {
  return { title: "The detail of an event of Cuadre", ...z.toJSONSchema(cuadreEvent, { io: "input", override }) };
}

const answer = (description, mediaType, schema) => ({ description, content: { [mediaType]: { schema } } });
const refusal = { id: "Problem", ...answer("A refusal or a failure", "application/problem+json", problem) };
const idempotency = z.object({ "Idempotency-Key": z.string().regex(/^[ -~]{1,255}$/) });

function operationOf(operationId, route) {
  const { method, path, summary, input, roles, needsKey, answers } = route;
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const responses = Object.entries(answers(shown)).map(([status, body]) => [
    status,
    answer(status === "202" ? "Accepted" : "Done", ...(typeof body === "string" ? [body] : ["application/json", body])),
  ]);
  const body = { required: !input.safeParse({}).success, content: { "application/json": { schema: input } } };
  return {
    operationId,
    summary,
    description: roles && `Roles: ${rolesAllowedOn(route).join(", ")}.`,
    tags: [roles ? "operator" : "merchant"],
    security: [{ [roles ? "operatorKey" : "merchantKey"]: [] }],
    requestParams: {
      path: z.object(Object.fromEntries(inPath)),
      ...(method === "GET" && { query: input }),
      ...(needsKey && { header: needsKey === true ? idempotency : idempotency.partial() }),
    },
    requestBody: method === "GET" || input === nothing ? undefined : body,
    responses: { ...Object.fromEntries(responses), default: refusal },
  };
}

export function openApi(version) {
  const responses = {
    200: answer("The database answers", "application/json", z.object({ status: z.literal("ok") })),
    default: refusal,
  };
  const paths = {
    "/health": { get: { operationId: "getLiveness", summary: "Ask whether Cuadre is up", security: [], responses } },
  };
  for (const [name, route] of Object.entries({ ...merchantRoutes, ...operatorRoutes })) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(name, route) };
  }
  const bearer = { type: "http", scheme: "bearer" };
  const document = {
    openapi: "3.1.0",
    info: { title: "Cuadre", version },
    servers: [{ url: "http://127.0.0.1:4100", description: "The local system" }],
    paths,
    components: { securitySchemes: { merchantKey: bearer, operatorKey: bearer } },
  };
  return createDocument(document, { override });
}
