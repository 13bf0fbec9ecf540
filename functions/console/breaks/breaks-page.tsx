import { useEffect, useState } from "preact/hooks";
import type { BreakGroups } from "../../contract/breaks.ts";
import type { Break } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { ReconcileNow } from "../books/runs.tsx";
import { count } from "../format.ts";
import { useAnswer, useList } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Choice, type Options, Segments, useNames } from "../parts/choice.tsx";
import { AccountFilter, Chip, Filter, filtersOf, TextFilter } from "../parts/filters.tsx";
import { Heading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Listed } from "../parts/table.tsx";
import type { Place } from "../place.ts";
import { Approvals } from "./approval.tsx";
import { breakColumns } from "./break-table.tsx";
import { BulkActions } from "./bulk.tsx";
import { RecentActions } from "./bulk-progress.tsx";
import { Cures } from "./cures.tsx";
import { filterOf } from "./filter.ts";
import { Groups } from "./groups.tsx";
import { KINDS, REASONS, RESOLUTIONS } from "./reasons.ts";

const STATUSES: Options = Object.entries({ UNRESOLVED: "Unresolved", RESOLVED: "Resolved", ALL: "All" });
const SORTS: Options = Object.entries({ "": "Oldest first", newest: "Newest first", largest: "Largest first" });
const AGES: Options = [1, 3, 7, 30].map((days) => [String(days), `${count(days, "day")} or more`]);

export function BreaksPage({ query }: Pick<Place, "query">) {
  const filter = filterOf(query);
  const groupsPath = withQuery("/break-groups", filter);
  const groups = useAnswer<BreakGroups>(groupsPath);
  const breaks = useList<Break>(withQuery("/breaks", { ...filter, sort: query.sort, limit: "50" }));
  const [ticked, setTicked] = useState<string[]>([]);
  useEffect(() => setTicked([]), [groupsPath]);
  const hasRun = useList("/reconciliations?limit=1").value?.length !== 0;
  const mayAct = useMay("createBreakAction");

  const tick = ({ id, reason, orderId, pspReference }: Break) => (
    <input
      type="checkbox"
      aria-label={`Select ${orderId ?? pspReference ?? REASONS[reason][0]}`}
      checked={ticked.includes(id)}
      onChange={() => setTicked(ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id])}
    />
  );

  return (
    <>
      <Heading title="Breaks" lead="Where the orders, the books and the PSP's files differ.">
        <ReconcileNow />
      </Heading>
      <Approvals />
      <Filters query={query} file={groups.value?.files.find(({ key }) => key === query.fileId)?.name} />
      <Loaded from={groups}>
        {(value) => (
          <>
            <Groups groups={value} query={query} />
            <Cures files={value.files} />
          </>
        )}
      </Loaded>
      <RecentActions />
      <BulkActions
        key={groupsPath}
        filter={filter}
        matching={groups.value?.count ?? 0}
        selected={ticked}
        onClear={() => setTicked([])}
      />
      <Listed
        from={breaks}
        columns={breakColumns({ ...query, status: filter.status ?? "ALL" }, mayAct ? tick : undefined)}
      >
        <Empty title="No breaks here">
          {query.q
            ? "Give a whole reference or order id, spelled exactly."
            : hasRun
              ? "Nothing matches these filters."
              : "Nothing has been compared yet. A run does that."}
        </Empty>
      </Listed>
    </>
  );
}

function Filters({ query, file = "One file" }: Pick<Place, "query"> & { file: string | undefined }) {
  const setting = filtersOf("/breaks", query);
  const { status = "ALL" } = filterOf(query);
  return (
    <div class="row filters">
      <Segments name="Status" options={STATUSES} {...setting("status")} value={status} />
      <TextFilter name="Reference or order" {...setting("q")} />
      <Filter
        name="Reason"
        any="Any reason"
        options={Object.entries(REASONS).map(([code, [title]]) => [code, title])}
        {...setting("reason")}
      />
      <Filter name="Kind" any="Any kind" options={Object.entries(KINDS)} {...setting("kind")} />
      {(status !== "UNRESOLVED" || query.resolution) && (
        <Filter
          name="Resolution"
          any="Any resolution"
          options={Object.entries(RESOLUTIONS)}
          {...setting("resolution")}
        />
      )}
      <AccountFilter {...setting("pspAccount")} />
      <Filter name="Assignee" any="Any assignee" options={useNames("/operators")} {...setting("assignee")} />
      <Filter name="Age" any="Any age" options={AGES} {...setting("minAgeDays")} />
      <Choice name="Order" options={SORTS} {...setting("sort")} />
      <Chip title={file} {...setting("fileId")} />
      <Chip title={`Batch ${query.batch}`} {...setting("batch")} />
      <Chip title="One bulk action" {...setting("actionId")} />
    </div>
  );
}
