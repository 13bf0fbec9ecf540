import { useLayoutEffect, useRef } from "preact/hooks";
import { AccessPage } from "./access/access-page.tsx";
import { AuditPage } from "./access/audit-page.tsx";
import { MerchantPage } from "./access/merchant-page.tsx";
import { signOut } from "./api.ts";
import { BooksPage } from "./books/books-page.tsx";
import { BreakPage } from "./breaks/break-page.tsx";
import { BreaksPage } from "./breaks/breaks-page.tsx";
import { ClosePage } from "./closing/close-page.tsx";
import { DisputesPage } from "./disputes/disputes-page.tsx";
import { useOperator } from "./operator.ts";
import { OverviewPage } from "./overview/overview-page.tsx";
import { Brand, Heading, Links } from "./parts/layout.tsx";
import { Toasts } from "./parts/toasts.tsx";
import { PaymentPage } from "./payments/payment-page.tsx";
import { PaymentsPage } from "./payments/payments-page.tsx";
import { goTo, notePlace, type Place, usePlace } from "./place.ts";
import { RiskPage } from "./risk/risk-page.tsx";
import { FilePage } from "./settlements/file-page.tsx";
import { FilesPage } from "./settlements/files-page.tsx";
import { PayoutPage } from "./settlements/payout-page.tsx";
import { PayoutsPage } from "./settlements/payouts-page.tsx";

const SECTIONS = {
  "/": "Overview",
  "/payments": "Payments",
  "/risk": "Risk",
  "/disputes": "Disputes",
  "/breaks": "Breaks",
  "/files": "Files",
  "/payouts": "Payouts",
  "/books": "Books",
  "/close": "Close",
  "/audit": "Audit",
  "/access": "Access",
};

export function Shell() {
  const place = usePlace();
  const { name, role } = useOperator();
  return (
    <>
      <header class="bar">
        <div>
          <Brand />
          <Links name="Sections" links={SECTIONS} current={`/${place.section}`} />
          <SearchBox />
          <div class="who">
            <span>
              <b>{name}</b> <small>{role}</small>
            </span>
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          </div>
        </div>
      </header>
      <main class="page stack" key={`${place.section}/${place.id}`} onClickCapture={notePlace}>
        <CurrentPage {...place} />
      </main>
      <Toasts />
    </>
  );
}

function CurrentPage({ section, id, query }: Place) {
  switch (section) {
    case "":
      return <OverviewPage query={query} />;
    case "payments":
      return id ? <PaymentPage id={id} /> : <PaymentsPage key={query.q} query={query} />;
    case "risk":
      return <RiskPage id={id} query={query} />;
    case "disputes":
      return <DisputesPage query={query} />;
    case "breaks":
      return id ? <BreakPage id={id} query={query} /> : <BreaksPage query={query} />;
    case "files":
      return id ? <FilePage id={id} /> : <FilesPage />;
    case "payouts":
      return id ? <PayoutPage id={id} /> : <PayoutsPage query={query} />;
    case "books":
      return <BooksPage id={id} query={query} />;
    case "close":
      return <ClosePage query={query} />;
    case "audit":
      return <AuditPage query={query} />;
    case "access":
      return id ? <MerchantPage id={id} query={query} /> : <AccessPage />;
    default:
      return <Heading title="There is no such page" />;
  }
}

function SearchBox() {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, dialog")) return;
      event.preventDefault();
      field.current?.focus();
      field.current?.select();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    goTo("/payments", { q: field.current?.value.trim() });
  }

  return (
    <search>
      <form onSubmit={submit}>
        <input
          ref={field}
          type="search"
          aria-label="Search"
          aria-keyshortcuts="/"
          placeholder="Order or id"
          maxLength={255}
        />
        <kbd>/</kbd>
      </form>
    </search>
  );
}
