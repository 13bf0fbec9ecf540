import * as z from "zod";
import { instant, page } from "../fields.ts";
import { ANYONE, ops, pageOf, STAFF } from "../route.ts";

export const reconciliationRoutes = {
  startReconciliation: ops("POST /reconciliations", STAFF, {
    summary: "Start a reconciliation run",
    input: z.strictObject({ asOf: instant.optional() }),
    answers: ({ reconciliation }) => ({ 202: reconciliation }),
  }),
  listReconciliations: ops("GET /reconciliations", ANYONE, {
    summary: "List runs, newest first",
    input: z.strictObject(page),
    answers: ({ reconciliation }) => pageOf(reconciliation),
  }),
  getReconciliation: ops("GET /reconciliations/{id}", ANYONE, {
    summary: "Read a run",
    answers: ({ reconciliation }) => ({ 200: reconciliation }),
  }),
  startCheck: ops("POST /checks", STAFF, {
    summary: "Start a check of the invariants",
    answers: ({ check }) => ({ 202: check }),
  }),
  getCheck: ops("GET /checks/{id}", ANYONE, { summary: "Read a check", answers: ({ check }) => ({ 200: check }) }),
};
