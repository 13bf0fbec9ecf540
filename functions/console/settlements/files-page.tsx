import type { SettlementFile } from "../../contract/resources.ts";
import { count } from "../format.ts";
import { useList } from "../loading.ts";
import { useOperator } from "../operator.ts";
import { Heading } from "../parts/layout.tsx";
import { Empty, Loaded, More } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Status, Time } from "../parts/values.tsx";
import { Upload } from "./upload.tsx";

const COLUMNS: Column<SettlementFile>[] = [
  [
    "File",
    ({ key, rejection, replacedRows }) => (
      <>
        {key}
        {rejection && <small class="below rejection">{rejection}</small>}
        {replacedRows ? <small class="below">Restates {count(replacedRows, "row")} of earlier files</small> : null}
      </>
    ),
  ],
  ["Status", ({ status }) => <Status of={status} />],
  ["Rows", ({ rows }) => rows.toLocaleString("en"), "number"],
  ["New rows", ({ newRows }) => newRows?.toLocaleString("en") ?? "—", "number"],
  ["Received", ({ receivedAt }) => <Time of={receivedAt} />],
];

export function FilesPage() {
  const files = useList<SettlementFile>("/settlement-files?limit=50", ({ status }) => status === "LOADING");
  return (
    <>
      <Heading
        title="Settlement files"
        lead="A file takes effect whole or not at all, and a second copy changes nothing."
      />
      {useOperator().may.includes("createUpload") && <Upload onChange={files.reload} />}
      <div class="card">
        <Loaded from={files}>
          {(found) =>
            found.length ? (
              <Table of={found} columns={COLUMNS} />
            ) : (
              <Empty title="No files yet">They appear here when a PSP's report is fetched or uploaded.</Empty>
            )
          }
        </Loaded>
        <More of={files} />
      </div>
    </>
  );
}
