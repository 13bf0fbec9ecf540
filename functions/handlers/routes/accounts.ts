import { invalidField, Problem } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/routes.ts";
import { slug } from "../../contract/schemas.ts";
import { addMerchant, listPspAccounts, savePspAccount, setMerchantRate } from "../../core/access/accounts.ts";
import { newKey, type Operator } from "../../core/access/keys.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { validate } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";

export function accountRoutes(
  db: Queryable,
): RouteHandlers<OperatorRoutes, Operator, "putPspAccount" | "createMerchant" | "updateMerchant"> {
  return {
    async putPspAccount({ input, event }) {
      const account = { name: validate(slug, event.pathParameters?.name, "name"), ...input };
      if (!(await savePspAccount(db, account))) throw invalidField("timeZone", "is not known to the database");
      return json(200, account);
    },

    async createMerchant({ input }) {
      await requirePspAccount(db, input.pspAccount);
      const apiKey = newKey("merchant");
      if (!(await addMerchant(db, input, apiKey))) throw new Problem("merchant_already_exists", "Choose another id.");
      return json(201, { ...input, apiKey });
    },

    async updateMerchant({ input, event }) {
      const { data: id } = slug.safeParse(event.pathParameters?.id);
      return found("merchant", id ? await setMerchantRate(db, id, input.requestsPerSecond) : undefined);
    },
  };
}

export async function requirePspAccount(db: Queryable, name: string): Promise<void> {
  const names = (await listPspAccounts(db)).map((account) => account.name);
  if (!names.includes(name)) throw invalidField("pspAccount", `must be one of the PSP accounts: ${names.join(", ")}`);
}
