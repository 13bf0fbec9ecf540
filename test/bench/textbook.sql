-- The usual design, with only the indexes that it needs: no ledger, and no guard on the order.
CREATE SCHEMA textbook;

CREATE TABLE textbook.keys (
  merchant_id  text,
  key          text,
  request_hash bytea NOT NULL,
  status       text NOT NULL,
  response     text,
  created_at   timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (merchant_id, key)
);
CREATE INDEX ON textbook.keys (created_at);

CREATE TABLE textbook.payments (
  id            uuid PRIMARY KEY,
  merchant_id   text NOT NULL,
  order_id      text NOT NULL,
  amount        bigint NOT NULL,
  currency      text NOT NULL,
  status        text NOT NULL,
  psp_reference text,
  created_at    timestamptz NOT NULL DEFAULT now(),
  updated_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON textbook.payments (merchant_id, order_id);
CREATE INDEX ON textbook.payments (psp_reference);

CREATE TABLE textbook.outbox (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  payment_id uuid NOT NULL,
  type       text NOT NULL,
  body       json NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  sent_at    timestamptz
);
CREATE INDEX ON textbook.outbox (id) WHERE sent_at IS NULL;

GRANT USAGE ON SCHEMA textbook TO cuadre_payments;
GRANT ALL ON ALL TABLES IN SCHEMA textbook TO cuadre_payments;
