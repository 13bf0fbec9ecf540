import { invalidField, Problem } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/routes.ts";
import { slug } from "../../contract/schemas.ts";
import {
  addMerchant,
  changeMerchant,
  knownTimeZone,
  listPspAccounts,
  savePspAccount,
} from "../../core/access/accounts.ts";
import { newKey, type Operator } from "../../core/access/keys.ts";
import { importRecords } from "../../core/imports/import-records.ts";
import type { Database, Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { validate } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";

export function accountRoutes(
  db: Database,
): RouteHandlers<
  OperatorRoutes,
  Operator,
  "listPspAccounts" | "putPspAccount" | "createMerchant" | "updateMerchant" | "importRecords"
> {
  return {
    listPspAccounts: async () => json(200, { data: await listPspAccounts(db), nextCursor: null }),

    async putPspAccount({ input, event }) {
      const name = validate(slug, event.pathParameters?.name, "name");
      const timeZone = input.timeZone && (await requireTimeZone(db, input.timeZone));
      return json(200, await savePspAccount(db, name, { ...input, timeZone }));
    },

    async createMerchant({ input }) {
      await requirePspAccount(db, input.pspAccount);
      const apiKey = newKey("merchant");
      if (!(await addMerchant(db, input, apiKey))) throw new Problem("merchant_already_exists", "Choose another id.");
      return json(201, { ...input, apiKey });
    },

    async updateMerchant({ input, event }) {
      const { data: id } = slug.safeParse(event.pathParameters?.id);
      if (input.pspAccount) await requirePspAccount(db, input.pspAccount);
      return found("merchant", id ? await changeMerchant(db, id, input) : undefined);
    },

    async importRecords({ caller, input, event }) {
      const { data: id } = slug.safeParse(event.pathParameters?.id);
      const outcomes = id && (await importRecords(db, id, caller.name, input.records));
      return found("merchant", outcomes ? { outcomes } : undefined);
    },
  };
}

export async function requirePspAccount(db: Queryable, name: string): Promise<void> {
  const names = (await listPspAccounts(db)).map((account) => account.name);
  if (!names.includes(name)) throw invalidField("pspAccount", `must be one of the PSP accounts: ${names.join(", ")}`);
}

export async function requireTimeZone(db: Queryable, name: string): Promise<string> {
  const known = await knownTimeZone(db, name);
  if (!known) throw invalidField("timeZone", "is not known to the database");
  return known;
}
