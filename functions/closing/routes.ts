import type { Close, PackFile } from "../contract/closing.ts";
import { notFound, Problem } from "../contract/errors.ts";
import { month } from "../contract/fields.ts";
import type { closingRoutes } from "../contract/operator-api/closing.ts";
import type { Operator } from "../contract/resources.ts";
import type { Bucket } from "../platform/aws/bucket.ts";
import { call } from "../platform/calls.ts";
import { maybeScalar, type Queryable, scalar } from "../platform/database.ts";
import { found, type HttpEvent, json, pathId, type RouteHandlers, validate } from "../platform/http/index.ts";
import { newestFirst, onlyPage } from "../platform/paging.ts";
import type { CloseAnswer } from "../platform/signatures.generated.ts";

const PROBLEMS: Record<Exclude<CloseAnswer, "done">, (lastClosed: string) => Problem> = {
  not_ended: () => new Problem("month_not_ended", "A month can be closed from 20 minutes after its end."),
  not_closed: () => new Problem("month_not_closed", "That month is not closed."),
  busy: () => new Problem("close_in_progress", "A month is being closed. Ask again when it is done."),
  skips_a_month: () => new Problem("month_out_of_order", "An earlier month was reopened, and must be closed first."),
  out_of_order: (last) =>
    new Problem(
      "month_out_of_order",
      `${last} is the last closed month. Only it can be reopened, and only the next can be closed.`,
    ),
};

export function serveClosing(db: Queryable, bucket: Bucket): RouteHandlers<typeof closingRoutes, Operator> {
  async function latestClose(firstDay: string, answer: CloseAnswer): Promise<Close> {
    if (answer !== "done")
      throw PROBLEMS[answer](
        await scalar(db, "SELECT to_char(max(month), 'YYYY-MM') FROM closes WHERE status = 'CLOSED'"),
      );
    return scalar(db, "SELECT release.close_json(c) FROM closes c WHERE month = $1 ORDER BY created_at DESC LIMIT 1", [
      firstDay,
    ]);
  }

  return {
    getChecklist: async ({ event }) => json(200, await call(db, "checklist_of", { month: firstDayIn(event) })),

    async closeMonth({ caller, input, event }) {
      const asked = { month: firstDayIn(event), operator: caller.name, ...input };
      return json(202, await latestClose(asked.month, await call(db, "request_close", asked)));
    },

    async reopenMonth({ caller, input, event }) {
      const asked = { month: firstDayIn(event), operator: caller.name, ...input };
      return json(200, await latestClose(asked.month, await call(db, "reopen_month", asked)));
    },

    listCloses: async ({ input }) => json(200, await newestFirst(db, "closes", "release.close_json", input)),
    getClose: async ({ event }) =>
      found(
        "close",
        await maybeScalar(db, "SELECT release.close_json(c) FROM closes c WHERE id = $1", [pathId(event, "close")]),
      ),

    async listPackFiles({ event }) {
      const stored = await db.query<Omit<PackFile, "downloadUrl"> & { key: string; version: string }>(
        `SELECT name, (written->>'bytes')::bigint AS bytes, written->>'sha256' AS sha256, object_key AS key, version
           FROM pack_files JOIN closes ON id = close_id WHERE id = $1 AND pack_hash IS NOT NULL ORDER BY place`,
        [pathId(event, "pack")],
      );
      if (!stored.length) throw notFound("pack");
      const files = stored.map(async ({ key, version, ...file }) => ({
        ...file,
        downloadUrl: await bucket.downloadUrl(key, version),
      }));
      return json(200, onlyPage(await Promise.all(files)));
    },
  };
}

function firstDayIn(event: HttpEvent): string {
  return `${validate(month, event.pathParameters?.month, "month")}-01`;
}
