-- In order of preference, each a name or {name, currencies}. The first is also psp_account, which is all that format 1 knows.
ALTER TABLE merchants ADD accounts jsonb;
ALTER TABLE psp_accounts ADD is_paused boolean NOT NULL DEFAULT false;

CREATE TABLE psp_customers (
  merchant_id text,
  customer_id text,  -- The merchant's own.
  psp_account text,
  reference   text NOT NULL,
  PRIMARY KEY (merchant_id, customer_id, psp_account),
  UNIQUE (psp_account, reference)
);

CREATE TABLE payment_methods (
  id               uuid PRIMARY KEY,
  merchant_id      text NOT NULL,
  customer_id      text NOT NULL,
  psp_account      text NOT NULL,
  psp_customer     text NOT NULL,
  status           text NOT NULL
                   CONSTRAINT method_status_is_known CHECK (status IN ('PROCESSING', 'REQUIRES_ACTION', 'ACTIVE', 'FAILED', 'REMOVED')),
  created_at       timestamptz NOT NULL DEFAULT now(),
  due_at           timestamptz,  -- When recovery next asks the PSP to save or to forget it.
  paid_with        jsonb NOT NULL DEFAULT '{}',
  token            text,         -- The PSP's. It is never shown.
  psp_reference    text,         -- Of the check that saves it with no charge.
  psp_request      json,
  next_action      json,
  decline_code     text,
  psp_decline_code text,
  request_key      text,
  request_hash     bytea,
  UNIQUE (merchant_id, request_key)
);

CREATE INDEX methods_by_customer ON payment_methods (merchant_id, customer_id, created_at);
CREATE INDEX methods_by_token ON payment_methods (psp_account, token) WHERE token IS NOT NULL;
CREATE INDEX methods_by_reference ON payment_methods (psp_account, psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX methods_due ON payment_methods (due_at) WHERE due_at IS NOT NULL;

ALTER TABLE payments
  ADD customer_id     text,
  ADD saves_for       text,  -- The PSP's customer, if the method is to be saved.
  ADD method_id       uuid,
  ADD method_brand    text,
  ADD method_last4    text,
  ADD method_expiry   int,   -- As YYYYMM.
  ADD hold_expires_at timestamptz,
  ADD pending_until   timestamptz;  -- Its method may take until then.

ALTER TABLE disputes
  ADD respond_by     timestamptz,
  ADD is_answered    boolean,
  ADD response_as_of timestamptz,  -- When the PSP last spoke of those two.
  ADD explanation    text,
  ADD psp_url        text;

-- No secret is stored: each is derived from a key outside the database, the endpoint's id and a version.
CREATE TABLE webhook_endpoints (
  id               uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  merchant_id      text NOT NULL REFERENCES merchants,
  url              text NOT NULL,
  types            text[],
  status           text NOT NULL DEFAULT 'ACTIVE' CONSTRAINT endpoint_status_is_known CHECK (status IN ('ACTIVE', 'PAUSED', 'REMOVED')),
  created_at       timestamptz NOT NULL DEFAULT now(),
  read_up_to       bigint NOT NULL,  -- A position in the merchant's feed.
  failing_since    timestamptz,
  resumed_at       timestamptz,
  secret_version   int NOT NULL DEFAULT 1,
  oldest_version   int NOT NULL DEFAULT 1,  -- From this one on they all sign, until:
  old_secret_until timestamptz,
  request_key      text,
  rotation_key     text,
  UNIQUE (merchant_id, request_key)
);

CREATE TABLE deliveries (
  outbox_id    bigint,
  endpoint_id  uuid,
  event_id     uuid NOT NULL,
  created_at   timestamptz NOT NULL DEFAULT now(),
  begun_at     timestamptz NOT NULL DEFAULT now(),  -- Its three days count from here.
  due_at       timestamptz DEFAULT now(),           -- Null once it is delivered or given up.
  given_up_at  timestamptz,
  attempts     int NOT NULL DEFAULT 0,
  is_in_flight boolean NOT NULL DEFAULT false,
  PRIMARY KEY (outbox_id, endpoint_id)
);

CREATE INDEX deliveries_due ON deliveries (endpoint_id, is_in_flight, due_at, outbox_id) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_given_up ON deliveries (endpoint_id, created_at) WHERE given_up_at IS NOT NULL;
CREATE INDEX deliveries_by_event ON deliveries (event_id);

CREATE TABLE delivery_attempts (
  outbox_id    bigint,
  endpoint_id  uuid,
  number       int,
  id           bigint GENERATED ALWAYS AS IDENTITY,
  attempted_at timestamptz NOT NULL,
  duration_ms  int NOT NULL,
  http_status  int,
  failure      text,  -- Null if it was delivered.
  PRIMARY KEY (outbox_id, endpoint_id, number)
);

CREATE INDEX attempts_by_endpoint ON delivery_attempts (endpoint_id, id);

GRANT UPDATE (accounts) ON merchants TO cuadre_app;
GRANT SELECT, INSERT ON psp_customers TO cuadre_payments, cuadre_app;
GRANT SELECT, INSERT, UPDATE ON payment_methods, webhook_endpoints TO cuadre_payments, cuadre_app;
GRANT SELECT, UPDATE (begun_at, due_at, given_up_at) ON deliveries TO cuadre_payments, cuadre_app;
GRANT SELECT ON delivery_attempts TO cuadre_payments, cuadre_app;
GRANT SELECT (last_feed_position) ON relay_lease TO cuadre_payments;
GRANT SELECT, UPDATE (read_up_to, failing_since) ON webhook_endpoints TO cuadre_relay;
GRANT SELECT, INSERT, UPDATE, DELETE ON deliveries, delivery_attempts TO cuadre_relay;
