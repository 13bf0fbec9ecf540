import type { PspCall } from "../contract/console.ts";
import type { MethodRequest } from "../contract/merchant-api/payment-methods.ts";
import type { DetailsRequest, PaymentRequest } from "../contract/merchant-api/payments.ts";
import type { Money } from "../contract/money.ts";
import type { DeclineCode, DisputeStatus, NextAction } from "../contract/resources.ts";
import type { authentications, cardFundings, riskLevels } from "../contract/vocabulary.ts";

/** What the risk rules add to a request. */
interface Screened {
  authenticate?: true;
  /** The merchant asked for no hold. A method other than a card is charged at once if one is only wanted, and else refused. */
  hold?: "wanted" | "required";
}

/** What rules may ask of a card. Each is left out if the PSP did not say. */
export interface CardSignals {
  cardCountry?: string;
  cardFunding?: (typeof cardFundings)[number];
  cardFingerprint?: string;
  authentication?: (typeof authentications)[number];
  riskLevel?: (typeof riskLevels)[number];
}

/** How the customer pays, as the merchant sent it. */
export type PspRequest = Omit<
  PaymentRequest,
  keyof Money | "orderId" | "part" | "metadata" | "pspAccount" | "customerId" | "deviceId"
> &
  Screened & {
    /** Set if the source is the token of a method that Cuadre saved: the PSP's name for its kind. */
    savedType?: string;
  };

/** How a customer pays, as far as the PSP has said. */
export interface PaidWith {
  brand?: string;
  last4?: string;
  expMonth?: number;
  expYear?: number;
  /** These two are what the PSP needs to charge it again, once it is saved. */
  token?: string;
  type?: string;
  signals?: CardSignals;
}

export interface SaveOrder extends Omit<MethodRequest, "customerId" | "pspAccount"> {
  /** Also the PSP's idempotency key. */
  methodId: string;
  customer: string;
}

export interface ChargeOrder extends Money, PspRequest {
  /** Also the PSP's idempotency key. */
  paymentId: string;
  orderId: string;
}

/** A further step on a payment that the PSP has. `amount` is what to capture. */
export interface Operation extends Money {
  /** The PSP's idempotency key. */
  operationId: string;
  paymentId: string;
  pspReference: string | null;
  /** It waits on an action that ends by itself, and the PSP has told of no authorisation. */
  awaitsCustomer?: boolean;
  brand?: string | null;
}

export interface RefundOrder extends Money {
  /** Also the PSP's idempotency key. */
  refundId: string;
  paymentReference: string;
}

/** An HTTP error of the PSP's, as its support would want to hear of it. */
export interface PspError {
  call: PspCall;
  httpStatus: number;
  code: string | null;
  requestId: string | null;
}

/** A call that a payment's timeline tells of. `result` is its outcome's kind. */
export type NotedCall = Partial<PspError> & { call: PspCall; isRetry: boolean; result: string };

/** An adapter gives the error that led to an outcome, and `callPsp` adds what is to be noted. */
export type Explained = { error?: PspError; calls?: NotedCall[] };

/** Sent once at most, and not read. */
export type NotReceived = { kind: "not_received"; cause: string };
/** The money may have moved. The flag is for what a working PSP says, such as an old error kept under the key. */
type Unknown = { kind: "unknown"; cause: string; isHealthy?: boolean };
/** A lookup can lag, so this proves nothing. */
type NotFound = { kind: "not_found" };

export type NoResult = NotReceived | Unknown | NotFound;

/** When the PSP said so, in ISO 8601. A PSP may reuse a reference when it retries, so such events are ordered by this. */
type Dated = { asOf?: string };

/** `pendingMs` is how long a method that is slower than a card may take. With the flag, a lookup would tell of the card. */
type Described = { paidWith?: PaidWith; pendingMs?: number; isUndescribed?: boolean };

export type ChargeOutcome = Explained &
  Described &
  (
    | ({ kind: "succeeded"; pspReference: string; chargeReference: string | null } & Money & Dated)
    /** This capture was taken back. */
    | ({ kind: "reversed"; pspReference: string; chargeReference: string } & Money & Dated)
    /** With the flag, no capture event follows an automatic capture, so this means "captured" unless it is a hold. */
    | ({ kind: "authorized"; pspReference: string; isCapturedUnlessHeld?: true; expiresAt?: string } & Money)
    /** With a lifetime, the PSP cannot cancel it, and the customer can finish it for no longer than that. */
    | { kind: "action_required"; pspReference: string | null; nextAction: NextAction; lifetimeMs?: number }
    | { kind: "pending"; pspReference: string }
    /** A capture or a cancel was taken in, and a webhook will tell how it ends. */
    | { kind: "accepted" }
    | { kind: "capture_refused"; pspReference: string | null; pspCode: string | null }
    | { kind: "cancel_refused"; cause: string }
    /** The PSP has authorised nothing under our id between these two times. */
    | { kind: "nothing_to_cancel"; since: string; asOf: string }
    /** It has taken no money, and can take none. */
    | { kind: "cancelled"; pspReference: string | null }
    /** An authorisation has ended, perhaps after a partial capture that we have yet to hear of. */
    | ({ kind: "released"; pspReference: string; beatsAutomaticCapture?: true } & Money)
    /** The PSP declined the charge. With the flag, a customer who has its action could still make it succeed. */
    | {
        kind: "declined";
        declineCode: DeclineCode;
        pspCode: string | null;
        pspReference: string | null;
        canBeTriedAgain?: true;
      }
    /** Sent once, and found invalid. Like `not_received`, it says nothing of an earlier call. */
    | { kind: "rejected"; declineCode: DeclineCode; pspCode: string | null }
    | NoResult
  );

