import { Readable } from "node:stream";
import type { PaymentEvent } from "../../functions/contract/events.ts";
import type { Break, Page, Payment, Reconciliation, Refund } from "../../functions/contract/resources.ts";
import type { Cleanup } from "../../infra/local/cleanup.ts";
import type { LocalSettings } from "../../infra/local/home.ts";
import { scratchDatabase, scratchDirectory, scratchServer } from "../../infra/local/scratch.ts";
import { startSystem } from "../../infra/local/system.ts";
import { startTriggers } from "../../infra/local/triggers.ts";
import { breakTable } from "../break-table.ts";
import { callOperatorApi, pollUntil, uploadFile } from "../client.ts";
import { count, money, print, table } from "../output.ts";

interface Answer<Body> {
  status: number;
  isReplay: boolean;
  body: Body & { code?: string };
}

const PATIENCE_MS = 30_000;

export async function demo(cleanup: Cleanup): Promise<void> {
  const databaseUrl = await scratchDatabase(cleanup, await scratchServer(cleanup));
  const environment = { PSP_TIMEOUT_MS: "1500", LOG_LEVEL: "ERROR" };
  const system = await startSystem(cleanup, {
    home: await scratchDirectory(cleanup),
    databaseUrl,
    port: 0,
    environment,
  });
  startTriggers(cleanup, system);
  const { settings, aws } = system;

  const events: PaymentEvent[] = [];
  aws.bus.subscribers.push(({ Detail = "" }) => events.push(JSON.parse(Detail)));

  const payment = await payAndRetry(settings);
  await surviveTimeout(settings);
  await raceRefunds(settings, payment);
  await showEvents(events);
  await findDifference(settings);
}

async function payAndRetry(system: LocalSettings): Promise<Payment> {
  const order = { orderId: "ORD-1001", amount: 100_000, currency: "VND", source: "tok_visa" };
  print("1. A payment");
  const first = await call<Payment>(system, "/payments", "pay-1001", order);
  say(`${order.orderId}, ${money(order.amount, order.currency)}`, first);

  print("\n2. Its retries");
  say("the same key", await call(system, "/payments", "pay-1001", order));
  say("a new key", await call(system, "/payments", "pay-1001-again", order));
  await showBooks(system, first.body);
  return first.body;
}

async function surviveTimeout(system: LocalSettings): Promise<void> {
  const order = { orderId: "ORD-1002", amount: 4_999, currency: "USD", source: "tok_sim_timeoutCharged" };
  print("\n3. The PSP charges, and never answers");
  const unknown = await call<Payment>(system, "/payments", "pay-1002", order);
  say(`${order.orderId}, ${money(order.amount, order.currency)}`, unknown);

  say("after recovery", await onceItLeaves(system, `/payments/${unknown.body.id}`, "UNKNOWN"));
  await showBooks(system, unknown.body);
}

async function raceRefunds(system: LocalSettings, payment: Payment): Promise<void> {
  print(`\n4. Two refunds of ${money(60_000, payment.currency)} race on ${payment.orderId}`);
  const refund = (key: string): Promise<Answer<Refund>> =>
    call(system, `/payments/${payment.id}/refunds`, key, { amount: 60_000 });
  const answers = await Promise.all([refund("refund-a"), refund("refund-b")]);
  for (const [index, answer] of answers.entries()) say(`refund ${index + 1}`, answer);

  for (const { body } of answers.filter(({ status }) => status === 202)) {
    say("after the worker", await onceItLeaves(system, `/refunds/${body.refundId}`, "PENDING"));
  }
  await showBooks(system, payment);
}

async function showEvents(events: PaymentEvent[]): Promise<void> {
  print("\n5. What a subscriber of the bus received");
  await pollUntil(async () => events.find(({ type }) => type === "RefundSucceeded"), PATIENCE_MS);
  print(table(events.map(({ payment, sequence, type }) => [` ${payment.orderId}`, `#${sequence}`, type])));
}

async function findDifference(system: LocalSettings): Promise<void> {
  print("\n6. The PSP's settlement file, in which we change 49.99 to 49.09");
  const report = await fetch(`${system.pspUrl}/_sim/reports/stripe`, { method: "POST" });
  const csv = Buffer.from((await report.text()).replaceAll("49.99", "49.09"));
  const file = await uploadFile(system, {
    pspAccount: "stripe",
    fileName: "today.csv",
    bytes: Readable.from([csv]),
    size: csv.length,
  });

  const { id } = await callOperatorApi<Reconciliation>(system, "/reconciliations", {});
  await pollUntil(
    async () => (await callOperatorApi<Reconciliation>(system, `/reconciliations/${id}`)).completedAt,
    PATIENCE_MS,
  );
  const { data: breaks } = await callOperatorApi<Page<Break>>(system, "/breaks");
  print(`   ${count(file.rows, "row")} loaded, ${count(breaks.length, "difference")} found\n`, breakTable(breaks));
}

async function call<Body>(
  { apiUrl, merchants }: LocalSettings,
  path: string,
  key?: string,
  body?: object,
): Promise<Answer<Body>> {
  const response = await fetch(`${apiUrl}/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${merchants[0]?.apiKey}`, ...(key && { "idempotency-key": key }) },
    body: body && JSON.stringify(body),
  });
  return {
    status: response.status,
    isReplay: response.headers.has("idempotent-replayed"),
    body: (await response.json()) as never,
  };
}

function onceItLeaves(system: LocalSettings, path: string, status: string): Promise<Answer<{ status: string }>> {
  return pollUntil(async () => {
    const answer = await call<{ status: string }>(system, path);
    return answer.body.status === status ? undefined : answer;
  }, PATIENCE_MS);
}

function say(label: string, { status, isReplay, body }: Answer<{ status?: string }>): void {
  print(`   ${label.padEnd(24)}${status} ${body.code ?? body.status}${isReplay ? ", replayed" : ""}`);
}

async function showBooks({ pspUrl }: LocalSettings, { id }: Payment): Promise<void> {
  const books = (await (await fetch(`${pspUrl}/_sim/books?paymentId=${id}`)).json()) as Record<
    "charges" | "refunds",
    unknown[]
  >;
  print(
    `   ${"the PSP's own books".padEnd(24)}${count(books.charges.length, "charge")}, ${count(books.refunds.length, "refund")}`,
  );
}
