import { requireTimeZone } from "../access/accounts.ts";
import { Problem } from "../contract/errors.ts";
import type { ledgerRoutes } from "../contract/operator-api/ledger.ts";
import type { Operator } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { json, jsonText, type RouteHandlers } from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { balancesAt, listFeeRates, listUnsettled } from "./balances.ts";
import { readJournal } from "./journal.ts";

export function serveLedger(db: Queryable): RouteHandlers<typeof ledgerRoutes, Operator> {
  return {
    getBalances: async ({ input }) => jsonText(200, await balancesAt(db, input.asOf)),
    listUnsettled: async ({ input }) => json(200, await listUnsettled(db, input)),

    listFeeRates: async () => json(200, onlyPage(await listFeeRates(db))),
    getBooks: async () => json(200, await call(db, "books_json", {})),

    async putBooks({ caller, input }) {
      if (input.writeOffThresholds && caller.role !== "admin") {
        throw new Problem("forbidden", "Only an admin may change the thresholds.");
      }
      const isChanged = await call(db, "change_books", {
        operator: caller.name,
        timeZone: input.timeZone && (await requireTimeZone(db, input.timeZone)),
        thresholds: JSON.stringify(input.writeOffThresholds),
        codes: JSON.stringify(input.accountCodes),
      });
      if (!isChanged) throw new Problem("month_has_ended", "Another time zone would move transfers between months.");
      return json(200, await call(db, "books_json", {}));
    },

    async getJournal({ input, event }) {
      const { csv, nextCursor: cursor, timeZone, isFinal } = await readJournal(db, input);
      const headers = {
        "content-type": "text/csv; charset=utf-8",
        "journal-time-zone": timeZone,
        "journal-final": String(isFinal),
        ...(cursor && { link: `<${event.rawPath}?${new URLSearchParams({ ...input, cursor })}>; rel="next"` }),
      };
      return { statusCode: 200, headers, body: csv };
    },
  };
}
