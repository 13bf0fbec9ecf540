import { posix } from "node:path";
import { limits } from "../../contract/limits.ts";
import { atMost, type Bytes, decode } from "./bytes.ts";
import { type DateFormat, dateFormatOf } from "./date-cells.ts";
import { BadFile, damagedWorkbook } from "./errors.ts";
import type { Grid, NumberedCells } from "./grid.ts";
import { type Lookups, RichText, readSheet } from "./sheet.ts";
import { type Attributes, type Visitor, visitInSteps } from "./xml.ts";
import type { Parts } from "./zip.ts";

const SAMPLE_ROWS = 1_000;
const SAMPLE_CHUNKS = 256;
const INDEX_BYTES = 16 * 1024 * 1024;

/** A grid for each sheet, hidden or not. */
export async function workbookGrids(parts: Parts): Promise<Grid[]> {
  const workbook = await readIndex(parts, "xl/workbook.xml");
  const links = (await readIndex(parts, "xl/_rels/workbook.xml.rels")).get("Relationships/Relationship") ?? [];
  const pathOf = (link: Attributes | undefined): string => posix.resolve("/xl", link?.Target ?? "").slice(1);
  const strings = links.find(({ Type }) => Type?.endsWith("/sharedStrings"));
  const styles = links.find(({ Type }) => Type?.endsWith("/styles"));

  const sheets = workbook.get("sheets/sheet") ?? [];
  if (sheets.length > limits.workbookSheets) {
    throw new BadFile(`The workbook has more than ${limits.workbookSheets} sheets.`);
  }
  const lookups: Lookups = {
    strings: strings ? await readStrings(parts.read(pathOf(strings))) : [],
    dateFormats: styles ? dateFormatsIn(await readIndex(parts, pathOf(styles))) : [],
    is1904: /^(1|true)$/.test(workbook.get("workbook/workbookPr")?.[0]?.date1904 ?? ""),
  };

  const grids: Grid[] = [];
  for (const { name = "", id } of sheets) {
    const link = links.find(({ Id }) => Id === id);
    if (link && !link.Type?.endsWith("/worksheet")) continue;
    const rowsFrom = (first: number): AsyncIterable<NumberedCells[]> =>
      readSheet(parts.read(pathOf(link)), lookups, first);
    const rows = await sampleOf(rowsFrom(1));
    const sample = (last = Number.POSITIVE_INFINITY): NumberedCells[] => rows.filter(({ number }) => number <= last);
    grids.push({ sheet: name, sample, rowsFrom });
  }
  return grids;
}

/** The attributes of a small part's elements, by "parent/name". */
type Index = Map<string, Attributes[]>;

async function readIndex(parts: Parts, path: string): Promise<Index> {
  const index: Index = new Map();
  const ancestors: string[] = [];
  await visit(atMost(INDEX_BYTES, `The workbook's ${path}`, parts.read(path)), {
    open(name, attributes) {
      const key = `${ancestors.at(-1)}/${name}`;
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push(attributes());
      ancestors.push(name);
    },
    close: () => ancestors.pop(),
  });
  return index;
}

function dateFormatsIn(styles: Index): (DateFormat | undefined)[] {
  const codes = new Map(styles.get("numFmts/numFmt")?.map(({ numFmtId, formatCode }) => [numFmtId, formatCode]));
  return styles.get("cellXfs/xf")?.map(({ numFmtId }) => dateFormatOf(Number(numFmtId), codes.get(numFmtId))) ?? [];
}

async function readStrings(xml: Bytes): Promise<string[]> {
  const strings: string[] = [];
  const richText = new RichText();
  await visit(atMost(limits.workbookTextBytes, "The workbook's text", xml), {
    open: (name) => richText.open(name),
    close: (name, text) => (name === "si" ? strings.push(richText.take()) : richText.close(name, text)),
  });
  return strings;
}

async function visit(xml: Bytes, visitor: Visitor): Promise<void> {
  for await (const _ of visitInSteps(decode(xml), visitor, damagedWorkbook));
}

async function sampleOf(batches: AsyncIterable<NumberedCells[]>): Promise<NumberedCells[]> {
  const sample: NumberedCells[] = [];
  let chunks = 0;
  for await (const batch of batches) {
    sample.push(...batch);
    if (sample.length >= SAMPLE_ROWS || ++chunks === SAMPLE_CHUNKS) break;
  }
  return sample.slice(0, SAMPLE_ROWS);
}
