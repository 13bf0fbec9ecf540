CREATE TABLE ledger_transfers (
  id             bigint GENERATED ALWAYS AS IDENTITY,
  posted_at      timestamptz NOT NULL DEFAULT now(),
  amount         positive_amount NOT NULL,
  payment_id     uuid,
  cause          text NOT NULL CONSTRAINT one_transfer_per_cause PRIMARY KEY,
  debit_account  text NOT NULL,
  credit_account text NOT NULL,
  currency       text NOT NULL,
  CONSTRAINT transfer_has_two_accounts CHECK (debit_account <> credit_account)
);

CREATE INDEX transfers_by_time ON ledger_transfers (posted_at, id);
CREATE INDEX transfers_by_payment ON ledger_transfers (payment_id) WHERE payment_id IS NOT NULL;

-- Every account's debits less its credits, over the transfers posted before as_of.
CREATE TABLE ledger_checkpoints (
  as_of    timestamptz NOT NULL,
  balance  bigint NOT NULL,
  account  text NOT NULL,
  currency text NOT NULL,
  PRIMARY KEY (as_of, account, currency)
);

CREATE TABLE books (
  is_only_row boolean PRIMARY KEY DEFAULT true CONSTRAINT books_are_one_row CHECK (is_only_row),
  time_zone   text NOT NULL DEFAULT 'UTC'
);

INSERT INTO books DEFAULT VALUES;

-- Charges, refunds and disputes whose money has moved, and that no settlement line has shown yet.
CREATE TABLE awaited_records (
  record_id   uuid PRIMARY KEY,
  since       timestamptz NOT NULL,
  is_change   boolean NOT NULL,  -- The money moved back, or again, so an earlier line is not the one awaited.
  psp_account text NOT NULL
);

CREATE INDEX awaited_by_age ON awaited_records (psp_account, since, record_id);

GRANT SELECT, INSERT ON ledger_transfers, ledger_checkpoints TO cuadre_app;
GRANT SELECT, UPDATE ON books TO cuadre_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON awaited_records TO cuadre_app;
