import { useEffect, useRef, useState } from "preact/hooks";
import { request, withQuery } from "../api.ts";
import { count } from "../format.ts";
import { Field } from "../parts/fields.tsx";
import { Card } from "../parts/layout.tsx";
import { Alert } from "../parts/states.tsx";

type State = { pages?: number; problem?: string; done?: string };

export function save(name: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** It saves the whole period or nothing, so that a journal is never cut short. */
export function Journal() {
  const [{ pages, problem, done }, setState] = useState<State>({});
  const reading = useRef(new AbortController());
  useEffect(() => () => reading.current.abort(), []);

  async function download(from: string, to: string, { signal }: AbortController): Promise<State> {
    const parts: Blob[] = [];
    for (let path: string | undefined = withQuery("/journal", { from, to }); !signal.aborted; ) {
      setState({ pages: parts.length });
      const { text, headers } = await request("GET", path);
      parts.push(new Blob([text]));
      path = /^<\/v1\/ops(.+)>/.exec(headers.get("link") ?? "")?.[1];
      if (path) continue;
      save(`journal-${from}-to-${to}.csv`, parts);
      const caveat =
        headers.get("journal-final") === "true" ? "" : " The period has not ended, so it may get more transfers.";
      return { done: `Saved, by the days of ${headers.get("journal-time-zone")}.${caveat}` };
    }
    return { problem: "Cancelled. Nothing was saved." };
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (pages !== undefined) return;
    const fields = new FormData(event.target as HTMLFormElement);
    reading.current = new AbortController();
    download(`${fields.get("from")}`, `${fields.get("to")}`, reading.current).then(setState, ({ message }) =>
      setState({ problem: message }),
    );
  }

  return (
    <Card title="Journal" aside={<small>Every transfer of a period, as CSV</small>}>
      <div class="stack">
        <form class="row form" onSubmit={submit}>
          <Field title="First day" name="from" type="date" />
          <Field title="Last day" name="to" type="date" />
          <button type="submit" class="primary" aria-disabled={pages !== undefined}>
            Download
          </button>
          {pages !== undefined && (
            <button type="button" onClick={() => reading.current.abort()}>
              Cancel, after {count(pages, "page")}
            </button>
          )}
        </form>
        <Alert tone={done ? "good" : "bad"}>{done ?? problem}</Alert>
      </div>
    </Card>
  );
}
