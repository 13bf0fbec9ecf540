import { lookup as systemLookup } from "node:dns/promises";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { LookupFunction } from "node:net";
import { mayCall, objectionToUrl } from "./addresses.ts";
import type { Answer, Attempt, Parcel } from "./messages.ts";

export interface Reach {
  allowsLoopback: boolean;
  resolve?(name: string): Promise<{ address: string; family: number }[]>;
  timeoutMs?: number;
}

const MOST_BYTES_READ = 16 * 1024;
const OWN_HEADERS = { "content-type": "application/json", "user-agent": "Cuadre" };
const IDLE_MS = 4_000;

const FAILURES: [code: RegExp, Answer["failure"]][] = [
  [/^PRIVATE$/, "private_address"],
  [/^ABORT_ERR$/, "timeout"],
  [/^(ENOTFOUND|EAI_)/, "name_not_found"],
  [/CERT|TLS|SSL|SIGNATURE/, "certificate"],
];

/** Makes a parcel's requests side by side. Each takes ten seconds at most, and follows no redirect. */
export function parcelSender({
  allowsLoopback,
  resolve = (name) => systemLookup(name, { all: true }),
  timeoutMs = 10_000,
}: Reach): (parcel: Parcel) => Promise<Attempt[]> {
  // The connection goes to the addresses that were checked, so a name cannot change in between.
  const lookup: LookupFunction = (name, _, done) =>
    resolve(name).then(
      (found) =>
        found.every(({ address }) => mayCall(address, allowsLoopback))
          ? done(null, found)
          : done(Object.assign(new Error("The address is private"), { code: "PRIVATE" }), []),
      (error) => done(error, []),
    );
  const options = { keepAlive: true, timeout: IDLE_MS, lookup, autoSelectFamily: true };
  const [secure, plain] = [new https.Agent(options), new http.Agent(options)];

  async function post(url: string, { headers, body }: Parcel["requests"][0], signal: AbortSignal): Promise<Answer> {
    const [client, agent] = new URL(url).protocol === "https:" ? [https, secure] : [http, plain];
    for (;;) {
      const request = client.request(url, { method: "POST", headers: { ...headers, ...OWN_HEADERS }, agent, signal });
      try {
        const [response] = await once(request.on("error", () => {}).end(body), "response", { signal });
        discard(response);
        const { statusCode: httpStatus } = response;
        return {
          httpStatus,
          failure: httpStatus >= 400 || httpStatus < 200 ? "http_error" : httpStatus >= 300 ? "redirect" : null,
        };
      } catch (error) {
        const { code = "" } = error as NodeJS.ErrnoException;
        // The other side may have closed a connection that was kept open.
        if (!request.reusedSocket || code !== "ECONNRESET") return failed(code);
      }
    }
  }

  return ({ url, requests }) =>
    Promise.all(
      requests.map(async (request) => {
        const [attemptedAt, startedAt] = [new Date(Date.now()).toISOString(), performance.now()];
        const answer = objectionToUrl(url, allowsLoopback)
          ? failed("PRIVATE")
          : await post(url, request, AbortSignal.timeout(timeoutMs));
        return {
          outboxId: request.outboxId,
          number: request.number,
          attemptedAt,
          durationMs: Math.round(performance.now() - startedAt),
          ...answer,
        };
      }),
    );
}

function failed(code: string): Answer {
  return { httpStatus: null, failure: FAILURES.find(([pattern]) => pattern.test(code))?.[1] ?? "connection" };
}

/** A short body is read to its end, so that the connection can be used again. */
function discard(response: http.IncomingMessage): void {
  let bytes = 0;
  response
    .on("error", () => {})
    .on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_BYTES_READ) response.destroy();
    });
}
