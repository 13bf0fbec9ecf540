-- The day on which the money moved, in the books' time zone. Null if that is the day of its posting, as for every payment.
ALTER TABLE ledger_transfers ADD effective_on date;
ALTER TABLE pending_sums ADD moved_on date;
ALTER TABLE breaks ADD dates_from timestamptz;  -- When its money moved.
ALTER TABLE settlement_files
  ADD is_dated     boolean NOT NULL DEFAULT false,  -- Format 1 posted a file without the days of its lines.
  ADD bank_account text;                            -- Set if it is a bank statement.

-- What is in the ledger for an account's payouts and bank entries, so that only a difference is posted.
CREATE TABLE standing_postings (
  psp_account    text NOT NULL,
  subject        text NOT NULL,
  debit_account  text NOT NULL,
  credit_account text NOT NULL,
  currency       text NOT NULL,
  moved_on       date NOT NULL,
  amount         bigint NOT NULL,
  PRIMARY KEY (psp_account, subject, debit_account, credit_account, currency, moved_on)
);

-- What a batch's lines of one day add up to, without its payouts.
CREATE TABLE batch_days (
  batch_id uuid NOT NULL,
  moved_on date NOT NULL,
  charges  bigint NOT NULL,
  fees     bigint NOT NULL,
  net      bigint NOT NULL,
  PRIMARY KEY (batch_id, moved_on)
);

