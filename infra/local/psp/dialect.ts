import type { IncomingHttpHeaders } from "node:http";
import type { Acquirer } from "./acquirer.ts";
import type { Entry, Payment } from "./records.ts";

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status: number;
  /** Text needs its content type in `headers`. */
  body: object | string;
  headers?: Record<string, string>;
}

/** One PSP account, as that PSP speaks of it. */
export interface Dialect {
  acquirer: Acquirer;
  /** The paths that it serves. */
  paths: RegExp;
  answer(call: Call): Promise<Reply>;
  unavailable: Reply;
  throttled: Reply;
  /** Whether a customer who has failed to authenticate can try again on the same payment. */
  allowsSecondTry: boolean;
  /** Whether a refund that has failed may be paid after all. */
  retriesRefunds: boolean;
  /** What the customer brings back to the merchant's page. */
  returnQuery(payment: Payment): Record<string, string>;
  /** Pays the batch out, too, as `publish` does. */
  report(batch: Entry[]): string;
  /** Makes the batch's report one that the PSP offers by itself. */
  publish(batch: Entry[]): void;
}

export function csvReply(body: string): Reply {
  return { status: 200, body, headers: { "content-type": "text/csv" } };
}
