import { limits } from "../../contract/limits.ts";
import { atMost, type Bytes, decode, gunzip, peek, type Text } from "./bytes.ts";
import { delimitedGrids } from "./delimited.ts";
import { BadFile } from "./errors.ts";
import type { Grid } from "./grid.ts";
import { workbookGrids } from "./workbook.ts";
import { openZip, type Parts, type ZipName } from "./zip.ts";

export type BankFormat = "camt.053" | "mt940" | "bai2";

export interface Document {
  /** Its path in a zip file. */
  path?: string;
  text: Text;
}

/** A table, which only its header tells more about, or documents in one of the banks' own formats. */
export type Content =
  | { format: "table"; grids(encoding?: string): Promise<Grid[]> }
  | { format: BankFormat; documents: Iterable<Document> | AsyncIterable<Document> };

interface Opened {
  /** Its first bytes, in hexadecimal. */
  signature: string;
  format: BankFormat | undefined;
  whole: Bytes;
  text(encoding?: string): Text;
}

const SIGNATURE_BYTES = 512;
const OPENING_BYTES = 16 * 1024;

// Each matches the start of a file, in hexadecimal.
const GZIP = /^1f8b/;
const ZIP = /^504b0[35]0[46]/;
const ENCODING_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };
const UNREADABLE: [signature: RegExp, name: string][] = [
  [/^d0cf11e0/, "an old .xls workbook, or one with a password"],
  [/^25504446/, "a PDF"],
  [/^(efbbbf)?3c(3f786d6c|21444f43|21646f63|68746d6c)/, "XML or HTML, whatever its name says"],
  [/^.{514}7573746172(00|202000)/, "a tar archive"],
  [/^(377abcaf|526172211a|425a683.314159|fd377a58|28b52ffd)/, "packed with 7-Zip, RAR, bzip2, xz or zstd"],
  [GZIP, "packed with gzip twice"],
];

// Each matches the opening text. A format's reader names its relatives, such as camt.054 and MT942.
const BANK_FORMATS: [opening: RegExp, format: BankFormat][] = [
  [/^\s*<.*?(camt\.05\d|BkToCstmr|DOCTYPE\s+(\w+:)?Document)/s, "camt.053"],
  [/(^|[\p{Cc}]|\{4:):20:.*[\r\n]+(:21:.*[\r\n]+)?:25P?:/u, "mt940"],
  [/^\s*01,.*[\r\n]+(02|88|99),/, "bai2"],
];
const DECLARED_ENCODING = /^<\?xml[^>]*encoding=["'](iso-8859-(?:1|2|15)|windows-125\d)["']/i;
// Folders, and what a Mac adds to a zip file.
const NO_DOCUMENT = /\/$|(^|\/)(\.|__macosx\/)/;

/** The kind of file is told from its first bytes, never from its name. */
export async function contentOf(source: Bytes, zipName: ZipName): Promise<Content> {
  let file = await open(atMost(limits.fileBytes, "The file", source));
  if (GZIP.test(file.signature)) file = await open(atMost(limits.fileBytes, "The unpacked file", gunzip(file.whole)));

  const { signature, format, whole, text } = file;
  if (!signature) throw new BadFile("The file is empty.");
  if (ZIP.test(signature)) return zipContent(await openZip(whole, zipName));
  if (format) return { format, documents: [{ text: text() }] };

  const [, name] = UNREADABLE.find(([pattern]) => pattern.test(signature)) ?? [];
  if (name) throw new BadFile(`The file is ${name}. Save the table as CSV or XLSX.`);
  return { format: "table", grids: (encoding) => delimitedGrids(text(encoding)) };
}

async function zipContent(parts: Parts): Promise<Content> {
  if (parts.has("xl/workbook.xml")) return { format: "table", grids: () => workbookGrids(parts) };

  const paths = parts.paths.filter((path) => !NO_DOCUMENT.test(path));
  paths.sort(new Intl.Collator("en", { numeric: true }).compare);
  const format = paths[0] && (await open(parts.read(paths[0]))).format;
  if (!format) {
    throw new BadFile(
      "The file is a zip archive, or an .ods, .xlsb or .numbers workbook. Unpack it, or save the table as CSV or XLSX.",
    );
  }

  async function* documents(): AsyncIterable<Document> {
    for (const path of paths) {
      const part = await open(parts.read(path));
      if (part.format !== format) throw new BadFile(`${path} is not in ${format}, as ${paths[0]} is. Unpack the file.`);
      yield { path, text: part.text() };
    }
  }
  return { format, documents: documents() };
}

async function open(bytes: Bytes): Promise<Opened> {
  const { start, whole } = await peek(bytes, OPENING_BYTES);
  const first = Buffer.concat(start).subarray(0, OPENING_BYTES);
  const signature = first.toString("hex", 0, SIGNATURE_BYTES);
  const marked = ENCODING_BY_MARK[signature.slice(0, 4)];
  const opening = new TextDecoder(marked).decode(first);
  return {
    signature,
    format: BANK_FORMATS.find(([pattern]) => pattern.test(opening))?.[1],
    whole,
    text: (encoding) => decode(whole, marked ?? DECLARED_ENCODING.exec(opening)?.[1] ?? encoding),
  };
}
