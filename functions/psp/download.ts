import { limits } from "../contract/limits.ts";

/** Follows no redirect, which would take the key in `headers` to a host that nobody configured. */
export async function download(
  url: URL,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  const { ok, status, body } = await fetch(url, { headers, signal, redirect: "manual" });
  if (!ok || !body) throw new Error(`The PSP answered ${status}.`);
  return withinLimit(body);
}

async function* withinLimit(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > limits.fileBytes) throw new Error(`The report is larger than ${limits.fileBytes} bytes.`);
    yield chunk;
  }
}
