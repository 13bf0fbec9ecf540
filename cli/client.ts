import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import type { Paging } from "../functions/contract/fields.ts";
import { type OperatorRoutes, operatorRoutes } from "../functions/contract/operator-api/index.ts";
import type { Page, SettlementFile } from "../functions/contract/resources.ts";
import { type LocalSettings, readSettings } from "../infra/local/home.ts";
import { BadInput } from "./output.ts";

export type OperatorAccess = Pick<LocalSettings, "apiUrl" | "operatorKey">;

/** The options that say which system a command talks to, and how it prints. */
export interface Target {
  home: string;
  url?: string;
  json?: boolean;
}

export function runningSystem(home: string): LocalSettings {
  const settings = readSettings(home);
  if (!settings)
    throw new BadInput(`No system is running in ${home}. Start one with \`cuadre up\`, or pass its --home or --url.`);
  return settings;
}

/** The key is no option, as other users of a machine can read those. */
export function accessTo({ home, url }: Target): OperatorAccess {
  if (!url) return runningSystem(home);
  const operatorKey = process.env.CUADRE_OPERATOR_KEY?.trim() ?? "";
  if (!/^[!-~]+$/.test(operatorKey)) throw new BadInput("Put your operator's key in CUADRE_OPERATOR_KEY.");
  if (!/^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost)[:/])/.test(url))
    throw new BadInput("--url must begin with https://, as your key is sent there.");
  return { apiUrl: url.replace(/\/$/, ""), operatorKey };
}

/** `path` begins at /v1. */
export async function askOperatorApi(
  { apiUrl, operatorKey }: OperatorAccess,
  path: string,
  body?: object,
  method = "GET",
): Promise<Response> {
  const response = await fetch(apiUrl + path, {
    method,
    headers: { authorization: `Bearer ${operatorKey}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(({ cause }) => {
    throw new Error(`The system at ${apiUrl} does not answer. Is it running?`, { cause });
  });
  if (response.ok) return response;
  const { detail = `${apiUrl} answered ${response.status}.` } = (await response.json().catch(() => ({}))) as {
    detail?: string;
  };
  throw new (response.status < 500 ? BadInput : Error)(detail);
}

export type RouteName = keyof OperatorRoutes;
export type Input<Name extends RouteName> = z.input<OperatorRoutes[Name]["input"]>;
type Bodies<Name extends RouteName> = ReturnType<OperatorRoutes[Name]["answers"]>;
type Answer<Name extends RouteName> = z.output<Bodies<Name>[keyof Bodies<Name>]>;

/** `ids` take the places in the route's path, in order. */
export async function ask<Name extends RouteName>(
  system: OperatorAccess,
  name: Name,
  input: Input<Name>,
  ...ids: string[]
): Promise<Answer<Name>> {
  const { method, path } = operatorRoutes[name];
  const filled = path.replace(/{\w+}/g, () => segmentOf(ids.shift() ?? ""));
  const response = await (method === "GET"
    ? askOperatorApi(system, `${filled}?${new URLSearchParams(JSON.parse(JSON.stringify(input)))}`)
    : askOperatorApi(system, filled, input, method));
  return response.json() as Promise<Answer<Name>>;
}

export async function everyItem<Item>(read: (page: Paging) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = await read({ limit: 200 }); ; page = await read({ limit: 200, cursor: page.nextCursor })) {
    items.push(...page.data);
    if (!page.nextCursor) return items;
  }
}

export async function pollUntil<Value>(
  read: () => Promise<Value | undefined>,
  timeoutMs = 3 * 3_600_000,
): Promise<Value> {
  for (const giveUpAt = Date.now() + timeoutMs; Date.now() < giveUpAt; await sleep(200)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Still not finished after ${timeoutMs / 1000} seconds. The system's log may say why.`);
}

export async function download(address: string): Promise<ReadableStream> {
  const { ok, status, body } = await fetch(address);
  if (!ok || !body) throw new Error(`The bucket answered ${status}.`);
  return body;
}

export interface Upload extends Input<"createUpload"> {
  bytes: Readable;
  size: number;
  onProgress?(rowsRead: number): void;
}

/** Returns once the file is loaded or rejected. */
export async function uploadFile(system: OperatorAccess, upload: Upload): Promise<SettlementFile> {
  const { bytes, size, onProgress, ...request } = upload;
  const { uploadUrl } = await ask(system, "createUpload", request);

  // Not fetch, which holds on to the whole body in case of a redirect.
  const put = (uploadUrl.startsWith("https:") ? https : http).request(uploadUrl, {
    method: "PUT",
    headers: { "content-length": size },
  });
  const [[response]] = (await Promise.all([once(put, "response"), pipeline(bytes, put)])) as [
    [http.IncomingMessage],
    unknown,
  ];
  if (response.resume().statusCode !== 200) throw new Error(`The bucket answered ${response.statusCode}.`);

  const version = String(response.headers["x-amz-version-id"]);
  return pollUntil(async () => {
    const [file] = (await ask(system, "listFiles", { version })).data;
    if (file?.status !== "LOADING") return file;
    onProgress?.(file.rows);
  });
}

export function uploadText(
  system: OperatorAccess,
  request: Input<"createUpload">,
  text: string,
): Promise<SettlementFile> {
  return uploadFile(system, { ...request, bytes: Readable.from([text]), size: Buffer.byteLength(text) });
}

/** API Gateway decodes a path before it routes it, so no escaping would keep these marks inside a segment. */
function segmentOf(id: string): string {
  if (/[/?%]|^\.*$/.test(id)) throw new BadInput(`"${id}" cannot be a name or an id.`);
  return encodeURIComponent(id);
}
