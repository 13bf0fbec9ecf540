import { v7 as uuid } from "uuid";
import { slug } from "../contract/fields.ts";
import type { externalRecordRoutes } from "../contract/merchant-api/imports.ts";
import type { importRoutes } from "../contract/operator-api/imports.ts";
import type { Merchant, Operator } from "../contract/resources.ts";
import { call, callSet } from "../platform/calls.ts";
import type { Database } from "../platform/database.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import type { PspServices } from "../psp/calls.ts";
import { reportExternalRecords } from "./external-records.ts";

export function serveExternalRecords(services: PspServices): RouteHandlers<typeof externalRecordRoutes, Merchant> {
  return {
    reportExternalRecords: async ({ caller, input }) =>
      json(200, await reportExternalRecords(services, caller.id, input)),

    async withdrawExternalRecord({ caller, input, event }) {
      const record = { merchantId: caller.id, id: pathId(event, "external record"), ...input };
      return found("external record", (await call(services.db, "withdraw_external_record", record)) ?? undefined);
    },
  };
}

export function serveImports(db: Database): RouteHandlers<typeof importRoutes, Operator> {
  return {
    async importRecords({ caller, input, event }) {
      const merchantId = pathId(event, "merchant", "id", slug);
      const records = JSON.stringify(input.records.map((record) => ({ ...record, id: uuid() })));
      const outcomes = await db.transaction((transaction) =>
        callSet(transaction, "import_records", { merchantId, operator: caller.name, records }),
      );
      return found("merchant", outcomes.length ? { outcomes } : undefined);
    },
  };
}
