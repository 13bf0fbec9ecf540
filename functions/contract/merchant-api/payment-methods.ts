import * as z from "zod";
import { currency, page } from "../fields.ts";
import { pageOf, route } from "../route.ts";
import { checkoutFields, customerId, detailsRequest } from "./payments.ts";

const methodRequest = z.strictObject({
  customerId,
  ...checkoutFields,
  currency: currency.optional().describe("In which it will be charged. Adyen checks the card in it, or else in EUR."),
});

const methodFilter = z.strictObject({ ...page, customerId });

export type MethodRequest = z.output<typeof methodRequest>;
export type MethodFilter = z.output<typeof methodFilter>;

export const paymentMethodRoutes = {
  savePaymentMethod: route("POST /v1/payment-methods", {
    summary: "Save a payment method with no charge. 202 means that the PSP has yet to say.",
    input: methodRequest,
    needsKey: "optional",
    answers: ({ paymentMethod }) => ({ 201: paymentMethod, 202: paymentMethod }),
  }),
  listPaymentMethods: route("GET /v1/payment-methods", {
    summary: "List a customer's active payment methods, newest first",
    input: methodFilter,
    answers: ({ paymentMethod }) => pageOf(paymentMethod),
  }),
  getPaymentMethod: route("GET /v1/payment-methods/{id}", {
    summary: "Read a payment method",
    answers: ({ paymentMethod }) => ({ 200: paymentMethod }),
  }),
  submitMethodDetails: route("POST /v1/payment-methods/{id}/details", {
    summary: "Pass on what the customer brings back from authenticating",
    input: detailsRequest,
    answers: ({ paymentMethod }) => ({ 200: paymentMethod, 202: paymentMethod }),
  }),
  removePaymentMethod: route("DELETE /v1/payment-methods/{id}", {
    summary: "Remove a payment method, at the PSP too",
    answers: ({ paymentMethod }) => ({ 200: paymentMethod }),
  }),
};
