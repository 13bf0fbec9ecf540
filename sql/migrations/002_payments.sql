-- Domains, because their checks are kept compiled, while a table's are read anew by every statement.
CREATE DOMAIN positive_amount AS bigint CONSTRAINT amount_is_positive CHECK (VALUE > 0);
CREATE DOMAIN payment_operation AS text CONSTRAINT operation_is_known CHECK (VALUE IN ('CAPTURE', 'CANCEL'));
CREATE DOMAIN payment_status AS text CONSTRAINT payment_status_is_known CHECK (VALUE IN (
  'CREATED', 'PROCESSING', 'UNKNOWN', 'REQUIRES_ACTION', 'AUTHORIZED', 'CAPTURED', 'REVERSED', 'FAILED', 'CANCELLED'));

-- Rows written during a payment have no foreign key to its merchant or PSP account:
-- each insert would lock that one shared row.
CREATE TABLE payments (
  id                  uuid PRIMARY KEY,
  amount              positive_amount NOT NULL,
  amount_to_capture   bigint,  -- Of a hold, once that is decided.
  captured_amount     bigint NOT NULL DEFAULT 0,
  reversed_amount     bigint NOT NULL DEFAULT 0,  -- The largest capture that the PSP has taken back.
  refunded_amount     bigint NOT NULL DEFAULT 0,  -- Asked for through our API.
  psp_refunded_amount bigint NOT NULL DEFAULT 0,  -- Made at the PSP.
  disputed_amount     bigint NOT NULL DEFAULT 0,  -- Withheld by open and lost disputes.
  created_at          timestamptz NOT NULL DEFAULT now(),
  first_attempt_at    timestamptz NOT NULL DEFAULT now(),  -- Of the charge, or of the step that it is now at.
  captured_at         timestamptz,  -- Set while the PSP holds money, whatever the status.
  due_at              timestamptz,  -- The end of the lease, or when recovery looks next.
  news_at             timestamptz,  -- The PSP's time of the latest capture or reversal, if it gives one.
  operation_id        uuid,         -- The PSP's idempotency key for the pending operation.
  last_sequence       int     NOT NULL DEFAULT 0,
  is_hold             boolean NOT NULL DEFAULT false,
  is_unwanted         boolean NOT NULL DEFAULT false,  -- The merchant has asked to cancel it.
  is_disputed         boolean NOT NULL DEFAULT false,
  is_imported         boolean NOT NULL DEFAULT false,
  predates_us         boolean NOT NULL DEFAULT false,  -- Imported from before the account's start.
  merchant_id         text NOT NULL,
  psp_account         text NOT NULL,
  order_id            text NOT NULL,
  part                text NOT NULL,  -- Empty for a whole order.
  currency            text NOT NULL,
  status              payment_status NOT NULL,
  operation           payment_operation,
  psp_request         json,           -- Holds the payment token, so it is kept only while the charge may be sent again.
  next_action         json,           -- Kept for as long as the customer might follow it.
  psp_reference       text,
  charge_reference    text,           -- The PSP's name for one capture of this payment.
  reversed_charges    text[],
  decline_code        text,
  psp_decline_code    text,
  metadata            json NOT NULL,
  CONSTRAINT capture_stays_within_hold CHECK (amount_to_capture BETWEEN 1 AND amount),
  CONSTRAINT captured_payment_holds_money CHECK (status <> 'CAPTURED' OR captured_amount > 0),
  CONSTRAINT refunds_stay_within_capture CHECK (refunded_amount BETWEEN 0 AND greatest(captured_amount, reversed_amount))
);

-- The last column is null for a dead payment, and nulls never collide. So one index both guards and finds an order.
CREATE UNIQUE INDEX one_live_payment_per_order
  ON payments (merchant_id, order_id, part, nullif(status IN ('FAILED', 'CANCELLED'), true));
-- Only a query that names a time can use it. A plan made for an empty table would look for orders here, row by row.
CREATE INDEX payments_by_merchant ON payments (merchant_id, created_at, id) WHERE created_at IS NOT NULL;
CREATE INDEX payments_by_status ON payments (merchant_id, status, created_at, id)
  WHERE created_at IS NOT NULL AND status NOT IN ('CAPTURED', 'PROCESSING', 'UNKNOWN');
