import { listPspAccounts } from "../access/accounts.ts";
import { invalidField, notFound, Problem } from "../contract/errors.ts";
import { slug } from "../contract/fields.ts";
import type { bankRoutes } from "../contract/operator-api/banks.ts";
import type { Operator } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Database } from "../platform/database.ts";
import {
  found,
  type HttpResponse,
  json,
  pathId,
  type Request,
  type RouteHandlers,
  validate,
} from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { listBankAccounts } from "./accounts.ts";

const MISTAKES_IN_NUMBER = {
  number_required: "is required for a new bank account",
  number_taken: "belongs to another bank account",
  has_statements: "cannot change while statements are in force; withdraw them, or add another bank account",
};

export function serveBanks(db: Database): RouteHandlers<typeof bankRoutes, Operator> {
  function byHand(sqlFunction: "match_by_hand" | "unmatch_entry", refusal: string) {
    return async ({
      caller,
      input,
      event,
    }: Request<Operator, { entryId: string; reason: string }>): Promise<HttpResponse> => {
      const id = pathId(event, "payout");
      const answer = await db.transaction((transaction) =>
        call(transaction, sqlFunction, { operator: caller.name, payoutId: id, ...input }),
      );
      const payout = await call(db, "payout_at_bank", { id });
      if (!payout) throw notFound("payout");
      if (answer !== "done") throw new Problem("entry_not_available", refusal);
      return json(200, payout);
    };
  }

  return {
    listBankAccounts: async () => json(200, onlyPage(await listBankAccounts(db))),

    async putBankAccount({ caller, input, event }) {
      const name = validate(slug, event.pathParameters?.name, "name");
      const known = (await listPspAccounts(db)).map((account) => account.name);
      if (input.pspAccounts?.some((account) => !known.includes(account))) {
        throw invalidField("pspAccounts", `must be among the PSP accounts: ${known.join(", ")}`);
      }
      const answer = await db.transaction((transaction) =>
        call(transaction, "save_bank_account", { operator: caller.name, name, settings: JSON.stringify(input) }),
      );
      if (answer === "has_breaks")
        throw invalidField(
          "pspAccounts",
          "must keep an account whose payouts have unresolved breaks; resolve them first",
        );
      if (answer !== "done") throw invalidField("number", MISTAKES_IN_NUMBER[answer]);
      return found(
        "bank account",
        (await listBankAccounts(db)).find((account) => account.name === name),
      );
    },

    getPayout: async ({ event }) => found("payout", await call(db, "payout_at_bank", { id: pathId(event, "payout") })),
    matchPayout: byHand("match_by_hand", "It is not among the payout's candidates. Another payout may have it."),
    unmatchPayout: byHand("unmatch_entry", "It is not matched to this payout."),
  };
}
