import * as z from "zod";
import { currency, date } from "./fields.ts";
import { limits } from "./limits.ts";

export const minorAmount = z
  .int(`must be an integer from 0 to ${limits.amount}, in minor units`)
  .min(0)
  .max(limits.amount);

const price = z.strictObject(
  {
    percent: z.number("must be a number from 0 to 100, such as 1.4").min(0).max(100).describe("Of each charge."),
    fixed: minorAmount.optional().describe("For each charge."),
    disputeFee: minorAmount.optional(),
    tolerance: minorAmount.optional().describe("What a batch may cost above its price without a break."),
  },
  "must be an object with a percent",
);

export const priceList = z
  .strictObject({
    from: date.optional().describe("Earlier lines are not checked."),
    currencies: z.record(currency, price, "must have a price for each settlement currency"),
  })
  .meta({ id: "PriceList" });

export type PriceList = z.output<typeof priceList>;
