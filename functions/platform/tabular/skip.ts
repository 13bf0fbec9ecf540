import type { Bytes } from "./bytes.ts";

const QUOTE = 0x22;
const LINE_FEED = 0x0a;
const RETURN = 0x0d;

export async function* skipBytes(count: number, bytes: Bytes): Bytes {
  let position = 0;
  for await (const chunk of bytes) {
    yield chunk.subarray(Math.max(0, count - position));
    position += chunk.length;
  }
}

/** Counts the line ends outside quotes. That is exact for rows that the parser has accepted, and far quicker. */
export async function* skipRows(count: number, bytes: Bytes): Bytes {
  let left = count;
  let isQuoted = false;
  let previous: number | undefined;

  function startIn(chunk: Buffer): number {
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      const completesLineEnd = byte === LINE_FEED && previous === RETURN;
      if (left === 0 && !completesLineEnd) return index;
      if (byte === QUOTE) isQuoted = !isQuoted;
      else if ((byte === LINE_FEED || byte === RETURN) && !isQuoted && !completesLineEnd) left -= 1;
      previous = byte;
    }
    return -1;
  }

  let hasStarted = false;
  for await (const chunk of bytes) {
    const start: number = hasStarted ? 0 : startIn(chunk);
    hasStarted = start >= 0;
    if (hasStarted) yield chunk.subarray(start);
  }
}
