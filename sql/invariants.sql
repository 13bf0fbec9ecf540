-- Each query must return no row. `cuadre check` runs them all on one snapshot.

-- invariant: an order has at most one live payment
SELECT merchant_id, order_id, part, count(*) AS payments
  FROM payments WHERE status NOT IN ('FAILED', 'CANCELLED')
 GROUP BY merchant_id, order_id, part HAVING count(*) > 1;

-- invariant: the refunded amount is the sum of the live refunds, and within the capture
SELECT p.id AS payment_id, p.captured_amount, p.refunded_amount, sum(r.amount) AS refunds
  FROM payments p LEFT JOIN refunds r ON r.payment_id = p.id AND r.status <> 'FAILED'
 GROUP BY p.id HAVING p.refunded_amount <> coalesce(sum(r.amount), 0) OR p.refunded_amount > p.captured_amount;

-- invariant: the ledger holds each capture
SELECT p.id AS payment_id, p.captured_amount, t.amount AS booked
  FROM payments p LEFT JOIN ledger_transfers t ON t.cause = 'charge:' || p.id AND t.currency = p.currency
 WHERE p.captured_amount <> coalesce(t.amount, 0);

-- invariant: the ledger holds each refund that succeeded, and no other
SELECT r.id AS refund_id, r.status, r.amount, paid.amount AS booked, returned.amount AS reversed
  FROM refunds r
  LEFT JOIN ledger_transfers paid ON paid.cause = 'refund:' || r.id
  LEFT JOIN ledger_transfers returned ON returned.cause = 'refund_returned:' || r.id
 WHERE coalesce(paid.amount, 0) - coalesce(returned.amount, 0) <> CASE WHEN r.status = 'SUCCEEDED' THEN r.amount ELSE 0 END;

-- invariant: a payment's events are numbered from 1 with no gap
SELECT p.id AS payment_id, p.last_sequence, count(o.id) AS events
  FROM payments p LEFT JOIN outbox o ON o.stream_id = p.id AND o.destination = 'events'
 GROUP BY p.id
HAVING count(o.id) <> p.last_sequence OR count(DISTINCT o.sequence) <> p.last_sequence OR max(o.sequence) > p.last_sequence;

-- invariant: each outcome has its event, and each event its outcome
SELECT p.id AS payment_id, p.status, array_agg(o.type) AS events
  FROM payments p LEFT JOIN outbox o ON o.stream_id = p.id AND o.type IN ('PaymentCaptured', 'PaymentFailed')
 GROUP BY p.id
HAVING count(*) FILTER (WHERE o.type = 'PaymentCaptured') <> (p.status = 'CAPTURED')::int
    OR count(*) FILTER (WHERE o.type = 'PaymentFailed') <> (p.status = 'FAILED')::int;

-- invariant: nothing undecided is forgotten
SELECT undecided.id, undecided.status
  FROM (SELECT id, status, due_at FROM payments WHERE status IN ('CREATED', 'PROCESSING', 'UNKNOWN')
        UNION ALL
        SELECT id, status, due_at FROM refunds WHERE status = 'PENDING') undecided
 WHERE due_at IS NULL AND NOT EXISTS (SELECT FROM breaks WHERE subject = undecided.id::text);

-- invariant: no payment token outlives its charge
SELECT id AS payment_id, status FROM payments WHERE source IS NOT NULL AND status IN ('CAPTURED', 'FAILED');
