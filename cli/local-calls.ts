import type { LocalMerchant, LocalSettings } from "../infra/local/home.ts";

export interface Answer<Body> {
  status: number;
  isReplay: boolean;
  body: Body & { code?: string };
}

type Request = { merchant?: LocalMerchant; key?: string; body?: object };

/** `route` is a method and a path below /v1. A decline or a conflict is an answer, and any other refusal throws. */
export async function asMerchant<Body>(
  system: LocalSettings,
  route: string,
  request: Request = {},
): Promise<Answer<Body>> {
  const [[method, path], { merchant = system.merchants[0], key = crypto.randomUUID(), body }] = [
    route.split(" "),
    request,
  ];
  const headers = { authorization: `Bearer ${merchant?.apiKey}`, "idempotency-key": key };
  const response = await fetch(`${system.apiUrl}/v1${path}`, { method, headers, body: JSON.stringify(body) });
  const isReplay = response.headers.has("idempotent-replayed");
  return { status: response.status, isReplay, body: JSON.parse(await textOf(response, [402, 409])) };
}

/** One of the simulator's controls. */
export async function atPsp({ pspUrl }: LocalSettings, path: string, method = "POST"): Promise<string> {
  return textOf(await fetch(`${pspUrl}/_sim${path}`, { method }), []);
}

async function textOf(response: Response, expected: number[]): Promise<string> {
  const text = await response.text();
  if (!response.ok && !expected.includes(response.status)) throw new Error(`${response.url} answered: ${text}`);
  return text;
}
