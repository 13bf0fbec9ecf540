// What the dispatcher and the sender tell each other, through their queues.
import type { DeliveryAttempt } from "../contract/endpoints.ts";

/** Signed requests for one endpoint. They are not made after `expiresAt`, when the database has taken them back. */
export interface Parcel {
  endpointId: string;
  url: string;
  expiresAt: number;
  requests: { outboxId: number; number: number; headers: Record<string, string>; body: string }[];
}

export type Answer = Pick<DeliveryAttempt, "httpStatus" | "failure">;
export type Attempt = Answer &
  Pick<DeliveryAttempt, "attemptedAt" | "durationMs"> & { outboxId: number; number: number };

export interface Receipt {
  endpointId: string;
  attempts: Attempt[];
}
