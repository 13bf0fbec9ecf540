import { randomUUID } from "node:crypto";
import type { PaymentStatus } from "../contract/resources.ts";
import type { Calls, UnknownOutcome } from "../psp/look-up-or-resend.ts";
import type { ChargeOutcome, Operation, Psp, PspRequest } from "../psp/port.ts";

/** A payment, with all that a call to its PSP needs. */
export interface PspWork extends Operation, UnknownOutcome {
  orderId: string;
  status: PaymentStatus;
  /** Null once the PSP is known to have the charge. */
  request: PspRequest | null;
  operation: "CAPTURE" | "CANCEL" | null;
}

// States in which a capture or a cancel is still to be made.
const ALIVE = ["authorized", "action_required", "declined"];

export function callsToSettle(psp: Psp, work: PspWork): Calls<ChargeOutcome> {
  const { paymentId, pspReference, request, operation } = work;
  const { findCharge } = psp;

  if (!operation) {
    return {
      find: findCharge && ((deadline) => findCharge(paymentId, pspReference, deadline)),
      send: request
        ? { call: "charge", isRetry: true, make: (deadline) => psp.charge({ ...work, ...request }, deadline) }
        : undefined,
    };
  }
  return {
    find:
      findCharge &&
      (async (deadline) => {
        const state = await findCharge(paymentId, pspReference, deadline);
        return ALIVE.includes(state.kind) ? { kind: "not_found" } : state;
      }),
    // Under its old key, a cancel that came too early or failed would only get the same answer again.
    send:
      operation === "CAPTURE"
        ? { call: "capture", isRetry: true, make: (deadline) => psp.capture(work, deadline) }
        : {
            call: "cancel",
            isRetry: true,
            make: (deadline) => psp.cancel({ ...work, operationId: randomUUID() }, deadline),
          },
    isHarmless: operation === "CANCEL",
  };
}
