import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { refresh } from "../api.ts";
import { type RouteName, useMay } from "../operator.ts";
import { Dialog } from "./dialog.tsx";
import { toast } from "./toasts.tsx";

interface ActionProps {
  title: string;
  route: RouteName;
  /** Hides the button. A dialog that is open already stays, with what was typed, and shows this. */
  obstacle?: string | false;
  /** Yields what to tell the operator. */
  act(fields: Record<string, string>): Promise<string>;
  children: ComponentChildren;
}

/** A button that asks before it acts. A role that may not call its route does not see it. */
export function Action({ title, route, obstacle, act, children }: ActionProps) {
  const [isOpen, setOpen] = useState(false);
  if (!useMay(route)) return null;
  return (
    <>
      {!obstacle && (
        <button type="button" onClick={() => setOpen(true)}>
          {title}
        </button>
      )}
      {isOpen && (
        <Dialog
          title={title}
          confirm={title}
          notice={obstacle}
          onClose={() => setOpen(false)}
          onConfirm={(fields) => act(fields).then(toast).finally(refresh)}
        >
          {children}
        </Dialog>
      )}
    </>
  );
}

/** Says why buttons that one might look for are not there. */
export function Missing({ because }: { because: (string | false | undefined)[] }) {
  const reasons = because.filter(Boolean);
  return reasons.length ? <p class="quiet">{reasons.join(" ")}</p> : null;
}
