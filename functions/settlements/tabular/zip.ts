import { crc32 } from "node:zlib";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { limits } from "../../contract/limits.ts";
import { atMost, type Bytes } from "./bytes.ts";
import { BadFile } from "./errors.ts";

/** What the messages call it. */
export type ZipName = "workbook" | "zip file";

/** A zip's parts, by path in any letter case. */
export interface Parts {
  paths: string[];
  has(path: string): boolean;
  read(path: string): Bytes;
}

const MAX_PARTS = 10_000;

/** A zip's directory lies at its end, so it is held in memory, packed. Its parts are unpacked as they are read. */
export async function openZip(bytes: Bytes, name: ZipName): Promise<Parts> {
  // The bytes are all in memory, so whatever fails is the file's fault.
  const refuse = (error: unknown): never => {
    throw new BadFile(`The ${name} is damaged or cut short (${(error as Error).message}).`);
  };

  const chunks: Buffer[] = [];
  for await (const chunk of atMost(limits.workbookBytes, `The ${name}`, bytes)) chunks.push(chunk);
  const { zip, entries } = await readDirectory(Buffer.concat(chunks.splice(0))).catch(refuse);

  // These sizes can be trusted, as a part fails to read once it outgrows its own.
  const unpacked = [...entries.values()].reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (unpacked > limits.unpackedWorkbookBytes) {
    throw new BadFile(`The unpacked ${name} is larger than ${limits.unpackedWorkbookBytes} bytes.`);
  }

  return {
    paths: [...entries.keys()],
    has: (path) => entries.has(path.toLowerCase()),
    async *read(path) {
      const entry = entries.get(path.toLowerCase());
      if (!entry) throw new BadFile(`The ${name} is damaged: it lacks ${path}.`);
      let checksum = 0;
      try {
        for await (const chunk of await zip.openReadStreamPromise(entry)) {
          checksum = crc32(chunk, checksum);
          yield chunk;
        }
      } catch (error) {
        refuse(error);
      }
      if (checksum !== entry.crc32) throw new BadFile(`The ${name} is damaged: ${path} fails its checksum.`);
    },
  };
}

async function readDirectory(packed: Buffer): Promise<{ zip: ZipFile; entries: Map<string, Entry> }> {
  const zip = await fromBufferPromise(packed, { validateEntrySizes: true });
  if (zip.entryCount > MAX_PARTS) throw new Error(`it has more than ${MAX_PARTS} parts`);
  const entries = new Map<string, Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  return { zip, entries };
}
