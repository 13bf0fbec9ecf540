import { useEffect, useRef, useState } from "preact/hooks";
import { limits } from "../../contract/limits.ts";
import type { Page, SettlementFile } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { useAnswer, useRefreshAfter } from "../loading.ts";
import { useNames } from "../parts/choice.tsx";
import { Card } from "../parts/layout.tsx";
import { Alert } from "../parts/states.tsx";
import { effectOf } from "./file-state.tsx";
import { sendFile } from "./send-file.ts";

interface State {
  sending?: { share: number; cancel(): void };
  version?: string;
  problem?: string;
}

interface Props {
  /** The file that the next upload replaces. */
  replaced: SettlementFile | undefined;
  onKeep(): void;
}

const BUCKET_PATIENCE_MS = 15_000;
// On AWS a file can wait for the loader's next minute.
const LOADER_PATIENCE_MS = 90_000;

export function Upload({ replaced, onKeep }: Props) {
  const accounts = useNames("/psp-accounts");
  const banks = useNames("/bank-accounts");
  const [{ sending, version, problem }, setState] = useState<State>({});
  const picker = useRef<HTMLInputElement>(null);
  useEffect(() => replaced && picker.current?.focus(), [replaced?.id]);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (sending) return;
    const fields = new FormData(event.target as HTMLFormElement);
    const file = fields.get("file") as File;
    if (file.size > limits.fileBytes)
      return setState({ problem: `A file can have ${limits.fileBytes / 2 ** 30} GiB at most.` });

    const cancelling = new AbortController();
    const report = (share: number): void => setState({ sending: { share, cancel: () => cancelling.abort() } });
    report(0);
    const [folder, bankAccount] = replaced
      ? replaced.key.split("/", replaced.bankAccount ? 2 : 1)
      : `${fields.get("account")}`.split("/");
    const target = { ...(bankAccount ? { bankAccount } : { pspAccount: folder }), replaces: replaced?.id };
    await sendFile(target, file, report, cancelling.signal).then(
      (version) => setState({ version }),
      ({ message }: Error) => setState({ problem: message }),
    );
  }

  return (
    <Card title="Upload a file" aside={<small>A PSP's report, or a bank statement</small>}>
      <div class="stack">
        <form class="upload" onSubmit={submit}>
          {replaced ? (
            <p>
              In place of <b>{replaced.key}</b>, which stays if the new file is rejected.{" "}
              <button type="button" onClick={onKeep}>
                Keep it
              </button>
            </p>
          ) : (
            <label>
              Account
              <select name="account" required>
                <option value="">Choose…</option>
                {accounts.map(([name]) => (
                  <option key={name}>{name}</option>
                ))}
                {banks.map(([name]) => (
                  <option key={name} value={`bank/${name}`}>
                    Bank: {name}
                  </option>
                ))}
              </select>
            </label>
          )}
          <label>
            File
            <input ref={picker} name="file" type="file" required />
          </label>
          <button type="submit" class="primary" aria-disabled={Boolean(sending)}>
            Upload
          </button>
        </form>
        {sending && <Sending {...sending} />}
        {version && <Arrival key={version} version={version} onLoaded={onKeep} />}
        <Alert>{problem}</Alert>
      </div>
    </Card>
  );
}

/** True once `progress` has stood still for so long. */
function useStall(progress: unknown, ms: number): boolean {
  const [isStalled, setStalled] = useState(false);
  useEffect(() => {
    setStalled(false);
    const timer = setTimeout(() => setStalled(true), ms);
    return () => clearTimeout(timer);
  }, [progress]);
  return isStalled;
}

function Sending({ share, cancel }: NonNullable<State["sending"]>) {
  const text = useStall(share, BUCKET_PATIENCE_MS)
    ? "The bucket is not answering. Wait, or cancel and try again."
    : `Uploading: ${Math.floor(100 * share)}%`;
  return (
    <div class="row">
      <span role="status">{text}</span>
      <button type="button" onClick={cancel}>
        Cancel the upload
      </button>
      <progress aria-label="Uploading" value={share} />
    </div>
  );
}

function Arrival({ version, onLoaded }: { version: string; onLoaded(): void }) {
  const isLoading = ({ data: [file] }: Page<SettlementFile>): boolean => !file || file.status === "LOADING";
  const { value } = useAnswer(withQuery("/settlement-files", { version }), isLoading);
  const file = value?.data[0];
  const isLate = useStall(file?.id, LOADER_PATIENCE_MS);
  useRefreshAfter(!file);
  useRefreshAfter(file?.status === "LOADING");
  useEffect(() => {
    if (file?.status === "LOADED") onLoaded();
  }, [file?.status]);

  if (file && file.status !== "LOADING")
    return <Alert tone={file.rejection ? "bad" : file.newRows ? "good" : "warn"}>{effectOf(file)}</Alert>;
  const text = file
    ? effectOf(file)
    : isLate
      ? "The file is in the bucket, but the loader has not begun. It need not be sent again."
      : "Uploaded. Waiting for the loader…";
  return (
    <div>
      {text}
      <progress aria-label={text} />
    </div>
  );
}
