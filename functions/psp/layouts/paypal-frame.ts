import { BadFile } from "../../settlements/tabular/errors.ts";
import { textOf } from "../../settlements/tabular/grid.ts";
import type { Header } from "../../settlements/tabular/header.ts";
import type { Frame } from "../../settlements/tabular/layout.ts";

const RECORD_TYPES = ["RH", "FH", "SH", "CH", "SB", "SF", "SC", "RF", "RC", "FF"];

/**
 * FH and FF enclose a file, and SH and SC a section. FF and SC count the SB rows between. RC counts those of all the
 * files into which a report is split, so one file cannot be held to it.
 */
export function newSettlementFrame(header: Header): Frame {
  if (header.has("Transactional Status")) {
    throw new BadFile(
      "This is PayPal's transaction detail report, which also has rows that move no money. " +
        "Use PayPal's settlement report instead.",
    );
  }
  let rows = 0;
  const rowsBefore: { FF?: number; SC?: number } = {};

  return {
    record({ number, cells }) {
      const type = textOf(cells[0]);
      const refuse = (cause: string): never => {
        throw new BadFile(`Row ${number}: ${cause}.`);
      };
      if (type === "SB") rows += 1;
      else if (type === "FH") rowsBefore.FF = rows;
      else if (type === "SH") rowsBefore.SC = rows;
      else if (type === "FF" || type === "SC") {
        const [stated, counted] = [textOf(cells[1]), rows - (rowsBefore[type] ?? Number.NaN)];
        if (counted >= 0 && Number(stated) !== counted)
          refuse(`${type} counts ${stated} rows, but there are ${counted}`);
        rowsBefore[type] = undefined;
      } else if (type === "CH" && header.cells.some((name, index) => name !== textOf(cells[index]))) {
        refuse("this section has other columns than the first");
      } else if (!RECORD_TYPES.includes(type) && rows > 0 && cells.some(textOf)) {
        refuse(`it does not begin with one of PayPal's record types, ${RECORD_TYPES.join(", ")}`);
      }
    },

    end() {
      if (rowsBefore.FF !== undefined) throw new BadFile("The file is cut short: it lacks its footer, the FF row.");
    },
  };
}
