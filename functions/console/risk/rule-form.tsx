import { useState } from "preact/hooks";
import type { RiskRule } from "../../contract/rules.ts";
import { Failure, refresh } from "../api.ts";
import { Choice, type Options } from "../parts/choice.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Field, Select } from "../parts/fields.tsx";
import { toast } from "../parts/toasts.tsx";
import { type Draft, draftsOf, isCount, isList, newDraft, whenOf } from "./drafts.ts";
import { askForPreview, Preview, type Previewed } from "./preview.tsx";
import { SIGNALS, TESTS, type Test } from "./signals.ts";

const SIGNAL_OPTIONS: Options = Object.entries(SIGNALS).map(([name, { title }]) => [name, title]);

/** Each is a rule's `then`, and its `ifCannotHold` if it has one. */
const ACTIONS: Options = [
  ["review", "Review, or block what cannot be held"],
  ["review allow", "Review, or charge what cannot be held"],
  ["block", "Block"],
  ["authenticate", "Ask for 3-D Secure"],
  ["allow", "Allow, whatever other rules say"],
];

function ConditionFields({
  draft,
  onChange,
  onRemove,
}: {
  draft: Draft;
  onChange(draft: Draft): void;
  onRemove(): void;
}) {
  const { title = "", tests = [], hint } = SIGNALS[draft.signal] ?? {};
  const typed = (name: "text" | "key" | "minutes") => ({
    required: true,
    value: draft[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      onChange({ ...draft, [name]: currentTarget.value }),
  });
  return (
    <fieldset class="row condition" aria-label={title}>
      <Choice
        name="Signal"
        options={SIGNAL_OPTIONS}
        value={draft.signal}
        onChange={(signal) => onChange(newDraft(signal))}
      />
      {draft.signal === "metadata" && <input aria-label="Key" placeholder="Key" {...typed("key")} />}
      <Choice
        name="Test"
        options={tests.map((test) => [test, TESTS[test]])}
        value={draft.test}
        onChange={(test) => onChange({ ...draft, test: test as Test })}
      />
      {isList(draft.test) ? (
        <textarea
          aria-label="Values, one on each line"
          rows={hint?.includes("\n") ? 3 : 2}
          placeholder={hint ?? "One on each line"}
          {...typed("text")}
        />
      ) : (
        <input aria-label="Value" placeholder={hint} {...typed("text")} />
      )}
      {isCount(draft.signal) && (
        <label class="row">
          Within minutes
          <input type="number" min={1} {...typed("minutes")} />
        </label>
      )}
      <button type="button" onClick={onRemove}>
        Remove
      </button>
    </fieldset>
  );
}

/** The API names a place such as "rule.when.cardCountry.in.0". */
function reworded(failure: Failure): Failure {
  const { field, detail } = failure.problem as Partial<Record<string, string>>;
  if (!field || !detail) return failure;
  const [, part = "", signal = ""] = /^rules?\.(?:\d+\.)?(\w+)\.?(\w*)/.exec(field) ?? [];
  const title = SIGNALS[signal]?.title ?? { name: "The name", when: "The rule" }[part] ?? "The action";
  return new Failure(`${title}${detail.slice(field.length)}.`, failure.status);
}

interface RuleFormProps {
  path: string;
  rule?: RiskRule;
  save(rule: RiskRule): Promise<string>;
  onClose(): void;
}

/** A rule is saved only as it was previewed. */
export function RuleForm({ path, rule: known, save, onClose }: RuleFormProps) {
  const [drafts, setDrafts] = useState(known ? draftsOf(known) : [newDraft("amount"), newDraft("currency")]);
  const [previewed, setPreviewed] = useState<Previewed>();
  function change(changed: Draft[]): void {
    setDrafts(changed);
    setPreviewed(undefined);
  }

  async function confirm({ name, action = "", isShadow }: Record<string, string>): Promise<unknown> {
    const [then, ifCannotHold] = action.split(" ");
    const rule = { name, when: whenOf(drafts), then, ifCannotHold, isShadow: isShadow ? true : undefined } as RiskRule;
    if (previewed) return save(rule).then(toast).finally(refresh);
    setPreviewed({ rule, first: await askForPreview(path, rule) });
    return "stay";
  }

  return (
    <Dialog
      title={known ? "Change the rule" : "Add a rule"}
      confirm={previewed ? "Save the rule" : "See what it would do"}
      onConfirm={(fields) =>
        confirm(fields).catch((error) => Promise.reject(error instanceof Failure ? reworded(error) : error))
      }
      onClose={onClose}
    >
      <Field title="Name" name="name" maxLength={80} defaultValue={known?.name} />
      <b>When all of these hold</b>
      {drafts.map((draft, place) => (
        <ConditionFields
          key={place}
          draft={draft}
          onChange={(changed) => change(drafts.with(place, changed))}
          onRemove={() => change(drafts.toSpliced(place, 1))}
        />
      ))}
      <div>
        <button type="button" onClick={() => change([...drafts, newDraft("customerEmail")])}>
          Add a condition
        </button>
      </div>
      <Select
        title="Then"
        name="action"
        options={ACTIONS}
        value={known?.ifCannotHold === "allow" ? "review allow" : known?.then}
      />
      <label class="tick">
        <input type="checkbox" name="isShadow" defaultChecked={known?.isShadow} />
        Shadow: record its hits, and do not apply it
      </label>
      {previewed && <Preview path={path} {...previewed} />}
    </Dialog>
  );
}
