/** Remembers what `load` found for a while. A failure or a miss is not remembered, so strangers cannot fill it. */
export function cached<Value>(
  lifetimeMs: number,
  load: (key: string) => Promise<Value>,
): (key: string) => Promise<Value> {
  const entries = new Map<string, { value: Promise<Value>; expiresAt: number }>();

  return (key) => {
    const entry = entries.get(key);
    if (entry && entry.expiresAt > Date.now()) return entry.value;

    const value = load(key);
    entries.set(key, { value, expiresAt: Date.now() + lifetimeMs });
    const forget = (): boolean => entries.delete(key);
    value.then((found) => found ?? forget(), forget);
    return value;
  };
}

/** For a slow function of a column in which one value comes many times in a row. */
export function rememberingLast<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let last: { key: Key; value: Value } | undefined;
  return (key) => {
    if (last?.key !== key) last = { key, value: compute(key) };
    return (last as { value: Value }).value;
  };
}
