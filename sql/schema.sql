-- The tables as the migrations leave them, for reading. Written by `npm run generate`, and never run.

CREATE TYPE dispute_status AS ENUM ('INQUIRY', 'CLOSED', 'OPEN', 'LOST', 'WON');
CREATE TYPE file_stage AS ENUM ('READING', 'SUMMING', 'DISCARDING', 'SIFTING', 'ENTERING', 'LEAVING', 'REPLACING', 'UNMATCHING', 'MATCHING');
CREATE TYPE match_rule AS ENUM ('own_reference', 'our_id', 'psp_reference', 'amount');
CREATE TYPE order_status AS ENUM ('created', 'payment_pending', 'paid', 'fulfilled', 'cancelled', 'refunded');
CREATE TYPE run_phase AS ENUM ('new_lines', 'differing_lines', 'repairs', 'overdue', 'payments', 'orders', 'closing');
CREATE DOMAIN destination AS text CHECK (VALUE = ANY (ARRAY['events'::text, 'refunds'::text]));
CREATE DOMAIN payment_operation AS text CHECK (VALUE = ANY (ARRAY['CAPTURE'::text, 'CANCEL'::text]));
CREATE DOMAIN payment_status AS text CHECK (VALUE = ANY (ARRAY['CREATED'::text, 'PROCESSING'::text, 'UNKNOWN'::text, 'REQUIRES_ACTION'::text, 'IN_REVIEW'::text, 'AUTHORIZED'::text, 'CAPTURED'::text, 'REVERSED'::text, 'FAILED'::text, 'CANCELLED'::text])) NOT VALID;
CREATE DOMAIN positive_amount AS bigint CHECK (VALUE > 0);

CREATE TABLE activity (
  starts_at timestamp with time zone NOT NULL,
  events bigint NOT NULL,
  amount numeric NOT NULL,
  currency text NOT NULL,
  outcome text NOT NULL,
  CONSTRAINT activity_pkey PRIMARY KEY (starts_at, currency, outcome)
);

CREATE TABLE activity_cursor (
  is_only_row boolean NOT NULL DEFAULT true,
  feed_position bigint NOT NULL DEFAULT 0,
  CONSTRAINT activity_cursor_pkey PRIMARY KEY (is_only_row),
  CONSTRAINT cursor_is_one_row CHECK (is_only_row)
);

CREATE TABLE announced_payouts (
  id uuid NOT NULL,
  psp_account text NOT NULL,
  revision integer NOT NULL,
  type text NOT NULL,
  payout jsonb NOT NULL,
  changed_at timestamp with time zone NOT NULL DEFAULT now(),
  CONSTRAINT announced_payouts_pkey PRIMARY KEY (id)
);

CREATE TABLE api_keys (
  key_hash bytea NOT NULL,
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  ends_in text,
  expires_at timestamp with time zone,
  merchant_id text,
  operator text,
  role text,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  CONSTRAINT api_keys_id_key UNIQUE (id),
  CONSTRAINT api_keys_merchant_id_fkey FOREIGN KEY (merchant_id) REFERENCES merchants(id),
  CONSTRAINT api_keys_operator_key UNIQUE (operator),
  CONSTRAINT api_keys_pkey PRIMARY KEY (key_hash),
  CONSTRAINT key_has_one_owner CHECK (num_nonnulls(merchant_id, operator) = 1),
  CONSTRAINT operator_has_a_role CHECK ((operator IS NULL) = (role IS NULL)),
  CONSTRAINT role_is_known CHECK (role = ANY (ARRAY['viewer'::text, 'support'::text, 'finance'::text, 'admin'::text]))
);

CREATE TABLE archive (
  is_only_row boolean NOT NULL DEFAULT true,
  starts_at timestamp with time zone NOT NULL DEFAULT clock_timestamp() + '30 days'::interval,
  steps jsonb NOT NULL DEFAULT '{}'::jsonb,
  CONSTRAINT archive_is_one_row CHECK (is_only_row),
  CONSTRAINT archive_pkey PRIMARY KEY (is_only_row)
);

CREATE TABLE archived_feeds (
  merchant_id text NOT NULL,
  feed_position bigint NOT NULL,
  occurred_at timestamp with time zone NOT NULL,
  CONSTRAINT archived_feeds_pkey PRIMARY KEY (merchant_id)
);

CREATE TABLE archived_sums (
  file_id uuid NOT NULL,
  span tstzrange NOT NULL,
  total line_sum NOT NULL,
  CONSTRAINT archived_sums_file_id_fkey FOREIGN KEY (file_id) REFERENCES settlement_files(id)
);
CREATE INDEX archived_sums_by_file ON archived_sums USING btree (file_id);

CREATE TABLE audit_log (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  occurred_at timestamp with time zone NOT NULL DEFAULT now(),
  actor text NOT NULL,
  action text NOT NULL,
  break_id uuid,
  payment_id uuid,
  evidence json NOT NULL,
  CONSTRAINT audit_log_pkey PRIMARY KEY (id)
);
CREATE INDEX audit_by_break ON audit_log USING btree (break_id, id) WHERE break_id IS NOT NULL;
CREATE INDEX audit_by_payment ON audit_log USING btree (payment_id) WHERE payment_id IS NOT NULL;

CREATE TABLE awaited_records (
  record_id uuid NOT NULL,
  since timestamp with time zone NOT NULL,
  is_change boolean NOT NULL,
  psp_account text NOT NULL,
  CONSTRAINT awaited_records_pkey PRIMARY KEY (record_id)
);
CREATE INDEX awaited_by_age ON awaited_records USING btree (psp_account, since, record_id);
CREATE INDEX awaited_changes ON awaited_records USING btree (record_id) WHERE is_change;

CREATE TABLE bank_accounts (
  name text NOT NULL,
  number text NOT NULL,
  layout jsonb,
  CONSTRAINT bank_accounts_pkey PRIMARY KEY (name)
);

CREATE TABLE bank_entries (
  file_id uuid NOT NULL,
  place integer NOT NULL,
  part integer NOT NULL,
  statement integer NOT NULL,
  booked_on date NOT NULL,
  entry_amount bigint NOT NULL,
  amount bigint NOT NULL,
  names_payout boolean NOT NULL,
  payers text[],
  clues bigint[],
  narrative text,
  CONSTRAINT bank_entries_pkey PRIMARY KEY (file_id, place, part)
);
CREATE INDEX deposits_of_psps ON bank_entries USING btree (booked_on) WHERE payers IS NOT NULL;
CREATE INDEX entries_by_clue ON bank_entries USING gin (clues) WHERE clues IS NOT NULL;
CREATE INDEX entries_by_day ON bank_entries USING btree (booked_on, entry_amount);

