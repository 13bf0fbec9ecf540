import type { Checklist, Close, PackFile } from "../../contract/closing.ts";
import type { Page } from "../../contract/resources.ts";
import { get, post } from "../api.ts";
import { count, monthName } from "../format.ts";
import { useAnswer, useList, useRefreshAfter } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { Choice, type Options } from "../parts/choice.tsx";
import { LongText } from "../parts/fields.tsx";
import { Card, Facts, Heading } from "../parts/layout.tsx";
import { Alert, Empty, Loaded } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { toast } from "../parts/toasts.tsx";
import { Below, Reference, Status, Time } from "../parts/values.tsx";
import { goTo, linkTo, type Place } from "../place.ts";
import { ChecklistCard, obstacleTo } from "./checklist.tsx";

const MONTHS_OFFERED = 25;

const HISTORY: Column<Close>[] = [
  ["Month", ({ month }) => <a href={linkTo("/close", { month })}>{monthName(month)}</a>],
  [
    "Status",
    ({ status, reopening }) => (
      <>
        <Status of={status} />
        <Below>{reopening && `by ${reopening.by}: ${reopening.reason}`}</Below>
      </>
    ),
  ],
  [
    "Asked for",
    ({ createdAt, operator }) => (
      <>
        <Time of={createdAt} />
        <Below>by {operator}</Below>
      </>
    ),
  ],
  ["Pack's hash", ({ packHash }) => <Reference of={packHash?.slice(0, 12) ?? null} />],
];

function recentMonths(): Options {
  const now = new Date();
  return Array.from({ length: MONTHS_OFFERED }, (_, back) => {
    const month = new Date(Date.UTC(now.getFullYear(), now.getMonth() - back)).toISOString().slice(0, 7);
    return [month, monthName(month)];
  });
}

function isUnderWay({ close }: Checklist): boolean {
  return close?.status === "QUEUED" || close?.status === "WRITING";
}

export function ClosePage({ query }: Pick<Place, "query">) {
  const months = recentMonths();
  const month = query.month ?? months[1]?.[0] ?? "";
  const checklist = useAnswer<Checklist>(`/months/${encodeURIComponent(month)}`, isUnderWay);
  useRefreshAfter(Boolean(checklist.value && isUnderWay(checklist.value)));
  const mayClose = useMay("closeMonth");
  return (
    <>
      <Heading title="Close" lead="Closing a month locks it, and writes the pack that an auditor can verify.">
        <Choice name="Month" value={month} options={months} onChange={(chosen) => goTo("/close", { month: chosen })} />
        {checklist.value && <CloseActions of={checklist.value} />}
      </Heading>
      <Missing because={[!mayClose && "Closing needs the finance role."]} />
      <Loaded from={checklist}>
        {(list) =>
          list.close?.status === "CLOSED" ? (
            <Pack of={list.close} />
          ) : (
            <>
              <Alert tone="warn">{isUnderWay(list) && "It is being closed: first a run, and then the pack."}</Alert>
              <Alert>{list.close?.refusal && `The last try left the month open. ${list.close.refusal}`}</Alert>
              <ChecklistCard of={list} />
            </>
          )
        }
      </Loaded>
      <Listed from={useList<Close>("/closes?limit=24")} columns={HISTORY}>
        <Empty title="No month has been closed" />
      </Listed>
    </>
  );
}

function CloseActions({ of: list }: { of: Checklist }) {
  const { month, close, unresolvedBreaks } = list;
  const isClosed = close?.status === "CLOSED";
  return (
    <>
      <Action
        title={`Close ${monthName(month)}`}
        route="closeMonth"
        obstacle={isClosed || isUnderWay(list) ? "Somebody has closed it already." : obstacleTo(list)}
        act={(fields) => post(`/months/${month}/close`, fields).then(() => "The month is being closed.")}
      >
        <p>Whatever comes later about this month counts on the first open day. Only an admin can reopen it.</p>
        {unresolvedBreaks > 0 && (
          <LongText name="carryOver" title={`Why ${count(unresolvedBreaks, "break")} may stay unresolved`} />
        )}
      </Action>
      <Action
        title="Reopen"
        route="reopenMonth"
        obstacle={!isClosed && "It is not closed."}
        act={(fields) => post(`/months/${month}/reopen`, fields).then(() => "The month is open again.")}
      >
        <p>Its pack stays on record, and the next one names it and your reason.</p>
        <LongText name="reason" title="Reason" />
      </Action>
    </>
  );
}

function Pack({ of: { id, month, operator, carryOver, packHash } }: { of: Close }) {
  const path = `/closes/${id}/files`;
  // An address does not last, so each click asks for a new one.
  const download = (name: string): Promise<void> =>
    get<Page<PackFile>>(path).then(
      ({ data }) => location.assign(data.find((file) => file.name === name)?.downloadUrl ?? ""),
      ({ message }: Error) => toast(message),
    );
  return (
    <Card title={`${monthName(month)} is closed`}>
      <div class="stack">
        <Facts
          of={[
            ["Closed by", operator],
            ["Breaks carried over because", carryOver],
            ["Pack's hash", <Reference of={packHash} />],
          ]}
        />
        <p class="quiet">Begin with report.html. An auditor needs all the files, in one folder.</p>
        <Loaded from={useList<PackFile>(path)}>
          {(files) => (
            <div class="row">
              {files.map(({ name }) => (
                <button key={name} type="button" onClick={() => download(name)}>
                  {name}
                </button>
              ))}
            </div>
          )}
        </Loaded>
      </div>
    </Card>
  );
}
