const left = ({ capturedAmount, refundedAmount, disputedAmount }) => capturedAmount - refundedAmount - disputedAmount;

/** What is wrong with an order that only a person can put right. */
function differencesOf({ status }, payments) {
  const paid = payments.find((payment) => payment.status === "CAPTURED");
  if (status === "cancelled")
    return payments.filter((payment) => left(payment) > 0).map(() => "CANCELLED_ORDER_CHARGED");
  if (status === "fulfilled" && !paid) return ["ORDER_PAID_WITHOUT_PAYMENT"];
  if (status === "refunded" && paid && left(paid) === paid.capturedAmount) return ["STATUS_MISMATCH"];
  return [];
}

/** Once the system has settled. The payments have been held against the PSP's books already. */
export function judgeOrders(judge, merchantId, orders, { payments, refunds, breaks }) {
  const refunded = new Set([...refunds.values()].map(({ paymentId }) => paymentId));
  const byOrder = (items) => {
    const groups = new Map();
    for (const item of items) groups.set(item.orderId, [...(groups.get(item.orderId) ?? []), item]);
    return groups;
  };
  const paymentsByOrder = byOrder(payments.values());
  const orderBreaks = breaks.filter(({ kind }) => kind === "ORDER");
  const breaksByOrder = byOrder(orderBreaks);
  judge.require(
    orderBreaks.every((found) => found.merchantId === merchantId),
    "a merchant that reports no orders has an order break",
  );

  for (const order of orders) {
    const { id, status, effects } = order;
    const own = paymentsByOrder.get(id) ?? [];
    const [shipments] = effects;
    // A refund that overtakes the retry of a side effect leaves it undone.
    const mayLack = own.some((payment) => refunded.has(payment.id));
    judge.require(
      shipments <= 1 && effects.every((times) => times === shipments || (mayLack && !times)),
      `shipped, mailed and rewarded ${effects} times`,
      id,
    );
    judge.require(!shipments || own.some((payment) => judge.wasCharged(payment)), "shipped, but never charged", id);

    const isPaid = own.some((payment) => payment.status === "CAPTURED" && left(payment) > 0);
    judge.require(!isPaid || !["created", "payment_pending", "paid"].includes(status), `paid, but still ${status}`, id);

    const [found, expected] = [(breaksByOrder.get(id) ?? []).map(({ reason }) => reason), differencesOf(order, own)];
    judge.require(
      String(found) === String(expected),
      `the order is ${status}, with the breaks [${found}], not [${expected}]`,
      id,
    );
  }
}
