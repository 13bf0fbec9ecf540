import { limits } from "../../contract/limits.ts";
import { goTo, type Place } from "../place.ts";
import { Choice, type Options, useNames } from "./choice.tsx";

export interface Setting {
  value: string | undefined;
  onChange(value: string): void;
}

/** A list's filters lie in its address, so that a link, a reload and Back keep them. */
export function filtersOf(path: string, query: Place["query"]): (name: string) => Setting {
  return (name) => ({ value: query[name], onChange: (value) => goTo(path, { ...query, [name]: value }) });
}

export function Filter({ name, any, options, ...setting }: Setting & { name: string; any: string; options: Options }) {
  return <Choice name={name} options={[["", any], ...options]} {...setting} />;
}

export function AccountFilter(setting: Setting) {
  return <Filter name="PSP account" any="Any account" options={useNames("/psp-accounts")} {...setting} />;
}

export function MerchantFilter(setting: Setting) {
  return <Filter name="Merchant" any="Any merchant" options={useNames("/merchants")} {...setting} />;
}

export function TextFilter({ name, value = "", onChange }: Setting & { name: string }) {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onChange(String(new FormData(event.target as HTMLFormElement).get("text")).trim());
  }
  return (
    <form onSubmit={submit}>
      <input
        name="text"
        aria-label={name}
        placeholder={name}
        defaultValue={value}
        maxLength={limits.textLength}
        autocomplete="off"
        onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}
      />
    </form>
  );
}

export function DayFilter({ name, value = "", onChange }: Setting & { name: string }) {
  return (
    <label class="row">
      {name}
      <input
        type="date"
        min="1971-01-01"
        max="9998-12-31"
        defaultValue={value}
        onChange={({ currentTarget }) => currentTarget.validity.valid && onChange(currentTarget.value)}
      />
    </label>
  );
}

/** A filter that came with a link. */
export function Chip({ title, value, onChange }: Setting & { title: string }) {
  return value ? (
    <button type="button" class="chip" aria-label={`Remove the filter: ${title}`} onClick={() => onChange("")}>
      {title} ×
    </button>
  ) : null;
}

/** When a day begins in the browser's zone, or the day `later` days on. */
export function startOfDay(date: string | undefined, later = 0): string | undefined {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toJSON() ?? undefined;
}