/** Of saving a method with no charge. `verified` may lack the token, which a webhook then brings. */
export type MethodOutcome =
  | (Explained & { kind: "verified"; pspReference: string | null; paidWith: PaidWith; customer?: string })
  | (Explained & { kind: "forgotten"; token: string })
  | Extract<
      ChargeOutcome,
      { kind: "action_required" | "pending" | "declined" | "rejected" | "cancelled" | NoResult["kind"] }
    >;

export type RefundOutcome = Explained &
  /** `failed` is final. `set_back` is a failure that the PSP may yet make good. */
  (
    | ({
        kind: "succeeded" | "pending" | "failed" | "set_back";
        pspReference: string;
        pspCode: string | null;
        mayLackOurId?: true;
      } & Money &
        Dated)
    /** As for a charge. No refund was made. */
    | { kind: "declined" | "rejected"; pspCode: string | null }
    | NoResult
  );

export interface DisputeState extends Money {
  /** The dispute's, or the payment's if the event does not name the dispute. */
  pspReference: string;
  status: DisputeStatus;
  reason: string | null;
  /** When the PSP said so, in ISO 8601. */
  asOf: string;
  /** The PSP may repeat this event with a later date, so it never reopens a dispute that is won or lost. */
  opensOnce?: true;
  explanation?: string;
  url?: string;
  /** Each is left out if the event says nothing of it. */
  respondBy?: string;
  isAnswered?: boolean;
}

export interface ReadyReport {
  /** What `openReport` needs, in 255 characters at most. */
  locator: string;
  fileName: string;
}

/** An event that may be about money, and that we cannot book. */
export interface Unapplied extends Partial<Money> {
  kind: "unapplied";
  /** Its type, and what to find it by at the PSP. */
  name: string | null;
  /** What follows the name in a sentence. */
  problem: string;
}

export interface EventSubject {
  eventId: string;
  ourId: string | null;
  paymentReference: string | null;
  chargeReference: string | null;
}

/** What a webhook proposes. */
export type WebhookEvent = EventSubject &
  (
    | { kind: "CHARGE"; outcome: ChargeOutcome }
    | { kind: "REFUND"; outcome: RefundOutcome }
    | { kind: "DISPUTE"; outcome: DisputeState }
    /** It may also be about the method of a payment. */
    | { kind: "METHOD"; outcome: MethodOutcome }
    | { kind: "REPORT"; outcome: ReadyReport }
    | { kind: "OTHER"; outcome: Unapplied }
  );

export interface Objection {
  field: "amount" | "currency" | "details" | "pspAccount" | keyof PspRequest;
  reason: string;
}

/** Calls about money never throw, and end by their deadline, in epoch milliseconds. */
export interface Psp {
  provider: string;
  /** How long the PSP is sure to remember an idempotency key. */
  keyLifetimeMs: number;
  /** Why the PSP could not be sent this, if so. */
  objectionTo(request: Money & Partial<PspRequest>): Objection | undefined;
  /** Only a card is held for the rules, and only its holder is asked to authenticate. */
  mayBeCard(request: PspRequest): boolean;
  charge(order: ChargeOrder, deadline: number): Promise<ChargeOutcome>;
  /** Passes on what the customer came back with from authenticating. */
  submitDetails(operation: Operation, details: DetailsRequest, deadline: number): Promise<ChargeOutcome>;
  capture(operation: Operation, deadline: number): Promise<ChargeOutcome>;
  cancel(operation: Operation, deadline: number): Promise<ChargeOutcome>;
  refund(order: RefundOrder, deadline: number): Promise<RefundOutcome>;
  /** A PSP without this takes any reference for a customer. */
  createCustomer?(
    customerId: string,
    deadline: number,
  ): Promise<(Explained & { kind: "created"; reference: string }) | NoResult>;
  saveMethod(order: SaveOrder, deadline: number): Promise<MethodOutcome>;
  /** Without details, it only asks. `operation.paymentId` is the method's id. */
  finishSaving(
    operation: Omit<Operation, keyof Money>,
    details: DetailsRequest | null,
    deadline: number,
  ): Promise<MethodOutcome>;
  /** One that the PSP does not know counts as forgotten. */
  forgetMethod(method: { token: string; customer: string }, deadline: number): Promise<MethodOutcome>;
  /** A PSP without these two is asked by sending the same request again. */
  findCharge?(paymentId: string, pspReference: string | null, deadline: number): Promise<ChargeOutcome>;
  findRefund?(
    order: RefundOrder & { msSinceFirstAttempt: number },
    pspReference: string | null,
    deadline: number,
  ): Promise<RefundOutcome>;
  /** For a PSP that sends no webhook about its reports: the one that follows this locator, if it can be had. */
  nextReport?(after: string | null): Promise<ReadyReport | undefined>;
  /** Throws, with the cause, if it cannot be had yet. */
  openReport(locator: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** Throws a Problem only if the signature does not hold. Events that say nothing about our money are left out. */
  readWebhook(body: Buffer, headers: Record<string, string | undefined>): WebhookEvent[];
}

/** Throws a Problem if the account has no credentials. */
export type PspAccounts = (name: string) => Promise<Psp>;
