import type { Self } from "../contract/console.ts";
import { invalidField, notFound, Problem } from "../contract/errors.ts";
import { operatorName, slug } from "../contract/fields.ts";
import type { accessRoutes } from "../contract/operator-api/access.ts";
import { operatorRoutes } from "../contract/operator-api/index.ts";
import type { Operator } from "../contract/resources.ts";
import { rolesAllowedOn } from "../contract/route.ts";
import { nameOf } from "../contract/vocabulary.ts";
import { callSet } from "../platform/calls.ts";
import { found, type HttpEvent, json, pathId, type RouteHandlers, validate } from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";
import * as accounts from "./accounts.ts";
import { audit, listAuditEntries } from "./audit.ts";
import { newKey } from "./keys.ts";
import { addMerchantKey, listMerchantKeys } from "./merchant-keys.ts";
import { addOperator, listOperators, removeOperator } from "./operators.ts";

export function serveAccess({ db, psps }: PspServices): RouteHandlers<typeof accessRoutes, Operator> {
  return {
    async getSelf({ caller: { name, role } }) {
      const allowed = Object.entries(operatorRoutes).filter(([, route]) => rolesAllowedOn(route).includes(role));
      return json(200, { name, role, may: allowed.map(([operation]) => operation) } satisfies Self);
    },

    listOperators: async () => json(200, onlyPage(await listOperators(db))),

    async createOperator({ caller, input }) {
      const apiKey = newKey("operator");
      if (!(await addOperator(db, caller.name, input, apiKey)))
        throw new Problem("operator_already_exists", "Choose another name.");
      return json(201, { ...input, apiKey });
    },

    async removeOperator({ caller, event }) {
      const name = validate(operatorName, event.pathParameters?.name, "name");
      if (name === caller.name) throw invalidField("name", "is your own; another admin must remove you");
      return found("operator", await removeOperator(db, caller.name, name));
    },

    listPspAccounts: async () => json(200, onlyPage(await accounts.listPspAccounts(db))),

    async putPspAccount({ caller, input, event }) {
      const name = validate(slug, event.pathParameters?.name, "name");
      const timeZone = input.timeZone && (await accounts.requireTimeZone(db, input.timeZone));
      return db.transaction(async (transaction) => {
        const account = await accounts.savePspAccount(transaction, name, { ...input, timeZone });
        await audit(transaction, caller.name, "account_changed", account);
        return json(200, account);
      });
    },

    listMerchants: async () => json(200, onlyPage(await accounts.listMerchants(db))),

    async createMerchant({ caller, input }) {
      await accounts.requirePspAccount(db, input.pspAccount);
      if (!(await accounts.addMerchant(db, input))) throw new Problem("merchant_already_exists", "Choose another id.");
      const apiKey = newKey("merchant");
      await addMerchantKey(db, caller.name, input.id, apiKey);
      return json(201, { ...input, apiKey });
    },

    async updateMerchant({ caller, input, event }) {
      const [field, pspAccounts] = input.pspAccount
        ? ["pspAccount", [input.pspAccount]]
        : ["pspAccounts", input.pspAccounts];
      const names = pspAccounts?.map(nameOf) ?? [];
      if (new Set(names).size < names.length) throw invalidField(field, "must name each account once");
      for (const name of names) {
        await accounts.requirePspAccount(db, name, field);
        if (!(await connectedPsp(psps, name)))
          throw invalidField(field, `has no credentials in the PSP secret yet: ${name}`);
      }
      const merchant = await db.transaction(async (transaction) => {
        const changed = await accounts.changeMerchant(transaction, merchantIn(event), { ...input, pspAccounts });
        if (changed) await audit(transaction, caller.name, "merchant_changed", changed);
        return changed;
      });
      return found("merchant", merchant);
    },

    async listMerchantKeys({ event }) {
      const data = await listMerchantKeys(db, merchantIn(event));
      return found("merchant", data.length ? onlyPage(data) : undefined);
    },

    async createMerchantKey({ caller, input, event }) {
      const apiKey = newKey("merchant");
      const key = await addMerchantKey(db, caller.name, merchantIn(event), apiKey, input.retireOthersInSeconds);
      if (!key) throw notFound("merchant");
      return json(201, { ...key, apiKey });
    },

    async revokeMerchantKey({ caller, event }) {
      const key = { merchantId: merchantIn(event), keyId: pathId(event, "key", "keyId") };
      return found("key", (await callSet(db, "revoke_merchant_key", { admin: caller.name, ...key }))[0]);
    },

    listAuditEntries: async ({ input }) => json(200, await listAuditEntries(db, input)),
  };
}

function merchantIn(event: HttpEvent): string {
  return pathId(event, "merchant", "id", slug);
}
