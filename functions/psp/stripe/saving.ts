import type Stripe from "stripe";
import * as z from "zod";
import type { MethodOutcome, Psp } from "../port.ts";
import { call, foundIn, outcomeOfAttempt } from "./calls.ts";
import { metadataOfCustomer, paramsOfSource } from "./methods.ts";
import { METHOD_ID_KEY, methodOutcomeOf, reference, setupIntent } from "./objects.ts";

const expand = ["payment_method", "latest_attempt"];

export function stripeSaving(
  stripe: Stripe,
  apiKey: string,
): Pick<Psp, "createCustomer" | "saveMethod" | "finishSaving" | "forgetMethod"> {
  return {
    /** With no key of ours: Stripe would repeat an error for a day, and a spare customer does no harm. */
    async createCustomer(customerId, deadline) {
      const answer = await call("save", apiKey, deadline, async (options) => {
        const customer = await stripe.customers.create({ metadata: { customer_id: customerId } }, options);
        return { kind: "created", reference: z.object({ id: reference }).parse(customer).id } as const;
      });
      return foundIn(answer);
    },

    async saveMethod(order, deadline) {
      const { methodId, customer, returnUrl } = order;
      const answer = await call("save", apiKey, deadline, async (options) => {
        const params = { confirm: true, usage: "off_session", customer, return_url: returnUrl, expand } as const;
        const intent = await stripe.setupIntents.create(
          {
            ...params,
            metadata: { [METHOD_ID_KEY]: methodId, ...metadataOfCustomer(order) },
            ...paramsOfSource(order),
          },
          { ...options, idempotencyKey: methodId },
        );
        return methodOutcomeOf(setupIntent.parse(intent));
      });
      return outcomeOfAttempt(answer);
    },

    // Stripe has the result already.
    async finishSaving({ pspReference }, _, deadline) {
      const answer = await call("lookup", apiKey, deadline, async (options) =>
        methodOutcomeOf(setupIntent.parse(await stripe.setupIntents.retrieve(pspReference ?? "", { expand }, options))),
      );
      return foundIn(answer);
    },

    async forgetMethod({ token }, deadline): Promise<MethodOutcome> {
      const answer = await call("save", apiKey, deadline, (options) =>
        stripe.paymentMethods.detach(token, {}, options),
      );
      return answer.kind === "unknown" || answer.kind === "not_received" ? answer : { kind: "forgotten", token };
    },
  };
}
