import * as z from "zod";
import { oneOf, page } from "../fields.ts";
import { pageOf, route } from "../route.ts";
import { disputeStatuses } from "../vocabulary.ts";

export const disputeFilter = z.strictObject({
  ...page,
  status: oneOf([...disputeStatuses, "AWAITS_RESPONSE"])
    .optional()
    .describe("The list is newest first, but AWAITS_RESPONSE goes by the nearest deadline."),
});

export type DisputeFilter = z.output<typeof disputeFilter>;

export const disputeRoutes = {
  listAllDisputes: route("GET /v1/disputes", {
    summary: "List the merchant's disputes",
    input: disputeFilter,
    answers: ({ listedDispute }) => pageOf(listedDispute),
  }),
  listDisputes: route("GET /v1/payments/{id}/disputes", {
    summary: "List a payment's disputes",
    answers: ({ dispute }) => pageOf(dispute),
  }),
};