-- Each payout as its last event showed it.
CREATE TABLE announced_payouts (
  id          uuid PRIMARY KEY,
  psp_account text NOT NULL,
  revision    int NOT NULL,
  type        text NOT NULL,
  payout      jsonb NOT NULL,
  changed_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE bank_accounts (name text PRIMARY KEY, number text NOT NULL, layout jsonb);

-- A PSP account may pay into several, such as one for each currency.
CREATE TABLE bank_links (
  psp_account   text REFERENCES psp_accounts,
  bank_account  text REFERENCES bank_accounts,
  followed_from date NOT NULL,
  PRIMARY KEY (psp_account, bank_account)
);

-- Those of the files in force.
CREATE TABLE statements (
  file_id      uuid NOT NULL,
  number       int NOT NULL,
  bank_account text NOT NULL,
  currency     text NOT NULL,
  first_day    date NOT NULL,
  last_day     date NOT NULL,
  opening      bigint,
  closing      bigint,
  sums_by_day  jsonb NOT NULL,
  load_order   bigint NOT NULL,
  format       text NOT NULL,
  serial       bigint NOT NULL,  -- The bank's running number in that format, or 0.
  PRIMARY KEY (file_id, number)
);

CREATE INDEX statements_by_last_day ON statements (bank_account, currency, last_day);
CREATE INDEX statements_by_days ON statements USING gist (daterange(first_day, last_day, '[]'));

-- A row for each part of an entry. Most are other people's business, so only a PSP's deposit keeps its narrative.
CREATE TABLE bank_entries (
  file_id      uuid NOT NULL,
  place        int NOT NULL,
  part         int NOT NULL,
  statement    int NOT NULL,
  booked_on    date NOT NULL,
  entry_amount bigint NOT NULL,
  amount       bigint NOT NULL,
  names_payout boolean NOT NULL,  -- It has a reference of the form that a PSP gives its payouts.
  payers       text[],            -- The PSPs that it names.
  clues        bigint[],          -- Hashes of its words that could be a reference.
  narrative    text,
  PRIMARY KEY (file_id, place, part)
);

CREATE INDEX entries_by_day ON bank_entries (booked_on, entry_amount);
CREATE INDEX entries_by_clue ON bank_entries USING gin (clues) WHERE clues IS NOT NULL;
CREATE INDEX deposits_of_psps ON bank_entries (booked_on) WHERE payers IS NOT NULL;

-- A person's word. It outlives the statement and the report, and holds again if they come back.
CREATE TABLE hand_matches (
  entry_id     uuid PRIMARY KEY,
  payout_id    uuid,  -- Null if it is no payout's.
  booked_on    date NOT NULL,
  entry_amount bigint NOT NULL,
  operator     text NOT NULL
);

-- The entries that are booked: those of a payout, and a PSP's deposits that no payout explains.
CREATE TABLE bank_matches (
  entry_id     uuid PRIMARY KEY,
  payout_id    uuid,
  matched_by   text,
  psp_account  text NOT NULL,
  bank_account text NOT NULL,
  file_id      uuid NOT NULL,
  booked_on    date NOT NULL,
  amount       bigint NOT NULL,
  currency     text NOT NULL,
  narrative    text,
  place        int NOT NULL
);

CREATE INDEX matches_by_payout ON bank_matches (payout_id);

-- The payouts that go through an account's in_transit.
CREATE TABLE followed_payouts (
  id          uuid PRIMARY KEY,
  psp_account text NOT NULL,
  batch       text,
  currency    text NOT NULL,
  is_own      boolean NOT NULL,  -- Its batch's own payout.
  status      text NOT NULL,
  received    bigint NOT NULL,
  received_on date,
  is_covered  boolean NOT NULL   -- The statements show whether it came.
);

CREATE INDEX followed_by_batch ON followed_payouts (psp_account, batch);

ALTER TABLE psp_accounts
  ADD prices         jsonb,
  ADD checked_prices jsonb;  -- The list that the last run held the batches against.
ALTER TABLE batches
  ADD priced_as_of timestamptz,  -- Its changed_at when its fees were last held against the prices.
  ADD worst_fees   jsonb;

ALTER TABLE books
  ADD write_off_thresholds jsonb NOT NULL DEFAULT '{}',
  ADD account_codes        jsonb NOT NULL DEFAULT '{}';

-- What each operator has lately written off with no second person.
CREATE TABLE sole_write_offs (
  operator   text NOT NULL,
  decided_at timestamptz NOT NULL DEFAULT now(),
  amounts    jsonb NOT NULL
);

CREATE INDEX sole_write_offs_by_operator ON sole_write_offs (operator, decided_at);

CREATE TABLE closes (
  id               uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  month            date NOT NULL,
  status           text NOT NULL DEFAULT 'QUEUED'
                   CONSTRAINT close_status_is_known CHECK (status IN ('QUEUED', 'REFUSED', 'WRITING', 'CLOSED', 'REOPENED')),
  operator         text NOT NULL,
  carry_over       text,
  created_at       timestamptz NOT NULL DEFAULT now(),
  refusal          text,
  last_transfer_id bigint,  -- A dated transfer up to this one is in this month or an earlier one.
  facts            jsonb,   -- What the pack says besides its tables.
  pack_hash        text,
  reopening        jsonb
);

CREATE UNIQUE INDEX one_close_per_month ON closes (month) WHERE status IN ('QUEUED', 'WRITING', 'CLOSED');

-- The pack's tables as they stood when the month was locked, until they are written.
CREATE TABLE close_rows (
  close_id uuid NOT NULL,
  file     text NOT NULL,
  cells    json NOT NULL,
  place    bigint GENERATED ALWAYS AS IDENTITY,
  PRIMARY KEY (close_id, file, place)
);

CREATE TABLE pack_files (
  close_id   uuid NOT NULL REFERENCES closes,
  name       text NOT NULL,
  object_key text NOT NULL,
  version    text NOT NULL,
  written    json NOT NULL,
  place      bigint GENERATED ALWAYS AS IDENTITY,
  PRIMARY KEY (close_id, name)
);

GRANT SELECT, INSERT, UPDATE, DELETE
   ON standing_postings, batch_days, announced_payouts, bank_accounts, bank_links, statements, bank_entries, hand_matches, bank_matches,
      followed_payouts, close_rows TO cuadre_app;
GRANT SELECT, INSERT ON sole_write_offs, pack_files TO cuadre_app;
GRANT SELECT, INSERT, UPDATE ON closes TO cuadre_app;
GRANT SELECT (time_zone) ON books TO cuadre_payments;
GRANT INSERT (dates_from), UPDATE (dates_from) ON breaks TO cuadre_payments;
