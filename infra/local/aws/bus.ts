import { randomUUID } from "node:crypto";
import type { PutEventsRequestEntry, PutEventsResponse, PutEventsResultEntry } from "@aws-sdk/client-eventbridge";

export class AwsError extends Error {
  constructor(
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

/** EventBridge's classic bus. Like the real one, it keeps nothing. */
export class Bus {
  name = "cuadre";
  readonly subscribers: ((entry: PutEventsRequestEntry) => void)[] = [];
  /** Returns an error code to fail a single entry inside a 200. */
  screen: (entry: PutEventsRequestEntry) => Promise<string | undefined> | string | undefined = () => undefined;

  describe({ Name }: { Name: string }): object {
    if (Name !== this.name) throw new AwsError("ResourceNotFoundException", `Event bus ${Name} does not exist.`);
    return { Name };
  }

  async put({ Entries }: { Entries: PutEventsRequestEntry[] }): Promise<PutEventsResponse> {
    if (Entries.length < 1 || Entries.length > 10) throw new AwsError("ValidationException", "Send 1 to 10 entries.");

    const results: PutEventsResultEntry[] = [];
    for (const entry of Entries) {
      const ErrorCode = await this.screen(entry);
      results.push(ErrorCode ? { ErrorCode } : { EventId: randomUUID() });
      // AWS accepts, and loses, an entry for a bus that does not exist.
      if (!ErrorCode && entry.EventBusName === this.name) for (const receive of this.subscribers) receive(entry);
    }
    return { FailedEntryCount: results.filter(({ ErrorCode }) => ErrorCode).length, Entries: results };
  }
}
