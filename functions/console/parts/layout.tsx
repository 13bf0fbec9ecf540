import type { ComponentChildren, RenderableProps } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { linkTo, returnToPlace } from "../place.ts";

export function Brand() {
  return (
    <span class="brand">
      <img src="/console/icon.svg" alt="" width="24" height="24" />
      Cuadre
    </span>
  );
}

interface HeadingProps {
  title: string;
  badge?: ComponentChildren;
  lead?: ComponentChildren;
  /** Even from a field in which the operator is typing. */
  takesFocus?: boolean;
  children?: ComponentChildren;
}

/** It takes the focus, so that a keyboard or a screen reader starts at the top of the new page. */
export function Heading({ title, badge, lead, takesFocus, children }: HeadingProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · Cuadre`;
    if (returnToPlace()) return;
    if (takesFocus || !document.activeElement?.matches("input")) heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);

  return (
    <div class="heading">
      <div>
        <div class="row">
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {badge}
        </div>
        {lead && <p class="quiet">{lead}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}

export function Card({ title, aside, children }: RenderableProps<{ title: string; aside?: ComponentChildren }>) {
  return (
    <section class="card" aria-label={title} tabIndex={-1}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Leaves out what has no value. */
export function Facts({ of }: { of: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {of
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Figure({ name, value, note }: { name: string; value: string; note?: string }) {
  return (
    <div class="card figure">
      <span class="quiet">{name}</span>
      <strong>{value}</strong>
      {note && <small>{note}</small>}
    </div>
  );
}

/** `links` are titles by path. */
export function Links({ name, links, current }: { name: string; links: Record<string, string>; current: string }) {
  return (
    <nav aria-label={name}>
      {Object.entries(links).map(([path, title]) => (
        <a key={path} href={linkTo(path)} aria-current={path === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}
