import { useState } from "preact/hooks";
import type { BreakGroups } from "../../contract/breaks.ts";
import type { ListedPayout, SettlementFile } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { count, words } from "../format.ts";
import { useAnswer, useList } from "../loading.ts";
import { Card, Facts, Heading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Listed } from "../parts/table.tsx";
import { Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";
import { FileActions } from "./file-actions.tsx";
import { effectOf, FileStatus, isBusy } from "./file-state.tsx";
import { PAYOUT_COLUMNS } from "./payouts-page.tsx";
import { Upload } from "./upload.tsx";

export function FilePage({ id: fileId }: { id: string }) {
  const found = useAnswer<SettlementFile>(`/settlement-files/${fileId}`, isBusy);
  const payouts = useList<ListedPayout>(withQuery("/payouts", { fileId, limit: "20" }));
  const breaks = useAnswer<BreakGroups>(withQuery("/break-groups", { fileId, status: "UNRESOLVED" })).value?.count;
  const [isReplacing, setReplacing] = useState(false);
  const other = (id: string | null | undefined) => id && <a href={linkTo(`/files/${id}`)}>Open that file</a>;
  return (
    <Loaded from={found}>
      {(file) => (
        <>
          <Heading title={file.key} badge={<FileStatus of={file} />} lead={effectOf(file)}>
            <FileActions file={file} onReplace={() => setReplacing(true)} />
          </Heading>
          {isReplacing && <Upload replaced={file.withdrawal ? undefined : file} onKeep={() => setReplacing(false)} />}
          <Card title="Details">
            <Facts
              of={[
                [
                  "Unresolved breaks",
                  breaks ? (
                    <a href={linkTo("/breaks", { fileId })}>{count(breaks, "break")}</a>
                  ) : (
                    breaks === 0 && "None"
                  ),
                ],
                ["Format", file.format && (file.bankAccount ? file.format.toUpperCase() : words(file.format))],
                ["Received", <Time of={file.receivedAt} />],
                ["Uploaded by", file.uploadedBy],
                ["Replaces", other(file.replaces)],
                ["Replaced by", other(file.withdrawal?.replacedBy)],
                ["SHA-256", file.sha256 && <code>{file.sha256}</code>],
              ]}
            />
          </Card>
          {!file.bankAccount && (
            <Listed from={payouts} columns={PAYOUT_COLUMNS}>
              <Empty title="No payout counts through this file" />
            </Listed>
          )}
        </>
      )}
    </Loaded>
  );
}
