import type { Self } from "../../contract/console.ts";
import { invalidField, Problem } from "../../contract/errors.ts";
import { type OperatorRoutes, operatorRoutes, rolesAllowedOn } from "../../contract/operator-routes.ts";
import { operatorName } from "../../contract/operator-schemas.ts";
import { newKey, type Operator } from "../../core/access/keys.ts";
import { addOperator, listOperators, removeOperator } from "../../core/access/operators.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { validate } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";
import { onlyPage } from "../../platform/paging.ts";

type Names = "getSelf" | "createOperator" | "listOperators" | "removeOperator";

export function staffRoutes(db: Queryable): RouteHandlers<OperatorRoutes, Operator, Names> {
  return {
    async getSelf({ caller: { name, role } }) {
      const names = Object.keys(operatorRoutes) as Self["may"];
      const may = names.filter((route) => rolesAllowedOn(operatorRoutes[route]).includes(role));
      return json(200, { name, role, may } satisfies Self);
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
  };
}
