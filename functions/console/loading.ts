import { useEffect, useState } from "preact/hooks";
import type { Page } from "../contract/resources.ts";
import { changes, type Failure, get, refresh, withQuery } from "./api.ts";
import { isReturning } from "./place.ts";

const REFRESH_MS = 30_000;
const BUSY_REFRESH_MS = 1_500;
const ANSWERS_KEPT = 200;

export interface Loading<Value> {
  value?: Value;
  failure?: Failure;
}

export interface List<Item> extends Loading<Item[]> {
  showMore?: () => void;
}

// So that Back shows a page at once, at the length that it had.
const kept = new Map<string, { value: unknown; pages: number }>();
changes.addEventListener("access", () => kept.clear());

/** Keeps an answer fresh while the tab is in view, and more so while `isChanging` holds for it. */
export function useAnswer<Value>(path: string | undefined, isChanging?: (value: Value) => boolean): Loading<Value> {
  return useFresh(path, 1, get<Value>, isChanging);
}

export function useList<Item>(path: string | undefined, isChanging?: (item: Item) => boolean): List<Item> {
  const [wanted, setWanted] = useState(() => ({ path, pages: recall(path)?.pages ?? 1 }));
  const pages = wanted.path === path ? wanted.pages : 1;
  const { value, failure } = useFresh(
    path,
    pages,
    (from) => getPages<Item>(from, pages),
    ({ data }) => data.some((item) => isChanging?.(item)),
  );
  const showMore = (): void => setWanted({ path, pages: pages + 1 });
  return { value: value?.data, failure, showMore: value?.nextCursor ? showMore : undefined };
}

async function getPages<Item>(path: string, pages: number, cursor?: string): Promise<Page<Item>> {
  const page = await get<Page<Item>>(withQuery(path, { cursor }));
  if (pages === 1 || !page.nextCursor) return page;
  const rest = await getPages<Item>(path, pages - 1, page.nextCursor);
  return { ...rest, data: [...page.data, ...rest.data] };
}

function recall(path: string | undefined): { value: unknown; pages: number } | undefined {
  return path && isReturning() ? kept.get(path) : undefined;
}

function keep(path: string, value: unknown, pages: number): void {
  kept.delete(path);
  kept.set(path, { value, pages });
  for (const oldest of [...kept.keys()].slice(0, -ANSWERS_KEPT)) kept.delete(oldest);
}

/** Without a path there is nothing to load. */
function useFresh<Value>(
  path: string | undefined,
  pages: number,
  load: (path: string) => Promise<Value>,
  isChanging?: (value: Value) => boolean,
): Loading<Value> {
  const [state, setState] = useState<Loading<Value> & { path?: string }>(() => ({
    path,
    value: recall(path)?.value as Value,
  }));

  useEffect(() => {
    if (!path) return;
    let [round, timer] = [0, 0];

    function lookIn(ms: number): void {
      timer = setTimeout(() => (document.hidden ? lookIn(BUSY_REFRESH_MS) : look()), ms);
    }
    const look = (): void => {
      const own = ++round;
      clearTimeout(timer);
      load(path).then(
        (value) => {
          if (own !== round) return;
          keep(path, value, pages);
          setState({ path, value });
          lookIn(isChanging?.(value) ? BUSY_REFRESH_MS : REFRESH_MS);
        },
        (failure: Failure) => {
          if (own !== round) return;
          setState((last) => ({ path, failure, value: last.path === path ? last.value : undefined }));
          lookIn(REFRESH_MS);
        },
      );
    };
    look();
    changes.addEventListener("refresh", look);
    return () => {
      round++;
      clearTimeout(timer);
      changes.removeEventListener("refresh", look);
    };
  }, [path, pages]);

  return state.path === path ? state : {};
}

/** Has the whole page look again when work that it follows has ended. */
export function useRefreshAfter(isUnderWay: boolean): void {
  useEffect(() => (isUnderWay ? refresh : undefined), [isUnderWay]);
}
