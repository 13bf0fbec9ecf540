import { knownMerchant } from "../access/accounts.ts";
import { Problem } from "../contract/errors.ts";
import { slug } from "../contract/fields.ts";
import type { riskRoutes } from "../contract/operator-api/risk.ts";
import type { Operator } from "../contract/resources.ts";
import { call, callSet } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { found, type HttpEvent, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { onlyPage, queryPage } from "../platform/paging.ts";
import { hashed, type RiskKey, respelled } from "./visitors.ts";

const HITS_COUNTED = 10_000;
const PREVIEW_STEP_MS = 2_000;

export function serveRisk(db: Queryable, riskKey: RiskKey): RouteHandlers<typeof riskRoutes, Operator> {
  const merchantIn = (event: HttpEvent): Promise<string> => knownMerchant(db, pathId(event, "merchant", "id", slug));

  return {
    getRiskRules: async ({ input, event }) =>
      found(
        "version",
        (await call(db, "rule_set_json", { merchantId: await merchantIn(event), ...input })) ?? undefined,
      ),

    async putRiskRules({ caller, input, event }) {
      const set = JSON.stringify({ ...input, rules: input.rules?.map(respelled) });
      const saved = await call(db, "save_rule_set", {
        operator: caller.name,
        merchantId: await merchantIn(event),
        set,
      });
      if (!saved)
        throw new Problem(
          "rules_changed",
          "Somebody has changed the rules. Read them again, and make your change anew.",
        );
      return json(200, saved);
    },

    async listRuleVersions({ input, event }) {
      const sql = `SELECT version::text AS cursor, json_build_object('version', version, 'operator', operator,
                            'createdAt', release.iso_time(created_at), 'rules', jsonb_array_length(rules)) AS item
                     FROM rule_sets WHERE merchant_id = $1 AND ($2::bigint IS NULL OR version < $2) ORDER BY version DESC`;
      return json(200, await queryPage(db, sql, [await merchantIn(event), input.cursor], input.limit));
    },

    async previewRule({ input, event }) {
      const merchantId = await merchantIn(event);
      const rule = JSON.stringify(hashed(await riskKey(), merchantId, input.rule));
      return json(200, await call(db, "preview_rule", { merchantId, rule, cursor: input.cursor, ms: PREVIEW_STEP_MS }));
    },

    countRuleHits: async ({ event }) =>
      json(200, onlyPage(await callSet(db, "count_hits", { merchantId: await merchantIn(event), most: HITS_COUNTED }))),
  };
}
