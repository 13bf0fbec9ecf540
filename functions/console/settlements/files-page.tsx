import { useState } from "preact/hooks";
import type { SettlementFile } from "../../contract/resources.ts";
import { count } from "../format.ts";
import { useList } from "../loading.ts";
import { useOperator } from "../operator.ts";
import { Heading } from "../parts/layout.tsx";
import { Empty, Loaded, More } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Status, Time } from "../parts/values.tsx";
import { CheckBooks } from "./check-books.tsx";
import { FileActions } from "./file-actions.tsx";
import { Upload } from "./upload.tsx";

const isBusy = ({ status, withdrawal }: SettlementFile): boolean =>
  withdrawal ? status !== "WITHDRAWN" : status === "LOADING";

const COLUMNS: Column<SettlementFile>[] = [
  ["File", (file) => <FileName file={file} />],
  ["Status", (file) => <Status of={file.withdrawal && isBusy(file) ? "WITHDRAWING" : file.status} />],
  ["Rows", ({ rows }) => rows.toLocaleString("en"), "number"],
  ["New rows", ({ newRows }) => newRows?.toLocaleString("en") ?? "—", "number"],
  [
    "Received",
    ({ receivedAt, uploadedBy }) => (
      <>
        <Time of={receivedAt} />
        {uploadedBy && <small class="below">from {uploadedBy}</small>}
      </>
    ),
  ],
];

function FileName({ file }: { file: SettlementFile }) {
  const { key, sha256, rejection, replacedRows, continuedPayouts, withdrawal } = file;
  return (
    <>
      <span title={sha256 ? `SHA-256 ${sha256}` : undefined}>{key}</span>
      {rejection && <small class="below rejection">{rejection}</small>}
      {replacedRows ? (
        <small class="below">Takes the place of {count(replacedRows, "row")} of earlier files</small>
      ) : null}
      {continuedPayouts.length > 0 && <small class="below">Adds lines to {continuedPayouts.join(", ")}</small>}
      {withdrawal && (
        <small class="below">
          Withdrawn by {withdrawal.by}: {withdrawal.reason}
        </small>
      )}
    </>
  );
}

export function FilesPage() {
  const files = useList<SettlementFile>("/settlement-files?limit=50", isBusy);
  const [replaced, setReplaced] = useState<SettlementFile>();
  const mayUpload = useOperator().may.includes("createUpload");
  const actions: Column<SettlementFile> = [
    "Actions",
    (file) => <FileActions key={file.id} file={file} onReplace={() => setReplaced(file)} onChange={files.reload} />,
  ];
  return (
    <>
      <Heading
        title="Settlement files"
        lead="A file takes effect whole or not at all, and can be withdrawn or replaced."
      >
        <CheckBooks />
      </Heading>
      {mayUpload && <Upload replaced={replaced} onKeep={() => setReplaced(undefined)} onChange={files.reload} />}
      <div class="card">
        <Loaded from={files}>
          {(found) =>
            found.length ? (
              <Table of={found} columns={mayUpload ? [...COLUMNS, actions] : COLUMNS} />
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