CREATE TABLE bank_links (
  psp_account text NOT NULL,
  bank_account text NOT NULL,
  followed_from date NOT NULL,
  CONSTRAINT bank_links_bank_account_fkey FOREIGN KEY (bank_account) REFERENCES bank_accounts(name),
  CONSTRAINT bank_links_pkey PRIMARY KEY (psp_account, bank_account),
  CONSTRAINT bank_links_psp_account_fkey FOREIGN KEY (psp_account) REFERENCES psp_accounts(name)
);

CREATE TABLE bank_matches (
  entry_id uuid NOT NULL,
  payout_id uuid,
  matched_by text,
  psp_account text NOT NULL,
  bank_account text NOT NULL,
  file_id uuid NOT NULL,
  booked_on date NOT NULL,
  amount bigint NOT NULL,
  currency text NOT NULL,
  narrative text,
  place integer NOT NULL,
  CONSTRAINT bank_matches_pkey PRIMARY KEY (entry_id)
);
CREATE INDEX matches_by_payout ON bank_matches USING btree (payout_id);

CREATE TABLE batch_days (
  batch_id uuid NOT NULL,
  moved_on date NOT NULL,
  charges bigint NOT NULL,
  fees bigint NOT NULL,
  net bigint NOT NULL,
  CONSTRAINT batch_days_pkey PRIMARY KEY (batch_id, moved_on)
);

CREATE TABLE batch_parts (
  batch_id uuid NOT NULL,
  part text NOT NULL,
  amount bigint NOT NULL,
  CONSTRAINT batch_parts_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES batches(id),
  CONSTRAINT batch_parts_pkey PRIMARY KEY (batch_id, part)
);

CREATE TABLE batch_versions (
  file_id uuid NOT NULL,
  psp_account text NOT NULL,
  batch text NOT NULL,
  currency text NOT NULL,
  row_count integer NOT NULL,
  fingerprint numeric NOT NULL,
  closes boolean NOT NULL,
  is_paid_out boolean NOT NULL,
  adds_up boolean NOT NULL,
  effect text NOT NULL DEFAULT 'ADDS'::text,
  payout_date date,
  last_charge_at timestamp with time zone,
  CONSTRAINT batch_versions_file_id_fkey FOREIGN KEY (file_id) REFERENCES settlement_files(id),
  CONSTRAINT batch_versions_pkey PRIMARY KEY (file_id, batch, currency),
  CONSTRAINT effect_is_known CHECK (effect = ANY (ARRAY['ADDS'::text, 'REPLACES'::text, 'REPEATS'::text]))
);
CREATE INDEX versions_by_batch ON batch_versions USING btree (psp_account, batch);
CREATE INDEX versions_by_number ON batch_versions USING btree (psp_account, split_part(batch, ' ('::text, 1));
CREATE INDEX versions_by_payout_date ON batch_versions USING btree (psp_account, payout_date) WHERE payout_date IS NOT NULL;

CREATE TABLE batches (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  psp_account text NOT NULL,
  name text,
  currency text NOT NULL,
  lines bigint NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  changed_at timestamp with time zone NOT NULL DEFAULT now(),
  needs_review boolean NOT NULL DEFAULT true,
  priced_as_of timestamp with time zone,
  worst_fees jsonb,
  CONSTRAINT batches_pkey PRIMARY KEY (id),
  CONSTRAINT one_batch_per_currency UNIQUE NULLS NOT DISTINCT (psp_account, name, currency)
);
CREATE INDEX batches_by_age ON batches USING btree (created_at, id);
CREATE INDEX batches_to_review ON batches USING btree (id) WHERE needs_review;

CREATE TABLE books (
  is_only_row boolean NOT NULL DEFAULT true,
  time_zone text NOT NULL DEFAULT 'UTC'::text,
  write_off_thresholds jsonb NOT NULL DEFAULT '{}'::jsonb,
  account_codes jsonb NOT NULL DEFAULT '{}'::jsonb,
  CONSTRAINT books_are_one_row CHECK (is_only_row),
  CONSTRAINT books_pkey PRIMARY KEY (is_only_row)
);

CREATE TABLE break_actions (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  completed_at timestamp with time zone,
  operator text NOT NULL,
  request_key text,
  request jsonb NOT NULL,
  preview jsonb NOT NULL,
  approved_by text,
  cancelled_by text,
  CONSTRAINT break_actions_pkey PRIMARY KEY (id),
  CONSTRAINT one_action_per_key UNIQUE (operator, request_key)
);
CREATE INDEX actions_by_age ON break_actions USING btree (created_at, id);
CREATE INDEX unfinished_actions ON break_actions USING btree (created_at) WHERE completed_at IS NULL;

