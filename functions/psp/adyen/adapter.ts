import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { DetailsRequest } from "../../contract/merchant-api/payments.ts";
import { download } from "../download.ts";
import type {
  ChargeOrder,
  ChargeOutcome,
  MethodOutcome,
  Objection,
  Operation,
  Psp,
  PspRequest,
  RefundOutcome,
} from "../port.ts";
import { adyenAmount, fromAdyenAmount, objectionToMoney, toAdyenAmount } from "./amounts.ts";
import { type Call, type Failure, post } from "./calls.ts";
import { asMethodOutcome, outcomeOfDetails, outcomeOfPayment, reference } from "./results.ts";
import { readAdyenWebhook } from "./webhooks.ts";

export const adyenCredentials = z.object({
  provider: z.literal("adyen"),
  apiKey: z.string().min(1),
  merchantAccount: z.string().min(1),
  hmacKeys: z.array(z.string().regex(/^([0-9a-f]{2})+$/i)).min(1),
  /** With the version. There is no default, as each live account has a host of its own. */
  apiUrl: z.url(),
  /** Adyen needs one with every payment. This is for those that bring none. */
  returnUrl: z.url(),
  reportsUrl: z.url(),
  reportsApiKey: z.string().min(1),
});

/** One that only saves a card has no order. */
type Authorization = Omit<ChargeOrder, "orderId"> & { orderId?: string };
type Account = z.output<typeof adyenCredentials>;

const RAW_CARD_FIELDS = ["number", "cvc"];
// A method such as iDEAL takes the money at once, whatever it is asked.
const METHODS_WITH_HOLDS = ["scheme", "applepay", "googlepay", "paywithgoogle"];

// "Contract not found" and "PaymentDetail not found".
const NO_SUCH_TOKEN = ["800", "803"];
const MODELS = { subscription: "Subscription", unscheduled: "UnscheduledCardOnFile" };

const received = z.object({ pspReference: reference, status: z.literal("received") });
const receivedRefund = received.extend({ amount: adyenAmount });

/** Checkout v72. It has no lookup, and answers a capture, a cancel or a refund only by webhook. */
export function connectAdyen(account: Account): Psp {
  const { merchantAccount } = account;
  const accepted = (answer: unknown): { kind: "accepted" } => received.parse(answer) && { kind: "accepted" };

  async function authorize(call: Call<ChargeOutcome>, deadline: number): Promise<ChargeOutcome> {
    const outcome = await post(account, call, deadline);
    return outcome.kind === "rejected" ? { ...outcome, declineCode: "rejected_by_psp" } : outcome;
  }

  function charge(order: Authorization, deadline: number): Promise<ChargeOutcome> {
    const brand = typeof order.source === "string" ? order.savedType : String(order.source.type);
    const read = (answer: unknown): ChargeOutcome => outcomeOfPayment(answer, { ...order, brand });
    const body = paymentFor(order, account);
    return authorize({ name: "charge", path: "/payments", idempotencyKey: order.paymentId, body, read }, deadline);
  }

  function submitDetails(operation: Operation, body: DetailsRequest, deadline: number): Promise<ChargeOutcome> {
    const read = (answer: unknown): ChargeOutcome => outcomeOfDetails(answer, operation);
    return authorize(
      { name: "details", path: "/payments/details", idempotencyKey: operation.operationId, body, read },
      deadline,
    );
  }

  return {
    provider: "adyen",
    keyLifetimeMs: 7 * 24 * 3_600_000,

    objectionTo: (request) => objectionToSource(request) ?? objectionToMoney(request),
    mayBeCard: ({ source, savedType = "scheme" }) =>
      METHODS_WITH_HOLDS.includes(typeof source === "string" ? savedType : String(source.type)),

    charge,
    submitDetails,

    async saveMethod({ methodId, currency = "EUR", ...request }, deadline) {
      const check = {
        ...request,
        paymentId: methodId,
        amount: 0,
        currency,
        save: true,
        capture: true,
        offSession: false,
      };
      return asMethodOutcome(await charge(check, deadline));
    },

    finishSaving: async (operation, details, deadline) =>
      details
        ? asMethodOutcome(await submitDetails({ ...operation, amount: 0, currency: "EUR" }, details, deadline))
        : { kind: "not_found" },

    async forgetMethod({ token, customer: shopperReference }, deadline): Promise<MethodOutcome> {
      const path = `/storedPaymentMethods/${encodeURIComponent(token)}?${new URLSearchParams({ merchantAccount, shopperReference })}`;
      const forgotten = { kind: "forgotten", token } as const;
      const outcome = await post(
        account,
        { name: "save", method: "DELETE", path, idempotencyKey: randomUUID(), read: () => forgotten },
        deadline,
      );
      if (outcome.kind !== "rejected") return outcome;
      return NO_SUCH_TOKEN.includes(outcome.pspCode ?? "") ? forgotten : { ...outcome, declineCode: "rejected_by_psp" };
    },

    async capture(operation, deadline): Promise<ChargeOutcome> {
      const { paymentId, pspReference, operationId: idempotencyKey } = operation;
      const body = { merchantAccount, amount: toAdyenAmount(operation), reference: paymentId };
      const outcome = await post(
        account,
        { name: "capture", path: pathOf(pspReference, "captures"), idempotencyKey, body, read: accepted },
        deadline,
      );
      // Had an earlier call under this key been taken, its answer would have come again.
      return outcome.kind === "rejected" ? { ...outcome, kind: "capture_refused", pspReference } : outcome;
    },

    /** Adyen cancels only what is authorised. Asked by our reference, it also tells if there is no such payment. */
    async cancel(
      { paymentId, pspReference, awaitsCustomer, operationId: idempotencyKey },
      deadline,
    ): Promise<ChargeOutcome> {
      const [path, named] =
        pspReference && !awaitsCustomer
          ? [pathOf(pspReference, "cancels"), {}]
          : ["/cancels", { paymentReference: paymentId }];
      const body = { merchantAccount, reference: paymentId, ...named };
      const outcome: ChargeOutcome | Failure = await post(
        account,
        { name: "cancel", path, idempotencyKey, body, read: accepted },
        deadline,
      );
      return outcome.kind === "rejected"
        ? { kind: "cancel_refused", cause: `code ${outcome.pspCode}`, error: outcome.error }
        : outcome;
    },

    refund({ refundId, paymentReference, ...money }, deadline): Promise<RefundOutcome> {
      const body = { merchantAccount, amount: toAdyenAmount(money), reference: refundId };
      const read = (answer: unknown): RefundOutcome => {
        const { pspReference, amount } = receivedRefund.parse(answer);
        return { kind: "pending", pspReference, pspCode: null, ...fromAdyenAmount(amount) };
      };
      return post(
        account,
        { name: "refund", path: pathOf(paymentReference, "refunds"), idempotencyKey: refundId, body, read },
        deadline,
      );
    },

    /** The address comes from a part of the webhook that is not signed. */
    async openReport(locator, signal) {
      const folder = new URL(`/reports/download/MerchantAccount/${merchantAccount}/`, account.reportsUrl).href;
      const url = URL.canParse(locator) ? new URL(locator) : undefined;
      if (!url?.href.startsWith(folder)) throw new Error(`Its address does not lie under ${folder}.`);
      return download(url, { "x-api-key": account.reportsApiKey }, signal);
    },

    readWebhook: (body, headers) => readAdyenWebhook(body, account, headers.hmacsignature),
  };
}

