/** An action can remove the very button that began it. The focus then goes to its card, or else to the page's heading. */
export function keepFocus(): void {
  let last: { element: Element; card: HTMLElement | null } | undefined;
  addEventListener("focusin", ({ target }) => {
    const element = target as Element;
    last = { element, card: element.closest<HTMLElement>(".card[tabindex]") };
  });

  new MutationObserver(() => {
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    (last.card?.isConnected ? last.card : document.querySelector("h1"))?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