CREATE TABLE breaks (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  psp_account text NOT NULL,
  subject text NOT NULL,
  reason text NOT NULL,
  status text NOT NULL,
  kind text,
  merchant_id text,
  payment_id uuid,
  refund_id uuid,
  subject_id uuid,
  line_id bigint,
  order_id text,
  psp_reference text,
  own_reference text,
  internal_amount bigint,
  psp_amount bigint,
  currency text,
  psp_currency text,
  detail text,
  psp_has_it boolean NOT NULL DEFAULT false,
  last_seen_by uuid,
  assignee text,
  resolution text,
  written_off jsonb,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  resolved_at timestamp with time zone,
  is_reported boolean NOT NULL DEFAULT false,
  in_file uuid,
  in_batch text,
  dates_from timestamp with time zone,
  CONSTRAINT break_status_is_known CHECK (status = ANY (ARRAY['SUSPECTED'::text, 'OPEN'::text, 'RESOLVED'::text])),
  CONSTRAINT breaks_pkey PRIMARY KEY (id),
  CONSTRAINT one_break_per_difference UNIQUE (subject, reason, psp_account),
  CONSTRAINT resolution_is_known CHECK (resolution = ANY (ARRAY['EVIDENCE'::text, 'ACCEPTED'::text, 'WRITTEN_OFF'::text])),
  CONSTRAINT resolution_is_whole CHECK (num_nonnulls(resolution, resolved_at) = (2 * (status = 'RESOLVED'::text)::integer))
);
CREATE INDEX bank_breaks ON breaks USING btree (reason) WHERE kind = 'PAYOUT'::text OR reason = 'STATEMENT_MISSING'::text;
CREATE INDEX breaks_by_age ON breaks USING btree (created_at, id);
CREATE INDEX breaks_by_batch ON breaks USING btree (split_part(in_batch, ' ('::text, 1)) WHERE in_batch IS NOT NULL;
CREATE INDEX breaks_by_file ON breaks USING btree (in_file, created_at, id) WHERE in_file IS NOT NULL;
CREATE INDEX breaks_by_order ON breaks USING btree (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX breaks_by_own_reference ON breaks USING btree (own_reference) WHERE own_reference IS NOT NULL;
CREATE INDEX breaks_by_payment ON breaks USING btree (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX breaks_by_psp_reference ON breaks USING btree (psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX breaks_by_subject_id ON breaks USING btree (subject_id) WHERE subject_id IS NOT NULL;
CREATE INDEX unresolved_breaks ON breaks USING btree (created_at, id) WHERE status <> 'RESOLVED'::text;
CREATE INDEX unresolved_by_reason ON breaks USING btree (status, reason) WHERE status <> 'RESOLVED'::text;
CREATE INDEX unresolved_line_breaks ON breaks USING btree (subject_id) WHERE status <> 'RESOLVED'::text AND line_id IS NOT NULL;
CREATE INDEX write_offs_by_reference ON breaks USING btree (psp_reference) WHERE resolution = 'WRITTEN_OFF'::text;
CREATE TRIGGER keep_for_back_office BEFORE UPDATE ON breaks FOR EACH ROW WHEN (NOT pg_has_role('cuadre_app'::name, 'MEMBER'::text)) EXECUTE FUNCTION keep_break_for_back_office();

CREATE TABLE checks (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  completed_at timestamp with time zone,
  results jsonb NOT NULL DEFAULT '[]'::jsonb,
  CONSTRAINT checks_pkey PRIMARY KEY (id)
);

CREATE TABLE chosen_breaks (
  action_id uuid NOT NULL,
  break_id uuid NOT NULL,
  amounts jsonb,
  answer text,
  CONSTRAINT chosen_breaks_pkey PRIMARY KEY (action_id, break_id)
);
CREATE INDEX waiting_breaks ON chosen_breaks USING btree (action_id, break_id) WHERE answer IS NULL;

CREATE TABLE close_rows (
  close_id uuid NOT NULL,
  file text NOT NULL,
  cells json NOT NULL,
  place bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  CONSTRAINT close_rows_pkey PRIMARY KEY (close_id, file, place)
);

CREATE TABLE closes (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  month date NOT NULL,
  status text NOT NULL DEFAULT 'QUEUED'::text,
  operator text NOT NULL,
  carry_over text,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  refusal text,
  last_transfer_id bigint,
  facts jsonb,
  pack_hash text,
  reopening jsonb,
  CONSTRAINT close_status_is_known CHECK (status = ANY (ARRAY['QUEUED'::text, 'REFUSED'::text, 'WRITING'::text, 'CLOSED'::text, 'REOPENED'::text])),
  CONSTRAINT closes_pkey PRIMARY KEY (id)
);
CREATE UNIQUE INDEX one_close_per_month ON closes USING btree (month) WHERE status = ANY (ARRAY['QUEUED'::text, 'WRITING'::text, 'CLOSED'::text]);

CREATE TABLE deliveries (
  outbox_id bigint NOT NULL,
  endpoint_id uuid NOT NULL,
  event_id uuid NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  begun_at timestamp with time zone NOT NULL DEFAULT now(),
  due_at timestamp with time zone DEFAULT now(),
  given_up_at timestamp with time zone,
  attempts integer NOT NULL DEFAULT 0,
  is_in_flight boolean NOT NULL DEFAULT false,
  CONSTRAINT deliveries_pkey PRIMARY KEY (outbox_id, endpoint_id)
);
CREATE INDEX deliveries_by_event ON deliveries USING btree (event_id);
CREATE INDEX deliveries_due ON deliveries USING btree (endpoint_id, is_in_flight, due_at, outbox_id) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_given_up ON deliveries USING btree (endpoint_id, created_at) WHERE given_up_at IS NOT NULL;

CREATE TABLE delivery_attempts (
  outbox_id bigint NOT NULL,
  endpoint_id uuid NOT NULL,
  number integer NOT NULL,
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  attempted_at timestamp with time zone NOT NULL,
  duration_ms integer NOT NULL,
  http_status integer,
  failure text,
  CONSTRAINT delivery_attempts_pkey PRIMARY KEY (outbox_id, endpoint_id, number)
);
CREATE INDEX attempts_by_endpoint ON delivery_attempts USING btree (endpoint_id, id);

CREATE TABLE deployed_keys (
  key_hash bytea NOT NULL,
  CONSTRAINT deployed_keys_pkey PRIMARY KEY (key_hash)
);

CREATE TABLE disputes (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  payment_id uuid NOT NULL,
  amount bigint NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  as_of timestamp with time zone NOT NULL,
  status dispute_status NOT NULL,
  currency text NOT NULL,
  psp_reference text,
  reason text,
  booked_by_line bigint,
  reported_status dispute_status,
  reported_at timestamp with time zone,
  is_guess boolean,
  past_moves integer,
  respond_by timestamp with time zone,
  is_answered boolean,
  response_as_of timestamp with time zone,
  explanation text,
  psp_url text,
  CONSTRAINT dispute_amount_is_positive CHECK (amount > 0),
  CONSTRAINT dispute_is_recorded_once UNIQUE (payment_id, psp_reference),
  CONSTRAINT disputes_payment_id_fkey FOREIGN KEY (payment_id) REFERENCES payments(id),
  CONSTRAINT disputes_pkey PRIMARY KEY (id)
);
CREATE INDEX disputes_by_age ON disputes USING btree (created_at, id);
CREATE INDEX disputes_by_psp_reference ON disputes USING btree (psp_reference);
CREATE INDEX undecided_disputes ON disputes USING btree (respond_by, id) WHERE status = ANY (ARRAY['INQUIRY'::dispute_status, 'OPEN'::dispute_status]);
CREATE TRIGGER legal_move AFTER UPDATE OF status ON disputes FOR EACH ROW WHEN (old.status <> new.status) EXECUTE FUNCTION refuse_illegal_move('disputes');

CREATE TABLE exported_records (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  psp_account text NOT NULL,
  kind text NOT NULL,
  order_id text,
  psp_reference text,
  own_reference text,
  amount bigint NOT NULL,
  currency text NOT NULL,
  status text NOT NULL,
  occurred_at timestamp with time zone NOT NULL,
  CONSTRAINT exported_records_pkey PRIMARY KEY (id)
);
CREATE INDEX exported_by_own_reference ON exported_records USING btree (own_reference) WHERE own_reference IS NOT NULL;
CREATE INDEX exported_by_psp_reference ON exported_records USING btree (psp_reference);

CREATE TABLE followed_payouts (
  id uuid NOT NULL,
  psp_account text NOT NULL,
  batch text,
  currency text NOT NULL,
  is_own boolean NOT NULL,
  status text NOT NULL,
  received bigint NOT NULL,
  received_on date,
  is_covered boolean NOT NULL,
  CONSTRAINT followed_payouts_pkey PRIMARY KEY (id)
);
CREATE INDEX followed_by_batch ON followed_payouts USING btree (psp_account, batch);

CREATE TABLE hand_matches (
  entry_id uuid NOT NULL,
  payout_id uuid,
  booked_on date NOT NULL,
  entry_amount bigint NOT NULL,
  operator text NOT NULL,
  CONSTRAINT hand_matches_pkey PRIMARY KEY (entry_id)
);

CREATE TABLE idempotency_keys (
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  leased_until timestamp with time zone,
  payment_id uuid NOT NULL,
  operation_id uuid,
  sequence integer,
  merchant_id text NOT NULL,
  key text NOT NULL,
  request_hash bytea NOT NULL,
  outcome text,
  body text,
  CONSTRAINT answer_is_whole CHECK ((outcome IS NULL) = (body IS NULL AND sequence IS NULL)),
  CONSTRAINT idempotency_keys_pkey PRIMARY KEY (merchant_id, key)
);
CREATE INDEX answers_by_payment ON idempotency_keys USING btree (payment_id) WHERE body IS NOT NULL;
CREATE INDEX idempotency_keys_by_age ON idempotency_keys USING btree (created_at);

CREATE TABLE ledger_checkpoints (
  as_of timestamp with time zone NOT NULL,
  balance bigint NOT NULL,
  account text NOT NULL,
  currency text NOT NULL,
  CONSTRAINT ledger_checkpoints_pkey PRIMARY KEY (as_of, account, currency)
);

CREATE TABLE ledger_transfers (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  posted_at timestamp with time zone NOT NULL DEFAULT now(),
  amount positive_amount NOT NULL,
  payment_id uuid,
  cause text NOT NULL,
  debit_account text NOT NULL,
  credit_account text NOT NULL,
  currency text NOT NULL,
  effective_on date,
  CONSTRAINT one_transfer_per_cause PRIMARY KEY (cause),
  CONSTRAINT transfer_has_two_accounts CHECK (debit_account <> credit_account)
);
CREATE INDEX dated_transfers ON ledger_transfers USING btree (effective_on, id) WHERE effective_on IS NOT NULL;
CREATE INDEX transfers_by_payment ON ledger_transfers USING btree (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX transfers_by_time ON ledger_transfers USING btree (posted_at, id);

CREATE TABLE legal_moves (
  table_name text NOT NULL,
  from_status text NOT NULL,
  to_status text NOT NULL,
  CONSTRAINT legal_moves_pkey PRIMARY KEY (table_name, from_status, to_status)
);

CREATE TABLE line_matches (
  line_id bigint NOT NULL,
  subject_id uuid NOT NULL,
  matched_by match_rule,
  is_foreign boolean NOT NULL,
  awaits text[],
  CONSTRAINT line_matches_pkey PRIMARY KEY (line_id)
);
CREATE INDEX matches_by_subject ON line_matches USING btree (subject_id);
CREATE INDEX strangers_by_payment ON line_matches USING gin (awaits) WITH (fastupdate=off) WHERE awaits IS NOT NULL;

CREATE TABLE merchants (
  id text NOT NULL,
  psp_account text NOT NULL,
  requests_per_second integer NOT NULL DEFAULT 10000,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  accounts jsonb,
  CONSTRAINT merchants_pkey PRIMARY KEY (id),
  CONSTRAINT merchants_psp_account_fkey FOREIGN KEY (psp_account) REFERENCES psp_accounts(name),
  CONSTRAINT rate_is_positive CHECK (requests_per_second > 0)
);

CREATE TABLE orders (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  amount bigint NOT NULL,
  updated_at timestamp with time zone NOT NULL,
  status order_status NOT NULL,
  needs_review boolean NOT NULL DEFAULT true,
  merchant_id text NOT NULL,
  order_id text NOT NULL,
  currency text NOT NULL,
  CONSTRAINT orders_pkey PRIMARY KEY (merchant_id, order_id)
);
CREATE INDEX orders_to_review ON orders USING btree (id) WHERE needs_review;

CREATE TABLE outbox (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  stream_id uuid NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  retry_at timestamp with time zone,
  feed_position bigint,
  sequence integer,
  is_replay boolean NOT NULL DEFAULT false,
  merchant_id text,
  destination destination NOT NULL,
  type text NOT NULL,
  body json NOT NULL,
  CONSTRAINT outbox_pkey PRIMARY KEY (id)
);
CREATE INDEX outbox_by_sequence ON outbox USING btree (stream_id, sequence);
CREATE UNIQUE INDEX outbox_feed ON outbox USING btree (merchant_id, feed_position) WHERE feed_position IS NOT NULL;
CREATE INDEX outbox_unsent ON outbox USING btree (destination, id) WHERE feed_position IS NULL;
CREATE INDEX unsent_by_stream ON outbox USING btree (destination, stream_id DESC, id) WHERE feed_position IS NULL;

CREATE TABLE pack_files (
  close_id uuid NOT NULL,
  name text NOT NULL,
  object_key text NOT NULL,
  version text NOT NULL,
  written json NOT NULL,
  place bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  CONSTRAINT pack_files_close_id_fkey FOREIGN KEY (close_id) REFERENCES closes(id),
  CONSTRAINT pack_files_pkey PRIMARY KEY (close_id, name)
);

CREATE TABLE payment_methods (
  id uuid NOT NULL,
  merchant_id text NOT NULL,
  customer_id text NOT NULL,
  psp_account text NOT NULL,
  psp_customer text NOT NULL,
  status text NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  due_at timestamp with time zone,
  paid_with jsonb NOT NULL DEFAULT '{}'::jsonb,
  token text,
  psp_reference text,
  psp_request json,
  next_action json,
  decline_code text,
  psp_decline_code text,
  request_key text,
  request_hash bytea,
  risk_keys bigint[],
  CONSTRAINT method_status_is_known CHECK (status = ANY (ARRAY['PROCESSING'::text, 'REQUIRES_ACTION'::text, 'ACTIVE'::text, 'FAILED'::text, 'REMOVED'::text])),
  CONSTRAINT payment_methods_merchant_id_request_key_key UNIQUE (merchant_id, request_key),
  CONSTRAINT payment_methods_pkey PRIMARY KEY (id)
);
CREATE INDEX methods_by_customer ON payment_methods USING btree (merchant_id, customer_id, created_at);
CREATE INDEX methods_by_reference ON payment_methods USING btree (psp_account, psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX methods_by_token ON payment_methods USING btree (psp_account, token) WHERE token IS NOT NULL;
CREATE INDEX methods_due ON payment_methods USING btree (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX methods_with_tries ON payment_methods USING btree (created_at) WHERE cardinality(risk_keys) > 2;

CREATE TABLE payments (
  id uuid NOT NULL,
  amount positive_amount NOT NULL,
  amount_to_capture bigint,
  captured_amount bigint NOT NULL DEFAULT 0,
  reversed_amount bigint NOT NULL DEFAULT 0,
  refunded_amount bigint NOT NULL DEFAULT 0,
  psp_refunded_amount bigint NOT NULL DEFAULT 0,
  disputed_amount bigint NOT NULL DEFAULT 0,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  first_attempt_at timestamp with time zone NOT NULL DEFAULT now(),
  captured_at timestamp with time zone,
  due_at timestamp with time zone,
  news_at timestamp with time zone,
  operation_id uuid,
  last_sequence integer NOT NULL DEFAULT 0,
  is_hold boolean NOT NULL DEFAULT false,
  is_unwanted boolean NOT NULL DEFAULT false,
  is_disputed boolean NOT NULL DEFAULT false,
  is_imported boolean NOT NULL DEFAULT false,
  predates_us boolean NOT NULL DEFAULT false,
  merchant_id text NOT NULL,
  psp_account text NOT NULL,
  order_id text NOT NULL,
  part text NOT NULL,
  currency text NOT NULL,
  status payment_status NOT NULL,
  operation payment_operation,
  psp_request json,
  next_action json,
  psp_reference text,
  charge_reference text,
  reversed_charges text[],
  decline_code text,
  psp_decline_code text,
  metadata json NOT NULL,
  action_expires_at timestamp with time zone,
  is_external boolean NOT NULL DEFAULT false,
  customer_id text,
  saves_for text,
  method_id uuid,
  method_brand text,
  method_last4 text,
  method_expiry integer,
  hold_expires_at timestamp with time zone,
  pending_until timestamp with time zone,
  is_off_session boolean,
  is_screened boolean,
  captures_itself boolean,
  risk_keys bigint[],
  card_signals card_signals,
  is_erased boolean,
  CONSTRAINT capture_stays_within_hold CHECK (amount_to_capture >= 1 AND amount_to_capture <= amount::bigint),
  CONSTRAINT captured_payment_holds_money CHECK (status::text <> 'CAPTURED'::text OR captured_amount > 0),
  CONSTRAINT payments_pkey PRIMARY KEY (id),
  CONSTRAINT refunds_stay_within_capture CHECK (refunded_amount >= 0 AND refunded_amount <= GREATEST(captured_amount, reversed_amount))
);
CREATE INDEX declines_by_order ON payments USING btree (merchant_id, order_id, created_at) WHERE status::text = 'FAILED'::text AND decline_code <> 'blocked'::text;
CREATE UNIQUE INDEX one_live_payment_per_order ON payments USING btree (merchant_id, order_id, part, NULLIF(status::text = ANY (ARRAY['FAILED'::text, 'CANCELLED'::text]), true));
CREATE INDEX payments_by_account ON payments USING btree (psp_account, merchant_id, created_at) WHERE created_at IS NOT NULL AND (status::text <> ALL (ARRAY['PROCESSING'::text, 'UNKNOWN'::text]));
CREATE INDEX payments_by_card ON payments USING btree (((card_signals)."cardFingerprint"), merchant_id, created_at) WHERE (card_signals)."cardFingerprint" IS NOT NULL;
CREATE INDEX payments_by_charge_reference ON payments USING hash (charge_reference);
CREATE INDEX payments_by_cut_order_id ON payments USING btree (merchant_id, split_part(order_id, '?'::text, 1)) WHERE strpos(order_id, '?'::text) > 0;
CREATE INDEX payments_by_merchant ON payments USING btree (merchant_id, created_at, id) WHERE created_at IS NOT NULL;
CREATE INDEX payments_by_psp_reference ON payments USING hash (psp_reference);
CREATE INDEX payments_by_status ON payments USING btree (merchant_id, status, created_at, id) WHERE created_at IS NOT NULL AND (status::text <> ALL (ARRAY['CAPTURED'::text, 'PROCESSING'::text, 'UNKNOWN'::text]));
CREATE INDEX payments_due ON payments USING btree (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX pending_operations ON payments USING btree (first_attempt_at) WHERE operation IS NOT NULL;
CREATE INDEX undecided_payments ON payments USING btree (first_attempt_at) WHERE status::text = ANY (ARRAY['PROCESSING'::text, 'UNKNOWN'::text]);
CREATE TRIGGER legal_move AFTER UPDATE OF status ON payments FOR EACH ROW WHEN (old.status::text <> new.status::text AND (old.status::text <> 'PROCESSING'::text OR new.status::text <> 'CAPTURED'::text)) EXECUTE FUNCTION refuse_illegal_move('payments');

CREATE TABLE pending_sums (
  file_id uuid NOT NULL,
  is_replaced boolean NOT NULL,
  total line_sum NOT NULL,
  moved_on date
);

CREATE TABLE psp_accounts (
  name text NOT NULL,
  time_zone text NOT NULL DEFAULT 'UTC'::text,
  lag_business_days integer NOT NULL DEFAULT 2,
  starts_on date,
  is_shared boolean NOT NULL DEFAULT false,
  layout jsonb,
  reporting_merchant text,
  prices jsonb,
  checked_prices jsonb,
  is_paused boolean NOT NULL DEFAULT false,
  CONSTRAINT lag_is_not_negative CHECK (lag_business_days >= 0),
  CONSTRAINT psp_accounts_pkey PRIMARY KEY (name)
);

CREATE TABLE psp_calls (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  payment_id uuid NOT NULL,
  refund_id uuid,
  first_at timestamp with time zone NOT NULL DEFAULT now(),
  last_at timestamp with time zone NOT NULL DEFAULT now(),
  times integer NOT NULL DEFAULT 1,
  http_status integer,
  is_retry boolean NOT NULL,
  call text NOT NULL,
  result text NOT NULL,
  code text,
  request_id text,
  CONSTRAINT call_is_noted_once UNIQUE NULLS NOT DISTINCT (payment_id, refund_id, call, is_retry, result, http_status, code)
);

CREATE TABLE psp_customers (
  merchant_id text NOT NULL,
  customer_id text NOT NULL,
  psp_account text NOT NULL,
  reference text NOT NULL,
  CONSTRAINT psp_customers_pkey PRIMARY KEY (merchant_id, customer_id, psp_account),
  CONSTRAINT psp_customers_psp_account_reference_key UNIQUE (psp_account, reference)
);

CREATE TABLE reconciliation_runs (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  status text NOT NULL DEFAULT 'QUEUED'::text,
  phase run_phase NOT NULL DEFAULT 'new_lines'::run_phase,
  cursor text,
  as_of timestamp with time zone NOT NULL,
  daily_on date,
  last_event_id bigint NOT NULL DEFAULT 0,
  new_lines bigint NOT NULL DEFAULT 0,
  repairs integer NOT NULL DEFAULT 0,
  unresolved_breaks integer,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  completed_at timestamp with time zone,
  CONSTRAINT one_daily_run_per_day UNIQUE (daily_on),
  CONSTRAINT reconciliation_runs_pkey PRIMARY KEY (id),
  CONSTRAINT run_status_is_known CHECK (status = ANY (ARRAY['QUEUED'::text, 'RUNNING'::text, 'COMPLETED'::text]))
);
CREATE INDEX runs_by_last_event ON reconciliation_runs USING btree (last_event_id);
CREATE INDEX unfinished_runs ON reconciliation_runs USING btree (created_at) WHERE status <> 'COMPLETED'::text;

CREATE TABLE refunds (
  id uuid NOT NULL,
  payment_id uuid NOT NULL,
  amount bigint NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  first_attempt_at timestamp with time zone,
  succeeded_at timestamp with time zone,
  due_at timestamp with time zone,
  news_at timestamp with time zone,
  setbacks integer NOT NULL DEFAULT 0,
  attempts integer NOT NULL DEFAULT 0,
  is_imported boolean NOT NULL DEFAULT false,
  predates_us boolean NOT NULL DEFAULT false,
  merchant_id text NOT NULL,
  origin text NOT NULL,
  idempotency_key text,
  request_hash bytea,
  status text NOT NULL,
  reason text,
  psp_reference text,
  psp_failure_code text,
  command_id bigint,
  booked_by_line bigint,
  CONSTRAINT one_refund_per_key UNIQUE (merchant_id, idempotency_key),
  CONSTRAINT refund_amount_is_positive CHECK (amount > 0),
  CONSTRAINT refund_origin_is_known CHECK (origin =
CASE
    WHEN idempotency_key IS NULL THEN 'PSP'::text
    ELSE 'API'::text
END),
  CONSTRAINT refund_status_is_known CHECK (status = ANY (ARRAY['PENDING'::text, 'SUCCEEDED'::text, 'FAILED'::text])),
  CONSTRAINT refunds_payment_id_fkey FOREIGN KEY (payment_id) REFERENCES payments(id),
  CONSTRAINT refunds_pkey PRIMARY KEY (id)
);
CREATE INDEX pending_refunds ON refunds USING btree (created_at) WHERE status = 'PENDING'::text AND due_at IS NOT NULL;
CREATE INDEX refunds_by_merchant ON refunds USING btree (merchant_id, created_at, id) WHERE created_at IS NOT NULL;
CREATE INDEX refunds_by_psp_reference ON refunds USING btree (psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX refunds_by_status ON refunds USING btree (merchant_id, status, created_at, id) WHERE created_at IS NOT NULL AND status <> 'SUCCEEDED'::text;
CREATE INDEX refunds_due ON refunds USING btree (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX refunds_of_payment ON refunds USING btree (payment_id, created_at, id);
CREATE INDEX unnamed_refunds ON refunds USING btree (payment_id) WHERE status = 'PENDING'::text AND psp_reference IS NULL AND attempts > 0;
CREATE TRIGGER legal_move AFTER UPDATE OF status ON refunds FOR EACH ROW WHEN (old.status <> new.status) EXECUTE FUNCTION refuse_illegal_move('refunds');

CREATE TABLE relay_laps (
  destination destination NOT NULL,
  last_stream_id uuid,
  CONSTRAINT relay_laps_pkey PRIMARY KEY (destination)
);

CREATE TABLE relay_lease (
  is_only_row boolean NOT NULL DEFAULT true,
  holder uuid,
  expires_at timestamp with time zone NOT NULL DEFAULT '-infinity'::timestamp with time zone,
  last_feed_position bigint NOT NULL DEFAULT 0,
  CONSTRAINT lease_is_one_row CHECK (is_only_row),
  CONSTRAINT relay_lease_pkey PRIMARY KEY (is_only_row)
);

CREATE TABLE releases (
  schema_name text NOT NULL,
  deployed_at timestamp with time zone NOT NULL DEFAULT clock_timestamp(),
  CONSTRAINT releases_pkey PRIMARY KEY (schema_name)
);

CREATE TABLE report_fetches (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  psp_account text NOT NULL,
  locator text NOT NULL,
  file_name text NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  due_at timestamp with time zone DEFAULT now(),
  fetched_at timestamp with time zone,
  failure text,
  CONSTRAINT report_fetches_pkey PRIMARY KEY (id),
  CONSTRAINT report_is_fetched_once UNIQUE (psp_account, locator)
);
CREATE INDEX fetches_by_account ON report_fetches USING btree (psp_account, id);
CREATE INDEX fetches_due ON report_fetches USING btree (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE restores (
  snapshot text NOT NULL,
  finished_at timestamp with time zone NOT NULL DEFAULT now(),
  CONSTRAINT restores_pkey PRIMARY KEY (snapshot)
);

CREATE TABLE row_tallies (
  file_id uuid NOT NULL,
  last_line_id bigint NOT NULL,
  quarter_hour timestamp with time zone NOT NULL,
  batch text,
  kind text NOT NULL,
  currency text NOT NULL,
  net_currency text NOT NULL,
  lines bigint NOT NULL,
  signed_amount numeric NOT NULL,
  gross numeric NOT NULL,
  fee numeric NOT NULL,
  net numeric NOT NULL,
  unsigned_amount numeric NOT NULL,
  unsigned_net numeric NOT NULL,
  fingerprint numeric NOT NULL,
  closes_batch boolean NOT NULL,
  is_paid_out boolean NOT NULL,
  payout_date date,
  last_charge_at timestamp with time zone
);
CREATE INDEX tallies_of_file ON row_tallies USING btree (file_id, last_line_id);

CREATE TABLE rule_hits (
  record_id uuid NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  is_shadow boolean NOT NULL,
  is_about_card boolean NOT NULL,
  merchant_id text NOT NULL,
  rule text NOT NULL,
  action text NOT NULL,
  CONSTRAINT rule_hits_pkey PRIMARY KEY (record_id, rule)
);
CREATE INDEX hits_by_rule ON rule_hits USING btree (merchant_id, rule, created_at);

CREATE TABLE rule_sets (
  merchant_id text NOT NULL,
  version integer NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  operator text NOT NULL,
  card_testing jsonb NOT NULL,
  rules jsonb NOT NULL,
  CONSTRAINT rule_sets_merchant_id_fkey FOREIGN KEY (merchant_id) REFERENCES merchants(id),
  CONSTRAINT rule_sets_pkey PRIMARY KEY (merchant_id, version)
);

CREATE TABLE schema_migrations (
  name text NOT NULL,
  checksum text NOT NULL,
  applied_at timestamp with time zone NOT NULL DEFAULT now(),
  CONSTRAINT schema_migrations_pkey PRIMARY KEY (name)
);

CREATE TABLE screenings (
  record_id uuid NOT NULL,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  card_screened_at timestamp with time zone,
  version integer NOT NULL,
  awaited_rules text[] NOT NULL,
  signals jsonb NOT NULL,
  later_signals jsonb,
  review text,
  CONSTRAINT review_is_known CHECK (review = ANY (ARRAY['approved'::text, 'rejected'::text])),
  CONSTRAINT screenings_pkey PRIMARY KEY (record_id)
);
CREATE INDEX screenings_by_age ON screenings USING btree (created_at);

CREATE TABLE settlement_files (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  line_base bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  psp_account text NOT NULL,
  object_key text NOT NULL,
  object_version text NOT NULL,
  bytes bigint NOT NULL,
  received_at timestamp with time zone NOT NULL,
  status text NOT NULL DEFAULT 'LOADING'::text,
  rejection text,
  format text,
  covers tstzrange,
  row_count integer NOT NULL DEFAULT 0,
  new_rows integer NOT NULL DEFAULT 0,
  replaced_rows integer NOT NULL DEFAULT 0,
  last_row integer NOT NULL DEFAULT 0,
  stage file_stage DEFAULT 'READING'::file_stage,
  last_line_id bigint NOT NULL DEFAULT 0,
  due_at timestamp with time zone DEFAULT now(),
  tries integer NOT NULL DEFAULT 0,
  load_order bigint,
  sha256 text,
  upload_id uuid,
  keeps_repeats boolean NOT NULL DEFAULT false,
  row_sample bigint[],
  failed_steps integer NOT NULL DEFAULT 0,
  layout jsonb,
  is_dated boolean NOT NULL DEFAULT false,
  bank_account text,
  archived_up_to_row integer,
  CONSTRAINT file_status_is_known CHECK (status = ANY (ARRAY['LOADING'::text, 'LOADED'::text, 'REJECTED'::text, 'WITHDRAWN'::text])),
  CONSTRAINT one_file_per_object UNIQUE (object_version, object_key),
  CONSTRAINT rejection_has_a_reason CHECK ((status = 'REJECTED'::text) = (rejection IS NOT NULL)),
  CONSTRAINT settlement_files_pkey PRIMARY KEY (id)
);
CREATE INDEX rejected_files ON settlement_files USING btree (received_at) WHERE status = 'REJECTED'::text;
CREATE INDEX unfinished_files ON settlement_files USING btree (stage) WHERE stage IS NOT NULL;

CREATE TABLE settlement_lines (
  id bigint NOT NULL,
  likeness uuid NOT NULL,
  file_id uuid NOT NULL,
  replaced_by uuid,
  our_id uuid,
  occurred_at timestamp with time zone NOT NULL,
  amount bigint NOT NULL,
  gross bigint NOT NULL,
  fee bigint NOT NULL,
  net bigint NOT NULL,
  slack_ms integer NOT NULL,
  file_row integer NOT NULL,
  is_reversal boolean NOT NULL,
  has_psp_id boolean NOT NULL,
  is_paid_out boolean NOT NULL,
  closes_batch boolean NOT NULL,
  psp_account text NOT NULL,
  kind text NOT NULL,
  psp_type text NOT NULL,
  psp_reference text,
  charge_reference text,
  own_reference text,
  currency text NOT NULL,
  net_currency text NOT NULL,
  batch text,
  payout_date date,
  payout_reference text,
  is_amount_inferred boolean NOT NULL DEFAULT false,
  CONSTRAINT line_kind_is_known CHECK (kind = ANY (ARRAY['CHARGE'::text, 'REFUND'::text, 'CHARGEBACK'::text, 'FEE'::text, 'PAYOUT'::text, 'ADJUSTMENT'::text, 'RESERVE'::text, 'CARRY'::text, 'UNRECOGNISED'::text])),
  CONSTRAINT settlement_lines_pkey PRIMARY KEY (id)
);
CREATE INDEX lines_by_likeness ON settlement_lines USING btree (likeness);
CREATE INDEX payout_lines ON settlement_lines USING btree (psp_account, batch) WHERE kind = 'PAYOUT'::text;
CREATE INDEX replaced_lines ON settlement_lines USING btree (replaced_by, id) WHERE replaced_by IS NOT NULL;

CREATE TABLE sole_write_offs (
  operator text NOT NULL,
  decided_at timestamp with time zone NOT NULL DEFAULT now(),
  amounts jsonb NOT NULL
);
CREATE INDEX sole_write_offs_by_operator ON sole_write_offs USING btree (operator, decided_at);

CREATE TABLE spare_rows (
  id bigint NOT NULL,
  likeness uuid NOT NULL,
  file_id uuid NOT NULL,
  replaced_by uuid,
  our_id uuid,
  occurred_at timestamp with time zone NOT NULL,
  amount bigint NOT NULL,
  gross bigint NOT NULL,
  fee bigint NOT NULL,
  net bigint NOT NULL,
  slack_ms integer NOT NULL,
  file_row integer NOT NULL,
  is_reversal boolean NOT NULL,
  has_psp_id boolean NOT NULL,
  is_paid_out boolean NOT NULL,
  closes_batch boolean NOT NULL,
  psp_account text NOT NULL,
  kind text NOT NULL,
  psp_type text NOT NULL,
  psp_reference text,
  charge_reference text,
  own_reference text,
  currency text NOT NULL,
  net_currency text NOT NULL,
  batch text,
  payout_date date,
  payout_reference text,
  is_amount_inferred boolean NOT NULL DEFAULT false,
  CONSTRAINT spare_rows_pkey PRIMARY KEY (id)
);
CREATE INDEX spare_rows_by_likeness ON spare_rows USING btree (likeness);

CREATE TABLE standing_postings (
  psp_account text NOT NULL,
  subject text NOT NULL,
  debit_account text NOT NULL,
  credit_account text NOT NULL,
  currency text NOT NULL,
  moved_on date NOT NULL,
  amount bigint NOT NULL,
  CONSTRAINT standing_postings_pkey PRIMARY KEY (psp_account, subject, debit_account, credit_account, currency, moved_on)
);

CREATE TABLE statements (
  file_id uuid NOT NULL,
  number integer NOT NULL,
  bank_account text NOT NULL,
  currency text NOT NULL,
  first_day date NOT NULL,
  last_day date NOT NULL,
  opening bigint,
  closing bigint,
  sums_by_day jsonb NOT NULL,
  load_order bigint NOT NULL,
  format text NOT NULL,
  serial bigint NOT NULL,
  CONSTRAINT statements_pkey PRIMARY KEY (file_id, number)
);
CREATE INDEX statements_by_days ON statements USING gist (daterange(first_day, last_day, '[]'::text));
CREATE INDEX statements_by_last_day ON statements USING btree (bank_account, currency, last_day);

CREATE TABLE tries (
  risk_key bigint NOT NULL,
  tried_at timestamp with time zone NOT NULL DEFAULT now(),
  record_id uuid,
  is_counted boolean NOT NULL
);
CREATE INDEX tries_by_key ON tries USING btree (risk_key, is_counted, tried_at);

CREATE TABLE undecided_rows (
  psp_account text NOT NULL,
  likeness uuid NOT NULL,
  CONSTRAINT undecided_rows_pkey PRIMARY KEY (psp_account, likeness)
);

CREATE TABLE unfinished_backfills (
  name text NOT NULL,
  reached text NOT NULL,
  CONSTRAINT unfinished_backfills_pkey PRIMARY KEY (name)
);

CREATE TABLE uploads (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  operator text NOT NULL,
  replaces uuid,
  CONSTRAINT uploads_pkey PRIMARY KEY (id),
  CONSTRAINT uploads_replaces_fkey FOREIGN KEY (replaces) REFERENCES settlement_files(id)
);

CREATE TABLE webhook_endpoints (
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  merchant_id text NOT NULL,
  url text NOT NULL,
  types text[],
  status text NOT NULL DEFAULT 'ACTIVE'::text,
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  read_up_to bigint NOT NULL,
  failing_since timestamp with time zone,
  resumed_at timestamp with time zone,
  secret_version integer NOT NULL DEFAULT 1,
  oldest_version integer NOT NULL DEFAULT 1,
  old_secret_until timestamp with time zone,
  request_key text,
  rotation_key text,
  CONSTRAINT endpoint_status_is_known CHECK (status = ANY (ARRAY['ACTIVE'::text, 'PAUSED'::text, 'REMOVED'::text])),
  CONSTRAINT webhook_endpoints_merchant_id_fkey FOREIGN KEY (merchant_id) REFERENCES merchants(id),
  CONSTRAINT webhook_endpoints_merchant_id_request_key_key UNIQUE (merchant_id, request_key),
  CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id)
);

CREATE TABLE webhook_inbox (
  psp_account text NOT NULL,
  event_id text NOT NULL,
  notice jsonb NOT NULL,
  result text,
  payment_id uuid,
  received_at timestamp with time zone NOT NULL DEFAULT now(),
  due_at timestamp with time zone,
  CONSTRAINT webhook_inbox_pkey PRIMARY KEY (psp_account, event_id)
);
CREATE INDEX ended_webhooks ON webhook_inbox USING btree (received_at) WHERE due_at IS NULL;
CREATE INDEX unapplied_webhooks ON webhook_inbox USING btree (received_at) WHERE result IS NULL;
CREATE INDEX waiting_webhooks_by_payment ON webhook_inbox USING btree (payment_id) WHERE due_at IS NOT NULL AND payment_id IS NOT NULL;
CREATE INDEX webhooks_by_payment ON webhook_inbox USING btree (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX webhooks_due ON webhook_inbox USING btree (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE withdrawals (
  file_id uuid NOT NULL,
  successor_id uuid,
  requested_at timestamp with time zone NOT NULL DEFAULT now(),
  operator text NOT NULL,
  reason text NOT NULL,
  CONSTRAINT withdrawals_file_id_fkey FOREIGN KEY (file_id) REFERENCES settlement_files(id),
  CONSTRAINT withdrawals_pkey PRIMARY KEY (file_id)
);
