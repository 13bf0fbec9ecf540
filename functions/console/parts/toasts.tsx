import { useEffect, useState } from "preact/hooks";

const SHOWN_MS = 6_000;

let show: (toast: { text: string }) => void = () => {};

export function toast(text: string): void {
  show({ text });
}

export function Toasts() {
  const [latest, setLatest] = useState<{ text: string }>();
  show = setLatest;
  useEffect(() => {
    const timer = setTimeout(() => setLatest(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="toasts" role="status">
      {latest && <p>{latest.text}</p>}
    </div>
  );
}
