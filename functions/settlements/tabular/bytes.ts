import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { BadFile } from "./errors.ts";

export type Bytes = AsyncIterable<Buffer>;
export type Text = AsyncIterable<string>;

/** The first chunks, until they reach `size` or end, and the stream with those still in it. */
export async function peek<Chunk extends Buffer | string>(
  stream: AsyncIterable<Chunk>,
  size: number,
): Promise<{ start: Chunk[]; whole: AsyncIterable<Chunk> }> {
  const chunks = stream[Symbol.asyncIterator]();
  const seen: Chunk[] = [];
  let length = 0;
  while (length < size) {
    const { done, value } = await chunks.next();
    if (done) break;
    seen.push(value);
    length += value.length;
  }

  async function* whole(): AsyncIterable<Chunk> {
    yield* seen;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  return { start: seen, whole: whole() };
}

export async function* atMost<Chunk extends Uint8Array>(
  limit: number,
  name: string,
  bytes: AsyncIterable<Chunk>,
): AsyncIterable<Chunk> {
  let length = 0;
  for await (const chunk of bytes) {
    length += chunk.length;
    if (length > limit) throw new BadFile(`${name} is larger than ${limit} bytes.`);
    yield chunk;
  }
}

export async function* gunzip(packed: Bytes): Bytes {
  try {
    // A failure of the source destroys the last stream, and so surfaces here.
    yield* pipeline(packed, createGunzip({ chunkSize: 64 * 1024 }), () => {});
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw new BadFile("The gzip file is cut short.");
    throw code === "Z_DATA_ERROR" ? new BadFile("The gzip file is damaged.") : error;
  }
}

export async function* decode(bytes: Bytes, encoding = "utf-8"): Text {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
