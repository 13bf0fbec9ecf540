import * as z from "zod";
import { Problem } from "./errors.ts";
import { nothing } from "./fields.ts";
import type { Operator, OperatorRole, Page } from "./resources.ts";
import type * as shown from "./shown.ts";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

type Bodies = Record<number, z.ZodType | string>;
type Declared<Input, Answers extends Bodies> = Pick<
  Route<z.ZodType, Answers>,
  "summary" | "maxBytes" | "needsKey" | "answers"
> & { input?: Input };

export interface Route<Input extends z.ZodType = z.ZodType, Answers extends Bodies = Bodies> {
  method: Method;
  path: string;
  summary: string;
  /** The operators who may call it, besides an admin. A merchant's route has none. */
  roles?: readonly OperatorRole[];
  /** The JSON body; for a GET, the query string. */
  input: Input;
  maxBytes?: number;
  /** It takes an Idempotency-Key. */
  needsKey?: true | "optional";
  /** The body, or the media type, of each status that is no problem. A function, so that no Lambda builds them. */
  answers(schemas: typeof shown): Answers;
}

export const ADMIN = [] as const;
export const SUPPORT = ["support"] as const;
export const FINANCE = ["finance"] as const;
export const STAFF = ["support", "finance"] as const;
export const ANYONE = ["viewer", ...STAFF] as const;

export function route<Answers extends Bodies, Input extends z.ZodType = typeof nothing>(
  key: `${Method} /${string}`,
  declared: Declared<Input, Answers>,
): Route<Input, Answers> {
  const [method, path] = key.split(" ");
  return { method, path, input: nothing, ...declared } as Route<Input, Answers>;
}

/** A route under /v1/ops. */
export function ops<Answers extends Bodies, Input extends z.ZodType = typeof nothing>(
  key: `${Method} /${string}`,
  roles: readonly OperatorRole[],
  declared: Declared<Input, Answers>,
): Route<Input, Answers> {
  return { ...route(key.replace(" ", " /v1/ops") as typeof key, declared), roles };
}

export function pageOf<Item extends z.ZodType>(item: Item): { 200: z.ZodType<Page<z.output<Item>>> } {
  return { 200: z.object({ data: z.array(item), nextCursor: z.string().nullable() }) };
}

export function routeKey({ method, path }: Route): string {
  return `${method} ${path}`;
}

export function rolesAllowedOn({ roles = [] }: Route): OperatorRole[] {
  return [...roles, "admin"];
}

export function requireRole({ role }: Operator, route: Route): void {
  const allowed = rolesAllowedOn(route);
  if (!allowed.includes(role)) {
    throw new Problem("forbidden", `This needs the role ${allowed.join(" or ")}, and yours is ${role}.`);
  }
}
