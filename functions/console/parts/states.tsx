import type { ComponentChildren } from "preact";
import type { List, Loading } from "../loading.ts";

export function Alert({ children }: { children: ComponentChildren }) {
  return children ? (
    <div class="alert" role="alert">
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
  const { value, failure, reload } = from;
  return (
    <>
      {failure && (
        <Alert>
          <span>
            {failure.message} {value !== undefined && "What you see may be out of date."}
          </span>
          {!failure.isRefusal && (
            <button type="button" onClick={reload}>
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

export function More({ of: { showMore } }: { of: List<unknown> }) {
  return showMore ? (
    <button type="button" class="more" onClick={showMore}>
      Show more
    </button>
  ) : null;
}
