import { useEffect, useState } from "preact/hooks";
import { refresh, withQuery } from "./api.ts";

/** Where the operator is. It lies in the fragment, so that a search reaches no access log of the page. */
export interface Place {
  section: string;
  id?: string;
  query: Record<string, string>;
}

function currentPlace(): Place {
  const [path = "", ...query] = location.hash.slice(2).split("?");
  const [section = "", id] = path.split("/");
  return { section, id: id && encodeURIComponent(id), query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return place;
}

export type Query = Record<string, string | null | undefined>;

export function linkTo(path: string, query: Query = {}): string {
  return `#${withQuery(path, query)}`;
}

/** Going where one is already looks again. */
export function goTo(path: string, query?: Query): void {
  const before = location.hash;
  location.hash = linkTo(path, query);
  if (location.hash === before) refresh();
}

/** Keeps, with the page that is being left, how far it was scrolled and which link was followed. */
export function notePlace({ target }: MouseEvent): void {
  const link = (target as Element).closest("a")?.getAttribute("href");
  if (link) history.replaceState({ link, scrollY }, "");
}

export function isReturning(): boolean {
  return history.state !== null;
}

/** False if the operator has not come back to this page. */
export function returnToPlace(): boolean {
  const link = isReturning() && document.querySelector<HTMLElement>(`main a[href="${CSS.escape(history.state.link)}"]`);
  if (!link) return false;
  link.focus({ preventScroll: true });
  scrollTo(0, history.state.scrollY);
  return true;
}
