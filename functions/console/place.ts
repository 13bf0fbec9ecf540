import { useEffect, useState } from "preact/hooks";
import { withQuery } from "./api.ts";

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

export function linkTo(path: string, query: Record<string, string | undefined> = {}): string {
  return `#${withQuery(path, query)}`;
}

export function goTo(path: string, query?: Record<string, string | undefined>): void {
  location.hash = linkTo(path, query);
}
