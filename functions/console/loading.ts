import { useEffect, useState } from "preact/hooks";
import type { Page } from "../contract/resources.ts";
import { type Failure, get, withQuery } from "./api.ts";

const REFRESH_MS = 30_000;
const BUSY_REFRESH_MS = 1_500;

export interface Loading<Value> {
  value?: Value;
  failure?: Failure;
  reload(): void;
}

/** Keeps an answer fresh while the tab is in view, and more so while `isChanging` holds for it. */
export function useAnswer<Value>(path: string, isChanging?: (value: Value) => boolean): Loading<Value> {
  return useFresh(path, () => get<Value>(path), isChanging);
}

export interface List<Item> extends Loading<Item[]> {
  showMore?: () => void;
}

export function useList<Item>(path: string, isChanging?: (item: Item) => boolean): List<Item> {
  const [wanted, setWanted] = useState({ path, pages: 1 });
  const pages = wanted.path === path ? wanted.pages : 1;
  const { value, failure, reload } = useFresh(
    path,
    () => getPages<Item>(path, pages),
    ({ data }) => data.some((item) => isChanging?.(item)),
  );
  function showMore(): void {
    setWanted({ path, pages: pages + 1 });
    reload();
  }
  return { value: value?.data, failure, reload, showMore: value?.nextCursor ? showMore : undefined };
}

async function getPages<Item>(path: string, pages: number, cursor?: string): Promise<Page<Item>> {
  const page = await get<Page<Item>>(withQuery(path, { cursor }));
  if (pages === 1 || !page.nextCursor) return page;
  const rest = await getPages<Item>(path, pages - 1, page.nextCursor);
  return { ...rest, data: [...page.data, ...rest.data] };
}

function useFresh<Value>(
  name: string,
  load: () => Promise<Value>,
  isChanging?: (value: Value) => boolean,
): Loading<Value> {
  const [state, setState] = useState<{ name: string; value?: Value; failure?: Failure }>({ name });
  const [round, setRound] = useState(0);

  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;

    function refreshIn(ms: number): void {
      timer = setTimeout(() => (document.hidden ? refreshIn(BUSY_REFRESH_MS) : refresh()), ms);
    }
    function refresh(): void {
      load().then(
        (value) => {
          if (!isWanted) return;
          setState({ name, value });
          refreshIn(isChanging?.(value) ? BUSY_REFRESH_MS : REFRESH_MS);
        },
        (failure: Failure) => {
          if (!isWanted) return;
          setState((last) => ({ name, failure, value: last.name === name ? last.value : undefined }));
          refreshIn(REFRESH_MS);
        },
      );
    }
    refresh();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [name, round]);

  return { ...(state.name === name && state), reload: () => setRound((last) => last + 1) };
}
