import { crc32, deflateRawSync } from "node:zlib";

/** `claims` overrides what the headers say of a part: `{ [path]: { size, checksum } }`. */
export function zip(parts, claims = {}) {
  const bodies = [];
  const directory = [];
  let offset = 0;
  for (const [path, content] of Object.entries(parts)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(bytes);
    const { size = bytes.length, checksum = crc32(bytes) } = claims[path] ?? {};
    const shared = [u16(20, 0, 8, 0, 33), u32(checksum, packed.length, size), u16(name.length, 0)];
    const body = Buffer.concat([u32(0x04034b50), ...shared, name, packed]);
    directory.push(u32(0x02014b50), u16(20), ...shared, u16(0, 0, 0), u32(0, offset), name);
    bodies.push(body);
    offset += body.length;
  }
  const listing = Buffer.concat(directory);
  const end = [u32(0x06054b50), u16(0, 0, bodies.length, bodies.length), u32(listing.length, offset), u16(0)];
  return Buffer.concat([...bodies, listing, ...end]);
}

const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export const STYLE = { day: 1, minute: 2, second: 3, money: 4 };
const STYLES = `<styleSheet>
  <numFmts>
    <numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/>
    <numFmt numFmtId="165" formatCode="[Red]#,##0.00\\ &quot;USD&quot;"/>
  </numFmts>
  <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
  <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>
</styleSheet>`;

/** A cell as its XML. */
export const rawCell = (attributes, xml) => ({ attributes, xml });

export function dateCell(time, style = STYLE.second, is1904 = false) {
  const days = new Date(time).getTime() / 86_400_000 + (is1904 ? 24_107 : 25_569);
  return rawCell(`s="${style}"`, `<v>${days.toPrecision(15)}</v>`);
}

/** Each sheet is rows of texts, numbers and raw cells, or else the XML of its rows. Empty rows are left out. */
export function workbookParts(sheets, { is1904 = false } = {}) {
  const strings = [];
  const cellXml = (cell, address) => {
    if (cell === null || cell === "") return "";
    if (typeof cell === "number") return `<c r="${address}"><v>${cell}</v></c>`;
    if (typeof cell === "string") return `<c r="${address}" t="s"><v>${strings.push(cell) - 1}</v></c>`;
    return `<c r="${address}" ${cell.attributes}>${cell.xml}</c>`;
  };
  const rowXml = (cells, index) => {
    const xml = cells.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (index + 1))).join("");
    return xml && `<row r="${index + 1}">${xml}</row>`;
  };
  const link = (id, type) => `<Relationship Id="${id}" Type="urn:relationships/${type}" Target="${id}.xml"/>`;
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("\r", "_x000D_");

  const names = Object.keys(sheets);
  const sheetParts = Object.values(sheets).map((rows, index) => [
    `xl/sheet${index}.xml`,
    `<worksheet><sheetData>${typeof rows === "string" ? rows : rows.map(rowXml).join("")}</sheetData></worksheet>`,
  ]);
  return {
    "xl/workbook.xml": `<?xml version="1.0"?>\n<workbook><workbookPr date1904="${Number(is1904)}"/><sheets>
      ${names.map((name, index) => `<sheet name="${name}" r:id="sheet${index}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${link("styles", "styles")}${link("strings", "sharedStrings")}
      ${names.map((_, index) => link(`sheet${index}`, "worksheet")).join("")}</Relationships>`,
    "xl/styles.xml": STYLES,
    "xl/strings.xml": `<sst>${strings.map((text) => `<si><t>${escaped(text)}</t></si>`).join("")}</sst>`,
    ...Object.fromEntries(sheetParts),
  };
}

export function workbook(sheets, options) {
  return zip(workbookParts(sheets, options));
}
