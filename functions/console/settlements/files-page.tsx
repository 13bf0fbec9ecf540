import { useState } from "preact/hooks";
import type { SettlementFile } from "../../contract/resources.ts";
import { useList } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Missing } from "../parts/action.tsx";
import { Heading } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";
import { FileActions } from "./file-actions.tsx";
import { effectOf, FileStatus, isBusy } from "./file-state.tsx";
import { Upload } from "./upload.tsx";

const COLUMNS: Column<SettlementFile>[] = [
  [
    "File",
    (file) => (
      <>
        <a href={linkTo(`/files/${file.id}`)}>{file.key}</a>
        <small class={`below effect ${file.rejection ? "rejection" : ""}`}>{effectOf(file)}</small>
      </>
    ),
  ],
  ["Status", (file) => <FileStatus of={file} />],
  [
    "Received",
    ({ receivedAt, uploadedBy }) => (
      <>
        <Time of={receivedAt} />
        <Below>{uploadedBy && `from ${uploadedBy}`}</Below>
      </>
    ),
  ],
];

export function FilesPage() {
  const files = useList<SettlementFile>("/settlement-files?limit=50", isBusy);
  const [replaced, setReplaced] = useState<SettlementFile>();
  const mayUpload = useMay("createUpload");
  const actions: Column<SettlementFile> = [
    "Actions",
    (file) => <FileActions file={file} onReplace={() => setReplaced(file)} />,
  ];
  return (
    <>
      <Heading
        title="Settlement files"
        lead="A file takes effect whole or not at all, and can be withdrawn or replaced."
      />
      {mayUpload ? (
        <Upload replaced={replaced} onKeep={() => setReplaced(undefined)} />
      ) : (
        <Missing because={["Uploading, downloading and withdrawing need the finance role."]} />
      )}
      <Listed from={files} columns={mayUpload ? [...COLUMNS, actions] : COLUMNS}>
        <Empty title="No files yet">They appear here when a PSP's report is fetched or uploaded.</Empty>
      </Listed>
    </>
  );
}
