CREATE TABLE settlement_files (
  id             uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account    text NOT NULL,  -- No foreign key: a file in the wrong folder is rejected on record too.
  object_key     text NOT NULL,
  object_version text NOT NULL,
  status         text NOT NULL DEFAULT 'LOADING',
  format         text,
  row_count      int  NOT NULL DEFAULT 0,
  new_row_count  int,
  covers         tstzrange,
  last_line_id   bigint,         -- Every line of this file has this id or a lower one.
  rejection      text,
  received_at    timestamptz NOT NULL,
  CONSTRAINT one_file_per_object UNIQUE (object_version, object_key),
  CONSTRAINT file_status_is_known CHECK (status IN ('LOADING', 'LOADED', 'REJECTED')),
  CONSTRAINT rejection_has_a_reason CHECK ((status = 'REJECTED') = (rejection IS NOT NULL))
);

CREATE TABLE settlement_lines (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  likeness         uuid NOT NULL,  -- What every report that holds this line says of it, hashed.
  file_id          uuid NOT NULL,
  our_id           uuid,
  occurred_at      timestamptz NOT NULL,
  amount           bigint NOT NULL,  -- Gross, unsigned, in the customer's currency.
  fee              bigint NOT NULL,
  net              bigint NOT NULL,
  slack_ms         int     NOT NULL,  -- How much later it may have been, if the report gives no seconds.
  file_row         int     NOT NULL,
  is_reversal      boolean NOT NULL,
  psp_account      text NOT NULL,
  kind             text NOT NULL,
  psp_type         text NOT NULL,
  psp_reference    text,
  charge_reference text,
  refund_reference text,
  currency         text NOT NULL,
  net_currency     text NOT NULL,
  batch            text,
  CONSTRAINT line_kind_is_known
    CHECK (kind IN ('CHARGE', 'REFUND', 'CHARGEBACK', 'FEE', 'PAYOUT', 'ADJUSTMENT', 'UNRECOGNISED'))
);

CREATE INDEX lines_by_likeness ON settlement_lines (likeness);

-- A user's own export. Only the throwaway database of `cuadre reconcile` has rows here.
CREATE TABLE exported_records (
  id               uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account      text NOT NULL,
  kind             text NOT NULL,
  order_id         text,
  psp_reference    text,
  refund_reference text,
  amount           bigint NOT NULL,
  currency         text NOT NULL,
  status           text NOT NULL,
  occurred_at      timestamptz NOT NULL
);

CREATE INDEX exported_by_psp_reference ON exported_records (psp_reference);
CREATE INDEX exported_by_refund_reference ON exported_records (refund_reference) WHERE refund_reference IS NOT NULL;

-- In order of strength.
CREATE TYPE match_rule AS ENUM ('refund_reference', 'our_id', 'psp_reference', 'amount');

CREATE TABLE line_matches (
  line_id    bigint PRIMARY KEY,
  subject_id uuid NOT NULL,  -- Our record. Without one, a hash of the line's references, which its reversal shares.
  matched_by match_rule      -- Null when no record matches.
);

CREATE INDEX matches_by_subject ON line_matches (subject_id);

CREATE TABLE reconciliation_runs (
  id                uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  status            text NOT NULL DEFAULT 'QUEUED',
  as_of             timestamptz NOT NULL,
  daily_on          date CONSTRAINT one_daily_run_per_day UNIQUE,
  last_line_id      bigint NOT NULL DEFAULT 0,  -- This run and those before it have examined the lines up to here.
  new_lines         bigint NOT NULL DEFAULT 0,
  repairs           int    NOT NULL DEFAULT 0,
  unresolved_breaks int,
  created_at        timestamptz NOT NULL DEFAULT now(),
  completed_at      timestamptz,
  CONSTRAINT run_status_is_known CHECK (status IN ('QUEUED', 'RUNNING', 'COMPLETED'))
);

CREATE TABLE breaks (
  id               uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account      text NOT NULL,
  subject          text NOT NULL,  -- The record, line or day that differs.
  reason           text NOT NULL,
  status           text NOT NULL,
  kind             text,
  payment_id       uuid,
  refund_id        uuid,
  line_id          bigint,
  order_id         text,
  psp_reference    text,
  refund_reference text,
  internal_amount  bigint,
  psp_amount       bigint,
  currency         text,
  psp_currency     text,
  detail           text,
  psp_has_it       boolean NOT NULL DEFAULT false,  -- For an unresolved outcome: the PSP last called it pending.
  last_seen_by     uuid,           -- A reconciliation run.
  created_at       timestamptz NOT NULL DEFAULT now(),
  resolved_at      timestamptz,
  CONSTRAINT one_break_per_difference UNIQUE (subject, reason, psp_account),
  CONSTRAINT break_status_is_known CHECK (status IN ('SUSPECTED', 'OPEN', 'RESOLVED')),
  CONSTRAINT resolution_has_a_time CHECK ((status = 'RESOLVED') = (resolved_at IS NOT NULL))
);

CREATE INDEX breaks_by_age ON breaks (created_at, id);
CREATE INDEX unresolved_breaks_by_line ON breaks (line_id) WHERE status <> 'RESOLVED';

-- A difference as it is seen, before it is stored as a break.
CREATE TYPE finding AS (
  psp_account text, subject text, reason text, kind text, payment_id uuid, refund_id uuid, line_id bigint,
  order_id text, psp_reference text, refund_reference text, internal_amount bigint, psp_amount bigint,
  currency text, psp_currency text, detail text
);

CREATE TABLE audit_log (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  occurred_at timestamptz NOT NULL DEFAULT now(),
  actor       text NOT NULL,
  action      text NOT NULL,
  payment_id  uuid,
  evidence    json NOT NULL
);

GRANT SELECT ON exported_records TO cuadre_app;
GRANT SELECT, INSERT ON settlement_lines, audit_log TO cuadre_app;
GRANT UPDATE (our_id, psp_reference, charge_reference, refund_reference, amount, currency)
  ON settlement_lines TO cuadre_app;
GRANT SELECT, INSERT, UPDATE ON settlement_files, reconciliation_runs, breaks TO cuadre_app;
GRANT SELECT, INSERT, DELETE ON line_matches TO cuadre_app;
