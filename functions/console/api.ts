import { words } from "./format.ts";

const KEY = "cuadre.key";
const PATIENCE_MS = 30_000;

export class Failure extends Error {
  /** `status` is 0 if no answer came. `problem` is the API's problem document. */
  constructor(
    message: string,
    readonly status = 0,
    readonly problem: Record<string, unknown> = {},
  ) {
    super(message);
  }

  /** False if the request may have taken effect all the same. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500 && this.problem.code !== "request_in_progress";
  }
}

/** Fires "access" when the operator signs in or out, and "refresh" when what is shown may be out of date. */
export const changes = new EventTarget();

export function refresh(): void {
  changes.dispatchEvent(new Event("refresh"));
}

export function isSignedIn(): boolean {
  return sessionStorage.getItem(KEY) !== null;
}

export async function signIn(key: string): Promise<void> {
  // Anything else could not be sent as a header.
  if (!/^[!-~]+$/.test(key)) throw new Failure("The key is not valid.", 401);
  await request("GET", "/me", undefined, { authorization: `Bearer ${key}` });
  sessionStorage.setItem(KEY, key);
  changes.dispatchEvent(new Event("access"));
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  changes.dispatchEvent(new Event("access"));
}

export async function get<Answer>(path: string): Promise<Answer> {
  return JSON.parse((await request("GET", path)).text);
}

export async function send<Answer>(method: string, path: string, body?: object, key?: string): Promise<Answer> {
  return JSON.parse((await request(method, path, body, key ? { "idempotency-key": key } : {})).text);
}

export function post<Answer>(path: string, body: object = {}, key?: string): Promise<Answer> {
  return send("POST", path, body, key);
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(given)}` : path;
}

export async function request(
  method: string,
  path: string,
  body?: object,
  headers = {},
): Promise<{ text: string; headers: Headers }> {
  const [response, text] = await fetch(`/v1/ops${path}`, {
    method,
    headers: { authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then(async (answer) => [answer, await answer.text()] as const)
    .catch(() => Promise.reject(new Failure("Cuadre did not answer. Check your connection.")));

  // A proxy or a gateway may answer with a page of its own.
  const type = response.headers.get("content-type") ?? "";
  if (response.ok && /json|csv/.test(type)) return { text, headers: response.headers };
  if (response.status === 401) signOut();
  const problem = type.includes("problem+json") ? JSON.parse(text) : {};
  throw new Failure(explain(response.status, problem), response.status, problem);
}

/** A refusal's own words, with its field named as a person would. */
function explain(status: number, { detail, field }: { detail?: string; field?: string }): string {
  if (!detail || status >= 500) return "Cuadre could not do that just now.";
  if (!field || !detail.startsWith(field)) return detail;
  return `${words(field === "q" ? "search" : field)}${detail.slice(field.length)}.`;
}
