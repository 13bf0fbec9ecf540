const KEY = "cuadre.key";
const PATIENCE_MS = 30_000;

export class Failure extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    message: string,
    readonly status = 0,
    readonly code = "",
  ) {
    super(message);
  }

  /** False if the request may have taken effect all the same. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500 && this.code !== "request_in_progress";
  }
}

/** Fires "change" when the operator signs in or out. */
export const access = new EventTarget();

export function isSignedIn(): boolean {
  return sessionStorage.getItem(KEY) !== null;
}

export async function signIn(key: string): Promise<void> {
  // Anything else could not be sent as a header.
  if (!/^[!-~]+$/.test(key)) throw new Failure("The key is not valid.", 401);
  await request("GET", "/me", undefined, { authorization: `Bearer ${key}` });
  sessionStorage.setItem(KEY, key);
  access.dispatchEvent(new Event("change"));
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  access.dispatchEvent(new Event("change"));
}

export function get<Answer>(path: string): Promise<Answer> {
  return request("GET", path);
}

export function post<Answer>(path: string, body: object = {}, headers?: Record<string, string>): Promise<Answer> {
  return request("POST", path, body, headers);
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Record<string, string | null | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(given)}` : path;
}

async function request<Answer>(method: string, path: string, body?: object, headers = {}): Promise<Answer> {
  const { ok, status, answer } = await fetch(`/v1/ops${path}`, {
    method,
    headers: { authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then(async (response) => ({ ok: response.ok, status: response.status, answer: await response.json() }))
    .catch(() => Promise.reject(new Failure("Cuadre did not answer. Check your connection.")));

  if (ok) return answer;
  if (status === 401) signOut();
  throw new Failure(answer.detail ?? `Cuadre answered with status ${status}.`, status, answer.code);
}
