import * as z from "zod";
import { longText, text } from "../fields.ts";
import { ADMIN, ops } from "../route.ts";

const MOST_ORDERS = 1_000;

/** A shorter id could stand in any text by chance. */
function names(reason: string, name = ""): boolean {
  return name.length > 3 && reason.toLowerCase().includes(name.toLowerCase());
}

const erasureRequest = z
  .strictObject({
    customerId: text.optional(),
    customerEmail: text.optional(),
    orderIds: z.array(text, `must be a list of 1 to ${MOST_ORDERS} ids`).min(1).max(MOST_ORDERS).optional(),
    reason: longText.describe("It goes on record, so it must not name the customer."),
  })
  .refine(({ customerId, customerEmail, orderIds }) => customerId ?? customerEmail ?? orderIds, {
    path: ["customerId"],
    error: "is required, unless there is a customerEmail or orderIds",
  })
  .refine(({ customerId, customerEmail, reason }) => !names(reason, customerId) && !names(reason, customerEmail), {
    path: ["reason"],
    error: "goes on record, so it must not name the customer",
  });

export const retentionRoutes = {
  eraseCustomer: ops("POST /merchants/{id}/erasures", ADMIN, {
    summary: "Erase a customer's personal data. This cannot be undone.",
    input: erasureRequest,
    answers: () => ({ 200: z.object({ payments: z.int(), paymentMethods: z.int() }) }),
  }),
};
