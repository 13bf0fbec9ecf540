import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Failure } from "../api.ts";
import { Alert } from "./states.tsx";

interface DialogProps {
  title: string;
  confirm: string;
  /** What has changed since it opened. */
  notice?: string | false;
  /** The dialog stays open if this throws a Failure, and shows why; or if it yields "stay". */
  onConfirm(fields: Record<string, string>): Promise<unknown>;
  onClose(): void;
  children: ComponentChildren;
}

/** A double click that opened the dialog must not also confirm it. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

export function Dialog({ title, confirm, notice, onConfirm, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  // Not only state, which a second click could find unchanged.
  const isSending = useRef(false);
  const [{ isBusy, problem }, setState] = useState({ isBusy: false, problem: "" });
  useLayoutEffect(() => {
    // A new title is another step. Its first field or Cancel gets the focus, so that a repeated Enter confirms nothing.
    if (dialog.current?.open) dialog.current.querySelector<HTMLElement>("input, button")?.focus();
    else dialog.current?.showModal();
  }, [title]);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isSending.current) return;
    isSending.current = true;
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
    setState({ isBusy: true, problem: "" });
    try {
      if ((await onConfirm(fields)) !== "stay") return dialog.current?.close();
      setState({ isBusy: false, problem: "" });
    } catch (error) {
      setState({
        isBusy: false,
        problem: error instanceof Failure ? error.message : "Something went wrong in the console.",
      });
    }
    isSending.current = false;
  }

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose} onCancel={(event) => isBusy && event.preventDefault()}>
      <form class="stack" onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <Alert>{notice || problem}</Alert>
        <footer class="row">
          <button type="button" aria-disabled={isBusy} onClick={() => isBusy || dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-disabled={isBusy} onClick={ignoreSecondClick}>
            {confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
