import type { FoundPayment, PaymentStory } from "../contract/console.ts";
import type { PaymentSearch } from "../contract/operator-api/reporting.ts";
import type { Page } from "../contract/resources.ts";
import { callSet } from "../platform/calls.ts";
import { maybeScalar, type Queryable } from "../platform/database.ts";
import { pageFrom } from "../platform/paging.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";

const TIMELINE_ENTRIES = 1_000;

export async function searchPayments(db: Queryable, { limit, ...filter }: PaymentSearch): Promise<Page<FoundPayment>> {
  return pageFrom((await callSet(db, "list_payments", { ...filter, limit: limit + 1 })) as FoundPayment[], limit);
}

export async function findPaymentStory({ db, psps }: PspServices, id: string): Promise<PaymentStory | undefined> {
  const sql = "SELECT release.payment_story(p, $2) FROM payments p WHERE id = $1";
  const story = await maybeScalar<PaymentStory>(db, sql, [id, TIMELINE_ENTRIES]);
  // A secret that cannot be read just now must not hide the payment.
  const hasCredentials = story && (await connectedPsp(psps, story.payment.pspAccount).then(Boolean, () => true));
  return story && { ...story, hasCredentials: hasCredentials === true };
}
