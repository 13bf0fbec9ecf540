import type { ComponentChildren } from "preact";
import { refresh } from "../api.ts";
import type { Loading } from "../loading.ts";

export function Alert({ tone = "bad", children }: { tone?: "bad" | "warn" | "good"; children: ComponentChildren }) {
  return children ? (
    <div class={`alert ${tone}`} role={tone === "good" ? "status" : "alert"}>
      {children}
    </div>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <b>{title}</b>
      <p class="quiet">{children}</p>
    </div>
  );
}

/** What was loaded before a failure stays in view, below a warning. */
export function Loaded<Value>({
  from,
  children,
}: {
  from: Loading<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, failure } = from;
  return (
    <>
      {failure && (
        <Alert>
          <span>
            {failure.message} {value !== undefined && "What you see may be out of date."}
          </span>
          {!failure.isRefusal && (
            <button type="button" onClick={refresh}>
              Try again
            </button>
          )}
        </Alert>
      )}
      {value !== undefined
        ? children(value)
        : !failure && <div class="skeleton" role="progressbar" aria-label="Loading" />}
    </>
  );
}
