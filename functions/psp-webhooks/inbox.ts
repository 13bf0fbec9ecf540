import { call } from "../platform/calls.ts";
import { type Queryable, storableJson } from "../platform/database.ts";
import { describe, type Log } from "../platform/log.ts";
import type { WebhookEvent } from "../psp/port.ts";

interface Services {
  db: Queryable;
  log: Log;
}

/** Storing commits on its own: from then on the PSP may forget the event, even if applying it fails. */
export async function receiveWebhook(
  services: Services,
  pspAccount: string,
  webhookEvent: WebhookEvent,
): Promise<void> {
  const isWaiting = await call(services.db, "store_webhook", {
    account: pspAccount,
    eventId: webhookEvent.eventId,
    event: storableJson(webhookEvent),
  });
  if (isWaiting) await applyStored(services, pspAccount, webhookEvent.eventId);
}

/** In the order in which they came. Returns how many were due. */
export async function retryWaitingWebhooks(services: Services, limit: number): Promise<number> {
  const due = await services.db.query<{ psp_account: string; event_id: string }>(
    `WITH due AS (
       UPDATE webhook_inbox SET due_at = release.next_try_at(received_at)
        WHERE (psp_account, event_id) IN (SELECT psp_account, event_id FROM webhook_inbox WHERE due_at <= now()
                                           ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED)
       RETURNING *)
     SELECT psp_account, event_id FROM due ORDER BY received_at, notice#>>'{outcome,asOf}'`,
    [limit],
  );
  for (const webhook of due) await applyStored(services, webhook.psp_account, webhook.event_id);
  return due.length;
}

async function applyStored({ db, log }: Services, pspAccount: string, eventId: string): Promise<void> {
  try {
    await call(db, "apply_webhook_if_waiting", { account: pspAccount, eventId });
  } catch (error) {
    log.error("A stored webhook will be tried again", { pspAccount, eventId, ...describe(error) });
  }
}
