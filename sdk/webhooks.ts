import type { PaymentEvent } from "../functions/contract/events.ts";

export class BadWebhook extends Error {
  override readonly name = "BadWebhook";
}

type AnyHeaders = Headers | Record<string, string | string[] | undefined>;

const TOLERANCE_SECONDS = 300;

/** Returns the event if Cuadre signed it in the last five minutes, and otherwise throws. `body` is the request's, unparsed. */
export async function verifyWebhook(
  secret: string,
  headers: AnyHeaders,
  body: string | Uint8Array,
): Promise<PaymentEvent> {
  if (!/^whsec_[A-Za-z\d+/]+=*$/.test(secret))
    throw new TypeError("secret must be the endpoint's, which begins with whsec_.");
  if (typeof body !== "string" && !ArrayBuffer.isView(body))
    throw new TypeError("body must be the request's text or bytes, not parsed.");

  const all = Symbol.iterator in headers ? [...(headers as Iterable<[string, string]>)] : Object.entries(headers);
  const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map((name) =>
    String(all.find(([given]) => given.toLowerCase() === `webhook-${name}`)?.[1]),
  );
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS))
    throw new BadWebhook("Its webhook-timestamp is missing, or more than five minutes off.");

  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  const signed = new TextEncoder().encode(`${id}.${timestamp}.${text}`);
  const key = await crypto.subtle.importKey(
    "raw",
    bytesOf(secret.replace(/^whsec_/, "")),
    { name: "HMAC", hash: "SHA-256" },
    false,
    ["verify"],
  );
  for (const [signature] of signatures?.matchAll(/(?<=^v1,| v1,)[A-Za-z\d+/]{43}=/g) ?? []) {
    if (await crypto.subtle.verify("HMAC", key, bytesOf(signature), signed)) return JSON.parse(text);
  }
  throw new BadWebhook("No signature fits this secret and body.");
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
