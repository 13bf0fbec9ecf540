import { useEffect, useState } from "preact/hooks";
import type { BreakAction, BreakPreview } from "../../contract/breaks.ts";
import { Failure, post, refresh } from "../api.ts";
import { count, sums } from "../format.ts";
import { useMay } from "../operator.ts";
import { Missing } from "../parts/action.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Assignee, LongText } from "../parts/fields.tsx";
import { Facts } from "../parts/layout.tsx";
import { Alert } from "../parts/states.tsx";
import { toast } from "../parts/toasts.tsx";
import { DECISIONS, progressOf, tellAnswers } from "./bulk-progress.tsx";

type Decision = BreakAction["action"];

const EFFECTS: Record<Decision, string> = {
  assign: "",
  resolve: "This accepts each difference, and posts nothing. A break comes back if its amounts change.",
  "write-off": "This posts each difference to the write-offs. One is reversed if its difference goes away.",
  reopen: "This undoes each decision, and reverses the write-offs. Both stay on record.",
};

const SIDES: Partial<Record<Decision, [less: string, more: string]>> = {
  "write-off": ["Losses", "Gains"],
  reopen: ["Losses taken back", "Gains taken back"],
};

interface Props {
  filter: Record<string, string>;
  matching: number;
  selected: string[];
  onClear(): void;
}

/** The buttons act on the selected breaks or, with none, on all that match. */
export function BulkActions({ filter, matching, selected, onClear }: Props) {
  const [open, setOpen] = useState<{ action: Decision; filter: object }>();
  const [mayAssign, mayDecide] = [useMay("createBreakAction"), useMay("resolveBreak")];
  const [hasUnresolved, hasResolved] = [filter.status !== "RESOLVED", filter.status !== "UNRESOLVED"];
  const offered: Record<Decision, boolean> = {
    assign: mayAssign && hasUnresolved,
    resolve: mayDecide && hasUnresolved,
    "write-off": mayDecide && hasUnresolved,
    reopen: mayDecide && hasResolved,
  };

  return (
    <>
      {matching > 0 && (
        <fieldset class="row bulk" aria-label="Bulk actions">
          {mayAssign && <b>{selected.length ? `${selected.length} selected` : `All ${count(matching, "break")}`}:</b>}
          {(Object.keys(offered) as Decision[])
            .filter((action) => offered[action])
            .map((action) => (
              <button
                key={action}
                type="button"
                onClick={() => setOpen({ action, filter: selected.length ? { ids: selected } : filter })}
              >
                {DECISIONS[action][0]}
              </button>
            ))}
          {selected.length > 0 && (
            <button type="button" onClick={onClear}>
              Clear the selection
            </button>
          )}
          <Missing because={[!mayDecide && "Resolving and writing off need the finance role."]} />
        </fieldset>
      )}
      {open && <BulkDialog {...open} onDone={onClear} onClose={() => setOpen(undefined)} />}
    </>
  );
}

/** It has one key for as long as it is open, and sends the figures that it shows. So it acts once, and on just those. */
function BulkDialog({
  action,
  filter,
  onDone,
  onClose,
}: {
  action: Decision;
  filter: object;
  onDone(): void;
  onClose(): void;
}) {
  const [key] = useState(() => crypto.randomUUID());
  const [preview, setPreview] = useState<BreakPreview | Failure>();
  const [title] = DECISIONS[action];
  useEffect(() => {
    post<BreakPreview>("/break-actions", { action, filter, preview: true }).then(setPreview, setPreview);
  }, []);

  async function confirm({ reason, assignee }: Record<string, string>): Promise<void> {
    if (!preview || preview instanceof Failure) throw new Failure("There is no preview to agree to yet.");
    const { digest, count: chosen, totals, gains, losses } = preview;
    if (action !== "assign" && !chosen) throw new Failure("It applies to none of these breaks.");
    const details =
      action === "assign"
        ? { assignee: assignee || null, expected: { digest } }
        : { reason, expected: { digest, count: chosen, totals, gains, losses } };
    try {
      toast(progressOf(await post<BreakAction>("/break-actions", { action, filter, ...details }, key)));
    } catch (error) {
      const { problem, isRefusal, message } = error as Failure;
      if (problem.preview) setPreview(problem.preview as BreakPreview);
      if (problem.code !== "idempotency_key_reused")
        throw isRefusal ? error : new Failure(`${message} Trying again cannot do it twice.`);
      toast("Your first try went through, as you had written it then.");
    } finally {
      refresh();
    }
    onDone();
  }

  const isShown = preview && !(preview instanceof Failure);
  return (
    <Dialog
      title={title}
      confirm={isShown && action !== "assign" ? `${title} ${count(preview.count, "break")}` : title}
      onConfirm={confirm}
      onClose={onClose}
    >
      {isShown ? (
        <Preview
          action={action}
          scope={"ids" in filter ? "Those that you selected" : "All that match the filters"}
          preview={preview}
        />
      ) : preview ? (
        <Alert>{preview.message}</Alert>
      ) : (
        <progress aria-label="Adding up" />
      )}
      {action === "assign" ? <Assignee /> : <LongText name="reason" title="Reason" />}
    </Dialog>
  );
}

function Preview({
  action,
  scope,
  preview: { count: chosen, gains, losses, leftOut, needsApproval },
}: {
  action: Decision;
  scope: string;
  preview: BreakPreview;
}) {
  const { already_assigned: yours = 0, ...others } = leftOut;
  const [less, more] = SIDES[action] ?? ["The PSP settled less", "The PSP settled more"];
  return (
    <>
      <Facts
        of={[
          ["Covers", scope],
          ["Breaks", (chosen + yours).toLocaleString("en")],
          [less, sums(losses)],
          [more, sums(gains)],
          ["Left out", tellAnswers(others)],
        ]}
      />
      {EFFECTS[action] && <p class="quiet">{EFFECTS[action]}</p>}
      <Alert tone="warn">{needsApproval && "It is above your threshold, so it will wait for a second operator."}</Alert>
    </>
  );
}
