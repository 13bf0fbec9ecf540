-- A user's own export. Only the throwaway database of `cuadre reconcile` has rows here.
CREATE TABLE exported_records (
  id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account   text NOT NULL,
  kind          text NOT NULL,
  order_id      text,
  psp_reference text,
  own_reference text,
  amount        bigint NOT NULL,
  currency      text NOT NULL,
  status        text NOT NULL,
  occurred_at   timestamptz NOT NULL
);

CREATE INDEX exported_by_psp_reference ON exported_records (psp_reference);
CREATE INDEX exported_by_own_reference ON exported_records (own_reference) WHERE own_reference IS NOT NULL;

-- In order of strength.
CREATE TYPE match_rule AS ENUM ('own_reference', 'our_id', 'psp_reference', 'amount');

CREATE TABLE line_matches (
  line_id    bigint PRIMARY KEY,
  subject_id uuid NOT NULL,    -- Our record. Without one, a hash of the line's references, which its reversal shares.
  matched_by match_rule,       -- Null when no record matches.
  is_foreign boolean NOT NULL, -- The money is an older system's.
  awaits     text[]            -- Without a record: the line's names for its payment, which may yet come.
);

CREATE INDEX matches_by_subject ON line_matches (subject_id);
CREATE INDEX strangers_by_payment ON line_matches USING gin (awaits) WITH (fastupdate = off) WHERE awaits IS NOT NULL;

-- In order.
CREATE TYPE run_phase AS ENUM ('new_lines', 'differing_lines', 'repairs', 'overdue', 'payments', 'orders', 'closing');

CREATE TABLE reconciliation_runs (
  id                uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  status            text NOT NULL DEFAULT 'QUEUED',
  phase             run_phase NOT NULL DEFAULT 'new_lines',
  cursor            text,  -- How far the phase has come.
  as_of             timestamptz NOT NULL,
  daily_on          date CONSTRAINT one_daily_run_per_day UNIQUE,
  last_event_id     bigint NOT NULL DEFAULT 0,  -- No later run needs to look at the events up to here.
  new_lines         bigint NOT NULL DEFAULT 0,
  repairs           int    NOT NULL DEFAULT 0,
  unresolved_breaks int,
  created_at        timestamptz NOT NULL DEFAULT now(),
  completed_at      timestamptz,
  CONSTRAINT run_status_is_known CHECK (status IN ('QUEUED', 'RUNNING', 'COMPLETED'))
);

CREATE INDEX unfinished_runs ON reconciliation_runs (created_at) WHERE status <> 'COMPLETED';
CREATE INDEX runs_by_last_event ON reconciliation_runs (last_event_id);

CREATE TABLE breaks (
  id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account     text NOT NULL,
  subject         text NOT NULL,  -- The record, line, order, batch or day that differs.
  reason          text NOT NULL,
  status          text NOT NULL,
  kind            text,
  merchant_id     text,
  payment_id      uuid,
  refund_id       uuid,
  subject_id      uuid,           -- As in line_matches, for a break that matching decides.
  line_id         bigint,
  order_id        text,
  psp_reference   text,
  own_reference   text,
  internal_amount bigint,
  psp_amount      bigint,
  currency        text,
  psp_currency    text,
  detail          text,
  psp_has_it      boolean NOT NULL DEFAULT false,  -- For an unresolved outcome: the PSP last called it pending.
  last_seen_by    uuid,           -- A reconciliation run.
  assignee        text,
  resolution      text,
  written_off     jsonb,          -- What was posted, by currency.
  created_at      timestamptz NOT NULL DEFAULT now(),
  resolved_at     timestamptz,
  CONSTRAINT one_break_per_difference UNIQUE (subject, reason, psp_account),
  CONSTRAINT break_status_is_known CHECK (status IN ('SUSPECTED', 'OPEN', 'RESOLVED')),
  CONSTRAINT resolution_is_known CHECK (resolution IN ('EVIDENCE', 'ACCEPTED', 'WRITTEN_OFF')),
  CONSTRAINT resolution_is_whole CHECK (num_nonnulls(resolution, resolved_at) = 2 * (status = 'RESOLVED')::int)
);

CREATE INDEX breaks_by_age ON breaks (created_at, id);
CREATE INDEX unresolved_breaks ON breaks (created_at, id) WHERE status <> 'RESOLVED';
CREATE INDEX unresolved_line_breaks ON breaks (subject_id) WHERE status <> 'RESOLVED' AND line_id IS NOT NULL;
CREATE INDEX breaks_by_subject_id ON breaks (subject_id) WHERE subject_id IS NOT NULL;
CREATE INDEX breaks_by_payment ON breaks (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX breaks_by_order ON breaks (order_id) WHERE order_id IS NOT NULL;

-- A difference as it is seen, before it is stored as a break.
CREATE TYPE finding AS (
  psp_account text, subject text, reason text, kind text, merchant_id text, payment_id uuid, refund_id uuid,
  subject_id uuid, line_id bigint, order_id text, psp_reference text, own_reference text,
  internal_amount bigint, psp_amount bigint, currency text, psp_currency text, detail text
);

CREATE TABLE audit_log (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  occurred_at timestamptz NOT NULL DEFAULT now(),
  actor       text NOT NULL,
  action      text NOT NULL,
  break_id    uuid,
  payment_id  uuid,
  evidence    json NOT NULL
);

CREATE INDEX audit_by_break ON audit_log (break_id, id) WHERE break_id IS NOT NULL;
CREATE INDEX audit_by_payment ON audit_log (payment_id) WHERE payment_id IS NOT NULL;

GRANT SELECT ON exported_records TO cuadre_app;
GRANT SELECT, INSERT ON audit_log TO cuadre_app;
GRANT SELECT, INSERT, UPDATE ON reconciliation_runs, breaks TO cuadre_app;
GRANT SELECT, INSERT, DELETE ON line_matches TO cuadre_app;
