import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { BadFile } from "./errors.ts";

export type Bytes = AsyncIterable<Buffer>;

/** The first `size` bytes, or fewer if there are no more, and the stream with those still in it. */
export async function peek(bytes: Bytes, size: number): Promise<{ start: Buffer; whole: Bytes }> {
  const chunks = bytes[Symbol.asyncIterator]();
  const seen: Buffer[] = [];
  let length = 0;
  while (length < size) {
    const { done, value } = await chunks.next();
    if (done) break;
    seen.push(value);
    length += value.length;
  }

  async function* whole(): Bytes {
    yield* seen;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  return { start: Buffer.concat(seen, Math.min(length, size)), whole: whole() };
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

export async function* toUtf8(bytes: Bytes, encoding: string): Bytes {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}
