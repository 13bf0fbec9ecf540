import { invalidField } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import { slug } from "../../contract/operator-schemas.ts";
import { knownTimeZone, listPspAccounts, savePspAccount } from "../../core/access/accounts.ts";
import type { Operator } from "../../core/access/keys.ts";
import { audit } from "../../core/access/operators.ts";
import type { Database, Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { validate } from "../../platform/http/requests.ts";
import { json } from "../../platform/http/responses.ts";
import { onlyPage } from "../../platform/paging.ts";

export function accountRoutes(
  db: Database,
): RouteHandlers<OperatorRoutes, Operator, "listPspAccounts" | "putPspAccount"> {
  return {
    listPspAccounts: async () => json(200, onlyPage(await listPspAccounts(db))),

    async putPspAccount({ caller, input, event }) {
      const name = validate(slug, event.pathParameters?.name, "name");
      const timeZone = input.timeZone && (await requireTimeZone(db, input.timeZone));
      return db.transaction(async (transaction) => {
        const account = await savePspAccount(transaction, name, { ...input, timeZone });
        await audit(transaction, caller.name, "account_changed", account);
        return json(200, account);
      });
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
