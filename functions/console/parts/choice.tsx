interface ChoiceProps {
  name: string;
  value: string | undefined;
  /** Titles by value. */
  options: [value: string, title: string][];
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

export function byName(items: { name: string }[] = []): ChoiceProps["options"] {
  return items.map(({ name }) => [name, name]);
}
