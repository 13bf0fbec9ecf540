import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post } from "../api.ts";

/** `create` posts a request that answers with a key. `shown` has that key until it is dismissed. */
export function useNewKey() {
  const [made, setMade] = useState<{ owner: string; apiKey: string }>();
  return {
    async create(owner: string, path: string, body: object): Promise<string> {
      setMade({ owner, apiKey: (await post<{ apiKey: string }>(path, body)).apiKey });
      return `${owner} has a new key.`;
    },
    shown: made && <NewKey key={made.apiKey} {...made} onDismiss={() => setMade(undefined)} />,
  };
}

function NewKey({ owner, apiKey, onDismiss }: { owner: string; apiKey: string; onDismiss(): void }) {
  const notice = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // Once the dialog has closed, and given the focus back.
    const timer = setTimeout(() => notice.current?.focus());
    return () => clearTimeout(timer);
  }, []);
  return (
    <section ref={notice} class="alert good" aria-label="New key" tabIndex={-1}>
      <span>
        The key of {owner} is shown only this once: <code>{apiKey}</code>
      </span>
      <button type="button" onClick={onDismiss}>
        I have stored it
      </button>
    </section>
  );
}
