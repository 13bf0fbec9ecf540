import { useLayoutEffect, useRef } from "preact/hooks";
import { signOut } from "./api.ts";
import { BreakPage } from "./breaks/break-page.tsx";
import { BreaksPage } from "./breaks/breaks-page.tsx";
import { useOperator } from "./operator.ts";
import { OverviewPage } from "./overview/overview-page.tsx";
import { Brand, Heading } from "./parts/layout.tsx";
import { Toasts } from "./parts/toasts.tsx";
import { PaymentPage } from "./payments/payment-page.tsx";
import { SearchPage } from "./payments/search-page.tsx";
import { goTo, linkTo, type Place, usePlace } from "./place.ts";
import { BatchesPage } from "./settlements/batches-page.tsx";
import { FilesPage } from "./settlements/files-page.tsx";

const SECTIONS = { "": "Overview", payments: "Payments", breaks: "Breaks", files: "Files", payouts: "Payouts" };

export function Shell() {
  const place = usePlace();
  const { name, role } = useOperator();
  return (
    <>
      <header class="bar">
        <div>
          <Brand />
          <nav aria-label="Sections">
            {Object.entries(SECTIONS).map(([section, title]) => (
              <a
                key={section}
                href={linkTo(`/${section}`)}
                aria-current={section === place.section ? "page" : undefined}
              >
                {title}
              </a>
            ))}
          </nav>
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
      <main class="page stack" key={`${place.section}/${place.id}`}>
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
      return id ? <PaymentPage id={id} /> : <SearchPage key={query.q} text={query.q} />;
    case "breaks":
      return id ? <BreakPage id={id} /> : <BreaksPage query={query} />;
    case "files":
      return <FilesPage />;
    case "payouts":
      return <BatchesPage query={query} />;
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
          placeholder="Order, payment id or PSP reference"
          maxLength={255}
        />
        <kbd>/</kbd>
      </form>
    </search>
  );
}
