import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import type { Operator } from "../../core/access/keys.ts";
import { listFiles, listReportFetches } from "../../core/settlements/queries.ts";
import type { Bucket } from "../../platform/aws/bucket.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { json } from "../../platform/http/responses.ts";
import { requirePspAccount } from "./accounts.ts";

type Routes = RouteHandlers<OperatorRoutes, Operator, "createUpload" | "listFiles" | "listReportFetches">;

export function settlementFileRoutes(db: Queryable, bucket: Bucket): Routes {
  return {
    async createUpload({ input: { pspAccount, fileName } }) {
      await requirePspAccount(db, pspAccount);
      const key = `${pspAccount}/${fileName}`;
      return json(201, { key, uploadUrl: await bucket.uploadUrl(key) });
    },
    listReportFetches: async ({ input }) => json(200, await listReportFetches(db, input)),
    listFiles: async ({ input }) => json(200, await listFiles(db, input)),
  };
}
