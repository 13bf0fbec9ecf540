import { useList } from "../loading.ts";

export type Options = [value: string, title: string][];

interface ChoiceProps {
  name: string;
  value: string | undefined;
  options: Options;
  onChange(value: string): void;
}

export function Choice({ name, value = "", options, onChange }: ChoiceProps) {
  return (
    <select aria-label={name} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {options.map(([option, title]) => (
        <option key={option} value={option}>
          {title}
        </option>
      ))}
    </select>
  );
}

export function Segments({ name, value, options, onChange }: ChoiceProps) {
  return (
    <fieldset class="segments" aria-label={name}>
      {options.map(([option, title]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </fieldset>
  );
}

/** The accounts, operators or merchants that this path lists. */
export function useNames(path: string): Options {
  const { value = [] } = useList<{ id?: string; name?: string }>(path);
  return value.map(({ id = "", name = id }) => [name, name]);
}