-- A hash takes half the room of these references.
CREATE INDEX payments_by_psp_reference ON payments USING hash (psp_reference);
CREATE INDEX payments_by_charge_reference ON payments USING hash (charge_reference);
CREATE INDEX payments_due ON payments (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX undecided_payments ON payments (first_attempt_at) WHERE status IN ('PROCESSING', 'UNKNOWN');

-- A payment as the API shows it, and an event around it. With a type, making their JSON needs no query.
CREATE TYPE shown_payment AS (
  id uuid, "orderId" text, part text, amount bigint, currency text, status text, "pendingOperation" text,
  "nextAction" json, "capturedAmount" bigint, "refundedAmount" bigint, "disputedAmount" bigint, "pspAccount" text,
  "pspReference" text, "declineCode" text, "pspDeclineCode" text, metadata json, "createdAt" text, "capturedAt" text
);
CREATE TYPE shown_event AS (
  "eventId" uuid, type text, version int, sequence int, "occurredAt" text, "merchantId" text, payment shown_payment
);

CREATE TABLE idempotency_keys (
  created_at   timestamptz NOT NULL DEFAULT now(),
  leased_until timestamptz,  -- Set while the request of an operation is calling the PSP.
  payment_id   uuid  NOT NULL,
  operation_id uuid,
  sequence     int,   -- Set instead of the body, if that is the payment as this event of it shows it.
  merchant_id  text  NOT NULL,
  key          text  NOT NULL,
  request_hash bytea NOT NULL,
  outcome      text,
  body         text,  -- Not jsonb, which would respell it: a replay is byte for byte.
  PRIMARY KEY (merchant_id, key),
  CONSTRAINT answer_is_whole CHECK ((outcome IS NULL) = (body IS NULL AND sequence IS NULL))
);

CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

CREATE TABLE refunds (
  id               uuid PRIMARY KEY,
  payment_id       uuid   NOT NULL REFERENCES payments,
  amount           bigint NOT NULL,
  created_at       timestamptz NOT NULL DEFAULT now(),
  first_attempt_at timestamptz,
  succeeded_at     timestamptz,
  due_at           timestamptz,  -- When recovery queues it again.
  news_at          timestamptz,  -- The PSP's time of the latest news, if it gives one.
  setbacks         int   NOT NULL DEFAULT 0,  -- Times that it failed and the PSP might still pay it.
  attempts         int   NOT NULL DEFAULT 0,  -- Turns of the worker that may have reached the PSP.
  is_imported      boolean NOT NULL DEFAULT false,
  predates_us      boolean NOT NULL DEFAULT false,
  merchant_id      text  NOT NULL,
  origin           text  NOT NULL,
  idempotency_key  text,
  request_hash     bytea,
  status           text  NOT NULL,
  reason           text,
  psp_reference    text,
  psp_failure_code text,
  CONSTRAINT refund_status_is_known CHECK (status IN ('PENDING', 'SUCCEEDED', 'FAILED')),
  CONSTRAINT refund_origin_is_known CHECK (origin = CASE WHEN idempotency_key IS NULL THEN 'PSP' ELSE 'API' END),
  CONSTRAINT refund_amount_is_positive CHECK (amount > 0),
  -- Outlives the stored answer, so that a key replayed after the purge refunds nothing.
  CONSTRAINT one_refund_per_key UNIQUE (merchant_id, idempotency_key)
);

CREATE INDEX refunds_by_payment ON refunds (payment_id);
CREATE INDEX refunds_by_merchant ON refunds (merchant_id, created_at, id) WHERE created_at IS NOT NULL;
CREATE INDEX refunds_by_status ON refunds (merchant_id, status, created_at, id)
  WHERE created_at IS NOT NULL AND status <> 'SUCCEEDED';
CREATE INDEX refunds_by_psp_reference ON refunds (psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX refunds_due ON refunds (due_at) WHERE due_at IS NOT NULL;

-- In the order in which a dispute passes through them.
CREATE TYPE dispute_status AS ENUM ('INQUIRY', 'CLOSED', 'OPEN', 'LOST', 'WON');

CREATE TABLE disputes (
  id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  payment_id    uuid   NOT NULL REFERENCES payments,
  amount        bigint NOT NULL CONSTRAINT dispute_amount_is_positive CHECK (amount > 0),
  created_at    timestamptz NOT NULL DEFAULT now(),
  as_of         timestamptz NOT NULL,  -- The PSP's time of the latest news.
  status        dispute_status NOT NULL,
  currency      text NOT NULL,
  psp_reference text,  -- Null while we know it only from a line that does not name it.
  reason        text,
  CONSTRAINT dispute_is_recorded_once UNIQUE (payment_id, psp_reference)
);

CREATE INDEX disputes_by_psp_reference ON disputes (psp_reference);

-- What the order service last said. Cuadre never changes an order.
CREATE TYPE order_status AS ENUM ('created', 'payment_pending', 'paid', 'fulfilled', 'cancelled', 'refunded');

CREATE TABLE orders (
  id           bigint GENERATED ALWAYS AS IDENTITY,
  amount       bigint NOT NULL,
  updated_at   timestamptz NOT NULL,
  status       order_status NOT NULL,
  needs_review boolean NOT NULL DEFAULT true,  -- It or one of its payments has changed, or they still differ.
  merchant_id  text NOT NULL,
  order_id     text NOT NULL,
  currency     text NOT NULL,
  PRIMARY KEY (merchant_id, order_id)
);

CREATE INDEX orders_to_review ON orders (id) WHERE needs_review;

CREATE TABLE webhook_inbox (
  psp_account text  NOT NULL,
  event_id    text  NOT NULL,
  notice      jsonb NOT NULL,
  result      text,
  payment_id  uuid,  -- Set once it has been tried, if it speaks of a payment of ours.
  received_at timestamptz NOT NULL DEFAULT now(),
  due_at      timestamptz,  -- Set until it is applied or given up.
  PRIMARY KEY (psp_account, event_id)
);

CREATE INDEX webhooks_due ON webhook_inbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX webhooks_by_payment ON webhook_inbox (payment_id) WHERE payment_id IS NOT NULL;

GRANT SELECT, INSERT, UPDATE ON payments, refunds, disputes, orders, webhook_inbox TO cuadre_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON idempotency_keys TO cuadre_app;
