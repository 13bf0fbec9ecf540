import type { PaymentStory } from "../../contract/console.ts";
import type { DeliveryAttempt } from "../../contract/endpoints.ts";
import { post } from "../api.ts";
import { BreakTable } from "../breaks/break-table.tsx";
import { count, money, words } from "../format.ts";
import { useAnswer, useList } from "../loading.ts";
import { useMay } from "../operator.ts";
import { Action, Missing } from "../parts/action.tsx";
import { Card, Facts, Figure, Heading } from "../parts/layout.tsx";
import { Alert, Loaded } from "../parts/states.tsx";
import { Time } from "../parts/values.tsx";
import { Decisions, ReviewCards } from "../risk/review.tsx";
import { Attempts } from "../webhooks/attempts.tsx";
import { obstacleToRefund, RefundButton, UnansweredRefund } from "./refund.tsx";
import { useRefundAttempt } from "./refund-attempt.ts";
import { Returns } from "./returns.tsx";
import { Standing } from "./standing.tsx";
import { PaymentTimeline } from "./timeline.tsx";

const LIVELY_MS = 60_000;

function isLively({ timeline }: PaymentStory): boolean {
  return timeline.some(({ at }) => Date.now() - Date.parse(at) < LIVELY_MS);
}

function paidWith({ paymentMethod: method }: PaymentStory["payment"]): string | undefined {
  const parts = method && [
    `${words(method.brand ?? "card")}${method.last4 ? ` ending in ${method.last4}` : ""}`,
    method.expYear && `expires ${method.expMonth}/${method.expYear}`,
    method.id && "saved",
  ];
  return parts?.filter(Boolean).join(", ");
}

export function PaymentPage({ id }: { id: string }) {
  const story = useAnswer<PaymentStory>(`/payments/${id}`, isLively);
  return <Loaded from={story}>{(value) => <Story story={value} />}</Loaded>;
}

function Story({ story }: { story: PaymentStory }) {
  const { payment, order, breaks, timeline, refundableAmount } = story;
  const { amount, capturedAmount, refundedAmount, pendingRefundAmount, currency, metadata } = payment;
  const refund = useRefundAttempt(payment);
  const attempts = useList<DeliveryAttempt>(`/payments/${payment.id}/deliveries?limit=20`);
  const hasNoEvent = !timeline.some(({ kind }) => kind === "event") && "It has no event to replay.";
  const obstacles = useMay("refundPayment")
    ? [obstacleToRefund(story), hasNoEvent]
    : [`${story.review ? "Reviews, refunds" : "Refunds"} and replays need the support role.`];

  async function replay(): Promise<string> {
    const { eventIds } = await post<{ eventIds: string[] }>(`/payments/${payment.id}/replay`);
    return `${count(eventIds.length, "event")} will be sent again.`;
  }

  return (
    <>
      <Heading
        title={payment.orderId}
        badge={<Standing of={payment} />}
        lead={`A payment of ${money(amount, currency)} to ${payment.merchantId}`}
      >
        <Action title="Replay events" route="replayPayment" obstacle={hasNoEvent} act={replay}>
          <p>Subscribers get the payment's capture and its latest event again, with the same ids. No money moves.</p>
        </Action>
        <RefundButton story={story} refund={refund} />
        <Decisions payment={payment} isAwaited={story.review !== null} />
      </Heading>
      <Alert tone="warn">
        {payment.status === "UNKNOWN" &&
          (capturedAmount
            ? "The PSP charged another amount than was asked. The order stays held until that is refunded."
            : "The money may have moved. Cuadre keeps asking the PSP, and holds the order so that it cannot be charged twice. Do not tell the customer that it failed.")}
      </Alert>
      <UnansweredRefund payment={payment} refund={refund} />
      <Missing because={obstacles} />
      {story.review && <ReviewCards of={story.review} />}
      <div class="figures">
        <Figure
          name="Captured"
          value={payment.status === "UNKNOWN" && !capturedAmount ? "Not known" : money(capturedAmount, currency)}
          note={capturedAmount > 0 && capturedAmount !== amount ? `of ${money(amount, currency)}` : undefined}
        />
        <Figure
          name="Refunded"
          value={money(refundedAmount - pendingRefundAmount, currency)}
          note={pendingRefundAmount ? `${money(pendingRefundAmount, currency)} more is pending` : undefined}
        />
        <Figure name="Charged back" value={money(payment.disputedAmount, currency)} />
        <Figure name="Refundable" value={money(refundableAmount, currency)} />
      </div>
      {breaks.length > 0 && (
        <Card title="Breaks">
          <BreakTable of={breaks} />
        </Card>
      )}
      <Returns story={story} />
      <div class="columns with-aside">
        <PaymentTimeline story={story} />
        <div class="stack">
          <Card title="Details">
            <Facts
              of={[
                ["Payment id", <code>{payment.id}</code>],
                ["Part", payment.part],
                ["Customer", payment.customerId],
                ["Paid with", paidWith(payment)],
                ["Hold expires", payment.holdExpiresAt && <Time of={payment.holdExpiresAt} />],
                ["PSP account", payment.pspAccount],
                ["PSP reference", payment.pspReference && <code>{payment.pspReference}</code>],
                ["Order held until", payment.orderHeldUntil && <Time of={payment.orderHeldUntil} />],
                ["Decline", payment.declineCode && words(payment.declineCode)],
                ["PSP's code", payment.pspDeclineCode],
                ["Order", order && `${words(order.status)}, ${money(order.amount, order.currency)}`],
                ["Created", <Time of={payment.createdAt} />],
              ]}
            />
          </Card>
          {Object.keys(metadata).length > 0 && (
            <Card title="Metadata">
              <Facts of={Object.entries(metadata)} />
            </Card>
          )}
        </div>
      </div>
      <Attempts title="Webhooks to the merchant" of={attempts} />
    </>
  );
}
