import { Heading, Links } from "../parts/layout.tsx";
import type { Place } from "../place.ts";
import { Balances } from "./balances.tsx";
import { CheckBooks } from "./check-books.tsx";
import { FeeRates } from "./fee-rates.tsx";
import { Journal } from "./journal.tsx";
import { ReconcileNow, Runs } from "./runs.tsx";
import { Unsettled } from "./unsettled.tsx";

const TABS = {
  "/books": "Balances",
  "/books/unsettled": "Not yet settled",
  "/books/fees": "Fees",
  "/books/runs": "Runs",
};

export function BooksPage({ id, query }: Pick<Place, "id" | "query">) {
  const tabs = <Links name="Books" links={TABS} current={id ? `/books/${id}` : "/books"} />;
  switch (id) {
    case "unsettled":
      return (
        <>
          {tabs}
          <Heading
            title="Not yet settled"
            lead="Money that has moved, and whose line no run has matched. Most of it is only waiting for its file."
          />
          <Unsettled query={query} />
        </>
      );
    case "fees":
      return (
        <>
          {tabs}
          <Heading title="Fees" lead="What each account has cost, against the charges that it settled." />
          <FeeRates />
        </>
      );
    case "runs":
      return (
        <>
          {tabs}
          <Heading
            title="Runs"
            lead="Each run compares the orders, the books and the files. One starts by itself every day."
          >
            <ReconcileNow />
          </Heading>
          <Runs />
        </>
      );
    default:
      return (
        <>
          {tabs}
          <Heading title="Balances" lead="Each account of the ledger, in each of its currencies.">
            <CheckBooks />
          </Heading>
          <Balances query={query} />
          <Journal />
        </>
      );
  }
}
