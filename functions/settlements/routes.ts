import { requirePspAccount } from "../access/accounts.ts";
import { audit } from "../access/audit.ts";
import { requireBankAccount } from "../banks/accounts.ts";
import { invalidField, notFound, Problem } from "../contract/errors.ts";
import type { settlementRoutes } from "../contract/operator-api/settlements.ts";
import type { Operator } from "../contract/resources.ts";
import type { Bucket } from "../platform/aws/bucket.ts";
import type { Queryable } from "../platform/database.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { findFile, listBatches, listFiles, listPayouts, listReportFetches } from "./queries.ts";
import { expectUpload, requestWithdrawal } from "./uploads.ts";

export function serveSettlements(db: Queryable, bucket: Bucket): RouteHandlers<typeof settlementRoutes, Operator> {
  return {
    async createUpload({ caller, input: { pspAccount = "", bankAccount, fileName, replaces } }) {
      await (bankAccount ? requireBankAccount(db, bankAccount) : requirePspAccount(db, pspAccount));
      const folder = folderOf({ pspAccount, bankAccount });
      if (replaces) await requireReplaceable(db, replaces, folder);
      const key = `${folder}/${fileName}`;
      return json(201, { key, uploadUrl: await bucket.uploadUrl(key, await expectUpload(db, caller.name, replaces)) });
    },

    listReportFetches: async ({ input }) => json(200, await listReportFetches(db, input)),
    listFiles: async ({ input }) => json(200, await listFiles(db, input)),
    getFile: async ({ event }) => found("file", await findFile(db, pathId(event, "file"))),

    async downloadFile({ caller, event }) {
      const file = await findFile(db, pathId(event, "file"));
      if (!file) throw notFound("file");
      await audit(db, caller.name, "file_downloaded", { fileId: file.id, key: file.key });
      return json(200, { downloadUrl: await bucket.downloadUrl(file.key, file.version) });
    },

    async withdrawFile({ caller, input, event }) {
      const id = pathId(event, "file");
      const outcome = await requestWithdrawal(db, id, caller.name, input.reason);
      if (outcome === "rejected")
        throw new Problem("file_not_in_force", "It was rejected, so none of it is in the books.");
      if (outcome === "archived")
        throw new Problem("archived", "Lines of its batches have been archived, so it can no longer be withdrawn.");
      return { ...found("file", await findFile(db, id)), statusCode: 202 };
    },

    listBatches: async ({ input }) => json(200, await listBatches(db, input)),
    listPayouts: async ({ input }) => json(200, await listPayouts(db, input)),
  };
}

function folderOf({ pspAccount, bankAccount }: { pspAccount: string; bankAccount?: string | null }): string {
  return bankAccount ? `bank/${bankAccount}` : pspAccount;
}

async function requireReplaceable(db: Queryable, id: string, folder: string): Promise<void> {
  const file = await findFile(db, id);
  if (!file) throw invalidField("replaces", "is not the id of a settlement file");
  if (file.withdrawal || file.status === "REJECTED") {
    throw invalidField(
      "replaces",
      `names a file that was ${file.withdrawal ? "withdrawn" : "rejected"}, so there is nothing to replace`,
    );
  }
  if (folderOf(file) !== folder) {
    throw invalidField(
      "replaces",
      `names a file of the account ${file.bankAccount ?? file.pspAccount}; withdraw that one, and upload this one by itself`,
    );
  }
}
