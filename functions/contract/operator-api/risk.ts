import * as z from "zod";
import { explanation, id, numberedPage, page, slug, text } from "../fields.ts";
import { limits } from "../limits.ts";
import { ADMIN, ANYONE, ops, pageOf, SUPPORT } from "../route.ts";
import { riskRule, ruleSetRequest } from "../rules.ts";

const reviewFilter = z.strictObject({ ...page, merchantId: slug.optional() });

export type ReviewFilter = z.output<typeof reviewFilter>;

export const riskRoutes = {
  getRiskRules: ops("GET /merchants/{id}/risk-rules", ANYONE, {
    summary: "Read a merchant's risk rules, or an earlier version of them",
    input: z.strictObject({
      version: z.coerce.number("must be a whole number").int().min(0).max(999_999_999).optional(),
    }),
    answers: ({ ruleSet }) => ({ 200: ruleSet }),
  }),
  putRiskRules: ops("PUT /merchants/{id}/risk-rules", ADMIN, {
    summary: "Replace a merchant's risk rules",
    input: ruleSetRequest,
    maxBytes: limits.ruleBytes,
    answers: ({ ruleSet }) => ({ 200: ruleSet }),
  }),
  listRuleVersions: ops("GET /merchants/{id}/risk-rules/versions", ANYONE, {
    summary: "List the versions of a merchant's rules, newest first",
    input: numberedPage,
    answers: ({ ruleSetVersion }) => pageOf(ruleSetVersion),
  }),
  previewRule: ops("POST /merchants/{id}/risk-rules/preview", ANYONE, {
    summary: "Count the payments of the last 30 days that a rule holds for",
    input: z.strictObject({ rule: riskRule, cursor: id.optional() }),
    maxBytes: limits.ruleBytes,
    answers: ({ rulePreview }) => ({ 200: rulePreview }),
  }),
  countRuleHits: ops("GET /merchants/{id}/risk-rules/hits", ANYONE, {
    summary: "Count each rule's hits, and how its reviews ended",
    answers: ({ ruleHits }) => pageOf(ruleHits),
  }),
};

export const reviewRoutes = {
  listRulePayments: ops("GET /merchants/{id}/risk-rules/payments", ANYONE, {
    summary: "List the latest hundred payments that a rule fired for",
    input: z.strictObject({ rule: text }),
    answers: ({ payment }) => pageOf(payment),
  }),
  listReviews: ops("GET /reviews", ANYONE, {
    summary: "List the payments that await a review, oldest first",
    input: reviewFilter,
    answers: ({ review }) => pageOf(review),
  }),
  approvePayment: ops("POST /payments/{id}/approve", SUPPORT, {
    summary: "Let a payment under review go on. 202 means that its capture is under way.",
    input: explanation,
    answers: ({ payment }) => ({ 200: payment, 202: payment }),
  }),
  rejectPayment: ops("POST /payments/{id}/reject", SUPPORT, {
    summary: "Release the hold of a payment under review. 202 means that this is under way.",
    input: explanation,
    answers: ({ payment }) => ({ 200: payment, 202: payment }),
  }),
};
