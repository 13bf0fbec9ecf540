import { text } from "node:stream/consumers";
import type * as z from "zod";
import {
  type ReportLayout,
  reportLayout,
  type StatementLayout,
  statementLayout,
} from "../functions/contract/layouts.ts";
import { limits } from "../functions/contract/limits.ts";
import { type PriceList, priceList } from "../functions/contract/prices.ts";
import { atMost } from "../functions/settlements/tabular/bytes.ts";
import { BadFile } from "../functions/settlements/tabular/errors.ts";
import { withFile } from "./files.ts";

export function readReportLayout(path: string): Promise<ReportLayout> {
  return withJson(path, (json) => checked(reportLayout, json));
}

export function readStatementLayout(path: string): Promise<StatementLayout> {
  return withJson(path, (json) => checked(statementLayout, json));
}

export function readPriceList(path: string): Promise<PriceList> {
  return withJson(path, (json) => checked(priceList, json, "price list"));
}

/** Only a report has types of rows. */
export function readAnyLayout(path: string): Promise<{ report?: ReportLayout; statement?: StatementLayout }> {
  return withJson(path, (json) => {
    const { types, columns } = Object(json);
    return types || columns?.type
      ? { report: checked(reportLayout, json) }
      : { statement: checked(statementLayout, json) };
  });
}

function withJson<Result>(path: string, use: (json: unknown) => Result): Promise<Result> {
  return withFile(path, async (bytes) => {
    const source = await text(atMost(limits.requestBytes, "It", bytes));
    try {
      return use(JSON.parse(source));
    } catch (error) {
      throw error instanceof SyntaxError ? new BadFile(`It is not valid JSON: ${error.message}`) : error;
    }
  });
}

function checked<Layout>(schema: z.ZodType<Layout>, json: unknown, what = "layout"): Layout {
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const mistakes = result.error.issues.map(({ path, message }) => `  ${path.join(".") || "It"} ${message}.`);
  throw new BadFile([`The ${what} cannot be used.`, ...mistakes].join("\n"));
}
