import type { Break, Payment } from "../../../functions/contract/resources.ts";
import type { LocalSettings } from "../../../infra/local/home.ts";
import { ask, pollUntil } from "../../client.ts";
import { type Answer, asMerchant, atPsp } from "../../local-calls.ts";
import { count, print } from "../../output.ts";

export const PATIENCE_MS = 30_000;

export function onceItLeaves(system: LocalSettings, path: string, status: string): Promise<Answer<{ status: string }>> {
  return pollUntil(async () => {
    const answer = await asMerchant<{ status: string }>(system, `GET ${path}`);
    return answer.body.status === status ? undefined : answer;
  }, PATIENCE_MS);
}

/** Runs a reconciliation to its end, and returns every break. */
export async function reconcile(system: LocalSettings, asOf?: Date): Promise<Break[]> {
  const { id } = await ask(system, "startReconciliation", { asOf: asOf?.toISOString() });
  await pollUntil(async () => (await ask(system, "getReconciliation", {}, id)).completedAt, PATIENCE_MS);
  return (await ask(system, "listBreaks", {})).data;
}

export function line(label: string, text: string): void {
  print(`   ${label.padEnd(24)}${text}`);
}

export function say(label: string, { status, isReplay, body }: Answer<{ status?: string }>): void {
  line(label, `${status} ${body.code ?? body.status}${isReplay ? ", replayed" : ""}`);
}

export async function showBooks(system: LocalSettings, { id }: Payment): Promise<void> {
  const books: Record<"charges" | "refunds", unknown[]> = JSON.parse(
    await atPsp(system, `/books?paymentId=${id}`, "GET"),
  );
  line("the PSP's own books", `${count(books.charges.length, "charge")}, ${count(books.refunds.length, "refund")}`);
}
