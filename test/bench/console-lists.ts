import { Readable } from "node:stream";
import { oneRow } from "../../functions/platform/database.ts";
import { deliverNext } from "../../infra/local/triggers.ts";
import { strangers } from "../support/files.ts";

const BREAKS_PER_FILE = 100_000;

/** Two files of lines that match nothing. */
export async function openManyBreaks({ aws, lambdas, owner }) {
  for (const batch of [900, 901]) {
    await aws.bucket.put(`adyen/${batch}.csv`, Readable.from([strangers(BREAKS_PER_FILE, batch)]));
    await deliverNext(lambdas, aws.queues, "settlement-files");
  }
  for (const _ of ["suspected", "open"]) {
    await owner.query("SELECT release.queue_run('bench')");
    await lambdas.invoke("reconcile", {});
  }
  await owner.query("VACUUM ANALYZE breaks, line_matches, settlement_lines");
}

function listsAbout({ id, in_file, payment }) {
  const [now, longAgo] = [new Date().toISOString(), "2020-01-01T00:00:00Z"];
  const payments = [
    ...[
      "",
      "status=CAPTURED",
      "status=FAILED",
      "status=UNKNOWN",
      "pspAccount=adyen",
      "pspAccount=adyen&status=CAPTURED",
    ],
    ...[
      "merchantId=merchant-7&pspAccount=adyen",
      "pspAccount=nowhere",
      `to=${longAgo}`,
      `from=${now}`,
      `cursor=${payment}`,
      "q=order-5",
    ],
  ];
  const filters = [
    ...["", "status=UNRESOLVED", "status=RESOLVED", `fileId=${in_file}`, "batch=901", "q=P901-5"],
    ...["assignee=nobody", "kind=REFUND", "pspAccount=stripe", "minAgeDays=3"],
  ];
  return [
    ...payments.map((query) => `/payments?limit=50&${query}`),
    ...filters.flatMap((query) => [
      `/breaks?limit=50&${query}`,
      `/breaks?limit=50&sort=largest&${query}`,
      `/break-groups?${query}`,
    ]),
    ...[`/breaks?limit=1&sort=largest&cursor=${id}`, `/breaks/${id}`, `/payments/${payment}`, "/break-actions?limit=3"],
    ...[
      "/payouts",
      "/batches",
      "/settlement-files",
      "/unsettled",
      "/unsettled?pspAccount=adyen",
      "/reconciliations",
      "/balances",
    ],
    ...["/audit?sort=newest", "/audit?sort=newest&actor=nobody", "/health", "/activity?period=month"],
  ];
}

export async function timeLists({ owner, lambdas, call, settings }) {
  async function timed(method, path, body) {
    const startedAt = performance.now();
    const answer = await call(
      method,
      `/v1/ops${path}`,
      { authorization: `Bearer ${settings.operatorKey}` },
      JSON.stringify(body),
    );
    if (answer.statusCode >= 300) throw new Error(`${path} got ${answer.body}`);
    return { path, ms: performance.now() - startedAt, body: JSON.parse(answer.body) };
  }
  const sample = await oneRow(
    owner,
    "SELECT id, in_file, (SELECT id FROM payments LIMIT 1 OFFSET 1000000) AS payment FROM breaks WHERE in_batch = '901' LIMIT 1",
  );
  async function everyList() {
    const times = [];
    for (const path of listsAbout(sample)) times.push(await timed("GET", path));
    return times;
  }

  const before = await everyList();
  const writeOff = { action: "write-off", filter: { batch: "900" }, reason: "Timed" };
  const preview = await timed("POST", "/break-actions", { ...writeOff, preview: true });
  const startedAt = performance.now();
  const { body: action, ms: bulkRequestMs } = await timed("POST", "/break-actions", writeOff);
  await lambdas.invoke("reconcile", {});
  const bulkSeconds = (performance.now() - startedAt) / 1000;
  const { done } = (await timed("GET", `/break-actions/${action.id}`)).body;
  if (done !== BREAKS_PER_FILE) throw new Error(`${done} breaks were written off`);

  const times = [...before, ...(await everyList())].sort((left, right) => right.ms - left.ms);
  const [{ ms: slowestListMs, path: slowestList }] = times;
  return {
    slowestListMs,
    slowestList,
    medianListMs: times[times.length >> 1].ms,
    bulkPreviewMs: preview.ms,
    bulkRequestMs,
    bulkSeconds,
  };
}

/** Each of the console's lists with two million payments and 200,000 breaks, and a write-off of half of those. */
export async function consoleLists({ fullRig }) {
  const rig = await fullRig();
  await openManyBreaks(rig);
  return timeLists(rig);
}