function pathOf(pspReference: string | null, modification: string): string {
  return `/payments/${encodeURIComponent(pspReference ?? "")}/${modification}`;
}

function objectionToSource({ source, customer, capture }: Partial<PspRequest>): Objection | undefined {
  if (customer && customer.length < 3) return { field: "customer", reason: "must have 3 characters or more at Adyen" };
  if (source === undefined) return undefined;
  if (capture === false && typeof source === "object" && !METHODS_WITH_HOLDS.includes(String(source.type))) {
    return { field: "capture", reason: "can be false only for a card, Apple Pay or Google Pay" };
  }
  const isSound =
    typeof source === "string"
      ? /^\w{1,64}$/.test(source)
      : source.type && !RAW_CARD_FIELDS.some((field) => field in source);
  const reason =
    "must be the paymentMethod object of Adyen's component, with no raw card data, or a stored payment method's id";
  return isSound ? undefined : { field: "source", reason };
}

function paymentFor(order: Authorization, account: Account): object {
  const { source, customer, offSession, browserInfo, origin, channel, save, recurring, savedType = "scheme" } = order;
  const paymentMethod = typeof source === "string" ? { type: savedType, storedPaymentMethodId: source } : source;
  const isStored = Boolean(customer && !save && paymentMethod.storedPaymentMethodId);
  // An app's component names the version of its 3-D Secure library, if it has one.
  const authenticatesInPlace = (origin && !order.returnUrl) || paymentMethod.threeDS2SdkVersion;
  const authentication = {
    attemptAuthentication: order.authenticate && "always",
    threeDSRequestData: authenticatesInPlace ? { nativeThreeDS: "preferred" } : undefined,
  };

  return {
    merchantAccount: account.merchantAccount,
    reference: order.paymentId,
    merchantOrderReference: order.orderId,
    amount: toAdyenAmount(order),
    paymentMethod,
    // Said either way, so that the account's own capture delay decides nothing.
    ...(order.capture ? { captureDelayHours: 0 } : { additionalData: { manualCapture: "true" } }),
    returnUrl: order.returnUrl ?? account.returnUrl,
    shopperReference: customer,
    shopperInteraction: isStored || offSession ? "ContAuth" : "Ecommerce",
    recurringProcessingModel: recurring
      ? MODELS[recurring]
      : offSession
        ? MODELS.unscheduled
        : isStored || save
          ? "CardOnFile"
          : undefined,
    storePaymentMethod: save || undefined,
    shopperStatement: order.statementDescriptor,
    // Adyen has no field for it, and takes 80 characters as metadata.
    metadata: order.description && { description: order.description.slice(0, 80).toWellFormed() },
    shopperEmail: order.customerEmail,
    shopperIP: order.customerIp,
    channel: channel ?? (origin || browserInfo ? "Web" : undefined),
    browserInfo,
    origin,
    billingAddress: order.billingAddress,
    deliveryAddress: order.deliveryAddress,
    riskData: order.riskData?.clientData && { clientData: order.riskData.clientData },
    authenticationData: authenticatesInPlace || order.authenticate ? authentication : undefined,
  };
}
