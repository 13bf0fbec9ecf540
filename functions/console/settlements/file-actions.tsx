import type { SettlementFile } from "../../contract/resources.ts";
import { get, post } from "../api.ts";
import { useMay } from "../operator.ts";
import { Action } from "../parts/action.tsx";
import { LongText } from "../parts/fields.tsx";
import { toast } from "../parts/toasts.tsx";

export function Withdraw({
  title,
  file,
  obstacle,
}: {
  title: string;
  file: Pick<SettlementFile, "id" | "key">;
  obstacle?: string | false;
}) {
  return (
    <Action
      title={title}
      route="withdrawFile"
      obstacle={obstacle}
      act={(fields) => post(`/settlement-files/${file.id}/withdraw`, fields).then(() => "The file is being withdrawn.")}
    >
      <p>
        This takes <b>{file.key}</b> out of the books. What it posted is reversed, its breaks and their write-offs end,
        and {file.key.startsWith("bank/") ? "its payouts are in transit" : "its payments wait for their lines"} again.
        You can upload it again later.
      </p>
      <LongText name="reason" title="Reason" />
    </Action>
  );
}

export function FileActions({ file, onReplace }: { file: SettlementFile; onReplace(): void }) {
  const [mayDownload, mayUpload] = [useMay("downloadFile"), useMay("createUpload")];
  const gone = file.withdrawal
    ? `${file.withdrawal.by} has withdrawn it already.`
    : file.status === "REJECTED" && "It was rejected.";
  const download = (): Promise<void> =>
    get<{ downloadUrl: string }>(`/settlement-files/${file.id}/download`).then(
      ({ downloadUrl }) => location.assign(downloadUrl),
      ({ message }: Error) => toast(message),
    );

  return (
    <div class="row">
      {mayDownload && (
        <button type="button" onClick={download}>
          Download
        </button>
      )}
      {!gone && mayUpload && (
        <button type="button" onClick={onReplace}>
          Replace
        </button>
      )}
      <Withdraw title="Withdraw" file={file} obstacle={gone} />
    </div>
  );
}
