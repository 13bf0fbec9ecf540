import * as z from "zod";
import { explanation, longText, page } from "../fields.ts";
import { ADMIN, ANYONE, FINANCE, ops, pageOf } from "../route.ts";

export const closingRoutes = {
  getChecklist: ops("GET /months/{month}", ANYONE, {
    summary: "Read what stands in the way of closing a month",
    answers: ({ checklist }) => ({ 200: checklist }),
  }),
  closeMonth: ops("POST /months/{month}/close", FINANCE, {
    summary: "Close a month. Poll the close until it is CLOSED or REFUSED.",
    input: z.strictObject({ carryOver: longText.optional().describe("Why unresolved breaks may stay so.") }),
    answers: ({ close }) => ({ 202: close }),
  }),
  reopenMonth: ops("POST /months/{month}/reopen", ADMIN, {
    summary: "Reopen the last closed month",
    input: explanation,
    answers: ({ close }) => ({ 200: close }),
  }),
  listCloses: ops("GET /closes", ANYONE, {
    summary: "List closes, newest first",
    input: z.strictObject(page),
    answers: ({ close }) => pageOf(close),
  }),
  getClose: ops("GET /closes/{id}", ANYONE, { summary: "Read a close", answers: ({ close }) => ({ 200: close }) }),
  listPackFiles: ops("GET /closes/{id}/files", ANYONE, {
    summary: "Get the addresses of a close's pack",
    answers: ({ packFile }) => pageOf(packFile),
  }),
};
