import { createHash } from "node:crypto";
import type { APIGatewayProxyEventV2 } from "aws-lambda";
import * as z from "zod";
import { invalidField, notFound, Problem } from "../../contract/errors.ts";
import type { Idempotency } from "../../contract/fields.ts";
import { limits } from "../../contract/limits.ts";

export type HttpEvent = Omit<APIGatewayProxyEventV2, "requestContext"> & { requestContext: { requestId: string } };

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function rawBody(event: HttpEvent, maxBytes: number): Buffer {
  const body = Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8");
  if (body.length > maxBytes) {
    throw new Problem("request_too_large", `body must be at most ${maxBytes} bytes`, { field: "body" });
  }
  return body;
}

export function jsonBody(event: HttpEvent, maxBytes = limits.requestBytes): unknown {
  const body = rawBody(event, maxBytes);
  try {
    return body.length ? JSON.parse(utf8.decode(body)) : {};
  } catch {
    throw invalidField("body", "is not valid JSON");
  }
}

export function validate<Value>(schema: z.ZodType<Value>, input: unknown, name = "body"): Value {
  const { data, error } = schema.safeParse(input);
  const issue = error?.issues[0];
  if (!issue) return data as Value;

  if (issue.code === "unrecognized_keys")
    throw invalidField([...issue.path, issue.keys[0]].join("."), "is not a known field");
  if (issue.path.length === 0 && issue.code === "invalid_type") throw invalidField(name, "must be a JSON object");
  const reason = issue.code === "invalid_key" ? `has a name that ${issue.issues[0]?.message}` : issue.message;
  throw invalidField(issue.path.join(".") || name, reason);
}

const guid = z.guid();

/** A malformed id names nothing, so it is a 404 like any other. */
export function pathId(event: HttpEvent, resource: string, parameter = "id", form: z.ZodType<string> = guid): string {
  const { data: id } = form.safeParse(event.pathParameters?.[parameter]);
  if (!id) throw notFound(resource);
  return id.toLowerCase();
}

export function bearerToken(event: HttpEvent): string {
  return /^Bearer +(\S+)$/i.exec(event.headers.authorization ?? "")?.[1] ?? "";
}

/** `request` is what the caller asked for, already validated: spacing and the order of its keys do not count. */
export function idempotencyOf(event: HttpEvent, request: object): Idempotency {
  const key = event.headers["idempotency-key"];
  const field = "Idempotency-Key";
  if (!key) throw new Problem("idempotency_key_required", `${field} is required on every POST.`, { field });
  if (!/^[ -~]{1,255}$/.test(key)) throw invalidField(field, "must be 1 to 255 printable ASCII characters");

  const canonical = JSON.stringify([event.routeKey, request], (_, value: unknown) =>
    isRecord(value) ? Object.entries(value).sort(byName) : value,
  );
  return { key, requestHash: createHash("sha256").update(canonical).digest() };
}

export function idempotencyIfGiven(event: HttpEvent, request: object): Idempotency | undefined {
  return event.headers["idempotency-key"] ? idempotencyOf(event, request) : undefined;
}

function isRecord(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function byName([left]: [string, unknown], [right]: [string, unknown]): number {
  return left < right ? -1 : 1;
}
