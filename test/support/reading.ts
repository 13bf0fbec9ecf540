import { Readable } from "node:stream";
import { onTestFinished } from "vitest";
import { limits } from "../../functions/contract/limits.ts";
import { openReport } from "../../functions/psp/open-report.ts";
import { BadFile } from "../../functions/settlements/tabular/errors.ts";

export const HEADER = "psp_reference,type,amount,currency,created_at";

export function* inChunks(content, chunkBytes = 65_536) {
  const bytes = Buffer.from(content);
  for (let start = 0; start < bytes.length; start += chunkBytes) yield bytes.subarray(start, start + chunkBytes);
}

/** `content` is a text, a buffer or a stream. */
export async function linesOf(content, { timeZone = "UTC", afterRow, chunkBytes, layout } = {}) {
  const source = content instanceof Readable ? content : Readable.from(inChunks(content, chunkBytes));
  const lines = [];
  for await (const batch of (await openReport(source, timeZone, afterRow, layout)).batches) lines.push(...batch);
  return lines;
}

/** The message of a BadFile. Any other error would be retried, so it fails the test. */
export async function refusalOf(content, options) {
  try {
    return `read ${(await linesOf(content, options)).length} lines`;
  } catch (error) {
    if (error instanceof BadFile) return error.message;
    throw error;
  }
}

export function lowerLimit(name, value) {
  const before = limits[name];
  limits[name] = value;
  onTestFinished(() => {
    limits[name] = before;
  });
}
