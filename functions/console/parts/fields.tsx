import type { InputHTMLAttributes } from "preact";
import { useState } from "preact/hooks";
import { limits } from "../../contract/limits.ts";
import { useOperator } from "../operator.ts";
import { type Options, useNames } from "./choice.tsx";

export function LongText({ name, title }: { name: string; title: string }) {
  return (
    <label>
      {title}
      <textarea name={name} rows={3} maxLength={limits.noteLength} required />
    </label>
  );
}

export function Field({ title, ...input }: { title: string } & InputHTMLAttributes<HTMLInputElement>) {
  return (
    <label>
      {title}
      <input autocomplete="off" required {...(input as object)} />
    </label>
  );
}

export function Select({
  name,
  title,
  value,
  options,
}: {
  name: string;
  title: string;
  value?: string;
  options: Options;
}) {
  const [chosen, choose] = useState(value);
  return (
    <label>
      {title}
      <select
        name={name}
        value={chosen ?? options[0]?.[0]}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Assignee() {
  const { name } = useOperator();
  const others = useNames("/operators").filter(([other]) => other !== name);
  return <Select name="assignee" title="Assignee" options={[[name, `${name} (you)`], ["", "Nobody"], ...others]} />;
}
