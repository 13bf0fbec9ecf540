import { Problem } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/routes.ts";
import type { Operator } from "../../core/access/keys.ts";
import { declareNotMoved, findBreak, listAuditEntries, listBreaks } from "../../core/breaks/breaks.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { pathId } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";

type Routes = RouteHandlers<OperatorRoutes, Operator, "listBreaks" | "declareNotMoved" | "listAuditEntries">;

export function breakRoutes(db: Queryable): Routes {
  return {
    listBreaks: async ({ input }) => json(200, await listBreaks(db, input)),
    listAuditEntries: async ({ input }) => json(200, await listAuditEntries(db, input)),

    async declareNotMoved({ caller, input, event }) {
      const id = pathId(event, "break");
      const outcome = await declareNotMoved(db, id, caller.name, input.reason);
      const current = await findBreak(db, id);
      if (current && outcome === "not_in_doubt") {
        throw new Problem("break_not_in_doubt", `It is ${current.reason}, and ${current.status}.`);
      }
      if (outcome === "may_still_move") {
        throw new Problem("money_may_still_move", "The PSP has it pending, or a call of ours may yet reach the PSP.");
      }
      return found("break", current);
    },
  };
}
