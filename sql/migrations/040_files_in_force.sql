-- A file is taking effect, or losing it. Format 1's loader stops at these stages, so it never works beside them.
ALTER TYPE file_stage ADD VALUE 'ENTERING' AFTER 'SIFTING';
ALTER TYPE file_stage ADD VALUE 'LEAVING' BEFORE 'REPLACING';

-- An address that an operator was given. The object that is put there bears its id.
CREATE TABLE uploads (
  id       uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  operator text NOT NULL,
  replaces uuid REFERENCES settlement_files
);

ALTER TABLE settlement_files
  ADD sha256        text,
  ADD upload_id     uuid,
  ADD keeps_repeats boolean NOT NULL DEFAULT false,  -- Format 1 dropped the rows that another file had too.
  ADD row_sample    bigint[],                        -- Of a plain file: the lowest hashes of its rows.
  ADD failed_steps  int NOT NULL DEFAULT 0,          -- In a row.
  DROP CONSTRAINT file_status_is_known,
  ADD CONSTRAINT file_status_is_known CHECK (status IN ('LOADING', 'LOADED', 'REJECTED', 'WITHDRAWN')) NOT VALID;

-- A table of its own, so that a request never waits for the loader's lock on the file.
CREATE TABLE withdrawals (
  file_id      uuid PRIMARY KEY REFERENCES settlement_files,
  successor_id uuid,  -- The file that replaces it.
  requested_at timestamptz NOT NULL DEFAULT now(),
  operator     text NOT NULL,
  reason       text NOT NULL
);

ALTER TABLE settlement_lines
  ADD payout_date        date,  -- Of the automatic payout that it is part of.
  ADD payout_reference   text,  -- On a payout's own row.
  ADD is_amount_inferred boolean NOT NULL DEFAULT false;  -- The row gave only what a converted dispute cost.

-- Rows, as they were read, that count through another copy or were restated. They return if that copy's file leaves.
CREATE TABLE spare_rows (LIKE settlement_lines INCLUDING DEFAULTS, PRIMARY KEY (id));

CREATE INDEX spare_rows_by_likeness ON spare_rows (likeness);

-- While a file enters or leaves: the rows for which it has yet to be decided which copy counts.
CREATE TABLE undecided_rows (psp_account text, likeness uuid, PRIMARY KEY (psp_account, likeness));

-- The sums of a file's rows, a chunk at a time, until the file is admitted or rejected.
CREATE TABLE row_tallies (
  file_id         uuid NOT NULL,
  last_line_id    bigint NOT NULL,
  quarter_hour    timestamptz NOT NULL,  -- Not a day, since the books' zone may change meanwhile.
  batch           text,
  kind            text NOT NULL,
  currency        text NOT NULL,
  net_currency    text NOT NULL,
  lines           bigint NOT NULL,
  signed_amount   numeric NOT NULL,
  gross           numeric NOT NULL,
  fee             numeric NOT NULL,
  net             numeric NOT NULL,
  unsigned_amount numeric NOT NULL,
  unsigned_net    numeric NOT NULL,
  fingerprint     numeric NOT NULL,
  closes_batch    boolean NOT NULL,
  is_paid_out     boolean NOT NULL,
  payout_date     date,
  last_charge_at  timestamptz
);
CREATE INDEX tallies_of_file ON row_tallies (file_id, last_line_id);

ALTER TABLE batch_versions ADD payout_date date, ADD last_charge_at timestamptz;

-- What a line booked is undone when it leaves. A dispute then goes back to what the PSP last reported, if anything.
ALTER TABLE refunds ADD booked_by_line bigint;
ALTER TABLE disputes
  ADD booked_by_line  bigint,
  ADD reported_status dispute_status,
  ADD reported_at     timestamptz,
  ADD is_guess        boolean,  -- The line did not name it, and no webhook has told of a chargeback.
  ADD past_moves      int;      -- Moves of its money that its status no longer shows.

-- A webhook or a call showed it, so it stands whether or not a file shows it too.
ALTER TABLE breaks ADD is_reported boolean NOT NULL DEFAULT false;

CREATE TABLE checks (
  id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  created_at   timestamptz NOT NULL DEFAULT now(),
  completed_at timestamptz,
  results      jsonb NOT NULL DEFAULT '[]'
);

GRANT SELECT, INSERT ON uploads TO cuadre_app;
GRANT SELECT, INSERT, DELETE ON withdrawals, spare_rows, undecided_rows, row_tallies TO cuadre_app;
GRANT SELECT, INSERT, UPDATE ON checks TO cuadre_app;
GRANT DELETE ON batch_versions, batch_parts TO cuadre_app;
GRANT UPDATE (is_amount_inferred) ON settlement_lines TO cuadre_app;
GRANT DELETE ON disputes TO cuadre_app, cuadre_payments;
GRANT INSERT (is_reported), UPDATE (is_reported, merchant_id, order_id) ON breaks TO cuadre_payments;
GRANT SELECT (subject_id) ON line_matches TO cuadre_payments;
GRANT SELECT (id, own_reference) ON settlement_lines TO cuadre_payments;
