import { slug } from "../fields.ts";
import { disputeFilter } from "../merchant-api/disputes.ts";
import { ANYONE, ops, pageOf } from "../route.ts";

export const disputeQueueRoutes = {
  searchDisputes: ops("GET /disputes", ANYONE, {
    summary: "List the disputes of all merchants",
    input: disputeFilter.extend({ merchantId: slug.optional() }),
    answers: ({ listedDispute }) => pageOf(listedDispute),
  }),
};
