-- In order. The loader does the work up to REPLACING, and a reconciliation run the last two.
CREATE TYPE file_stage AS ENUM ('READING', 'SUMMING', 'DISCARDING', 'SIFTING', 'REPLACING', 'UNMATCHING', 'MATCHING');

CREATE TABLE settlement_files (
  id             uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  -- A line's id is this plus its row, so a file's lines are one range of their table.
  line_base      bigint GENERATED ALWAYS AS IDENTITY (START 100000000 INCREMENT 100000000),
  psp_account    text NOT NULL,  -- No foreign key: a file in the wrong folder is rejected on record too.
  object_key     text NOT NULL,
  object_version text NOT NULL,
  bytes          bigint NOT NULL,
  received_at    timestamptz NOT NULL,
  status         text NOT NULL DEFAULT 'LOADING',
  rejection      text,
  format         text,
  covers         tstzrange,
  row_count      int NOT NULL DEFAULT 0,
  new_rows       int NOT NULL DEFAULT 0,
  replaced_rows  int NOT NULL DEFAULT 0,
  last_row       int NOT NULL DEFAULT 0,           -- Read and stored.
  stage          file_stage DEFAULT 'READING',     -- Null when nothing is left to do.
  last_line_id   bigint NOT NULL DEFAULT 0,        -- How far the stage has come.
  due_at         timestamptz DEFAULT now(),        -- The end of the loader's lease, or its next try.
  tries          int NOT NULL DEFAULT 0,           -- Since the last rows were stored.
  load_order     bigint,
  CONSTRAINT one_file_per_object UNIQUE (object_version, object_key),
  CONSTRAINT file_status_is_known CHECK (status IN ('LOADING', 'LOADED', 'REJECTED')),
  CONSTRAINT rejection_has_a_reason CHECK ((status = 'REJECTED') = (rejection IS NOT NULL))
);

CREATE SEQUENCE file_load_order;
CREATE INDEX unfinished_files ON settlement_files (stage) WHERE stage IS NOT NULL;

-- A line counts once its file is LOADED, and until a LOADED file has replaced it.
CREATE TABLE settlement_lines (
  id               bigint PRIMARY KEY,
  likeness         uuid NOT NULL,  -- What every report that holds this line says of it, hashed.
  file_id          uuid NOT NULL,
  replaced_by      uuid,           -- A later file.
  our_id           uuid,
  occurred_at      timestamptz NOT NULL,
  amount           bigint NOT NULL,  -- Unsigned, in the customer's currency.
  gross            bigint NOT NULL,  -- Signed and, like the next two, in net_currency.
  fee              bigint NOT NULL,
  net              bigint NOT NULL,
  slack_ms         int     NOT NULL,  -- How much later it may have been, if the report gives no seconds.
  file_row         int     NOT NULL,
  is_reversal      boolean NOT NULL,
  has_psp_id       boolean NOT NULL,  -- The likeness is the PSP's own id for the line.
  is_paid_out      boolean NOT NULL,  -- Its batch is a payout, which has no row of its own.
  closes_batch     boolean NOT NULL,
  psp_account      text NOT NULL,
  kind             text NOT NULL,
  psp_type         text NOT NULL,
  psp_reference    text,
  charge_reference text,
  own_reference    text,  -- The refund's or the chargeback's.
  currency         text NOT NULL,
  net_currency     text NOT NULL,
  batch            text,
  CONSTRAINT line_kind_is_known CHECK (
    kind IN ('CHARGE', 'REFUND', 'CHARGEBACK', 'FEE', 'PAYOUT', 'ADJUSTMENT', 'RESERVE', 'CARRY', 'UNRECOGNISED'))
);

CREATE INDEX lines_by_likeness ON settlement_lines (likeness);
CREATE INDEX replaced_lines ON settlement_lines (replaced_by, id) WHERE replaced_by IS NOT NULL;

-- What one file holds of one batch, in one currency.
CREATE TABLE batch_versions (
  file_id     uuid NOT NULL REFERENCES settlement_files,
  psp_account text NOT NULL,
  batch       text NOT NULL,  -- "380 (merchant account)" or, from a report that does not name the account, "380".
  currency    text NOT NULL,
  row_count   int  NOT NULL,
  fingerprint numeric NOT NULL,
  closes      boolean NOT NULL,
  is_paid_out boolean NOT NULL,
  adds_up     boolean NOT NULL,
  effect      text NOT NULL DEFAULT 'ADDS' CONSTRAINT effect_is_known CHECK (effect IN ('ADDS', 'REPLACES', 'REPEATS')),
  PRIMARY KEY (file_id, batch, currency)
);

CREATE INDEX versions_by_batch ON batch_versions (psp_account, batch);
CREATE INDEX versions_by_number ON batch_versions (psp_account, split_part(batch, ' (', 1));

-- Lines of one batch, kind and pair of currencies, added up. `amount` is signed here.
CREATE TYPE line_sum AS (
  psp_account text, batch text, kind text, currency text, net_currency text,
  lines bigint, amount bigint, gross bigint, fee bigint
);

-- What a file will post when it takes effect.
CREATE TABLE pending_sums (
  file_id     uuid NOT NULL,
  is_replaced boolean NOT NULL,
  total       line_sum NOT NULL
);

CREATE TABLE batches (
  id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  psp_account  text NOT NULL,
  name         text,  -- Null for the lines that name no batch.
  currency     text NOT NULL,
  lines        bigint NOT NULL,
  created_at   timestamptz NOT NULL DEFAULT now(),
  changed_at   timestamptz NOT NULL DEFAULT now(),
  needs_review boolean NOT NULL DEFAULT true,
  CONSTRAINT one_batch_per_currency UNIQUE NULLS NOT DISTINCT (psp_account, name, currency)
);

CREATE INDEX batches_by_age ON batches (created_at, id);
CREATE INDEX batches_to_review ON batches (id) WHERE needs_review;

-- The bridge. Each part is signed as it changes what the PSP holds, so a whole batch adds up to zero.
CREATE TABLE batch_parts (
  batch_id uuid NOT NULL REFERENCES batches,
  part     text NOT NULL,  -- A kind of line, IMPLIED_PAYOUT or OTHER_SYSTEM.
  amount   bigint NOT NULL,
  PRIMARY KEY (batch_id, part)
);

-- A report that a PSP has ready, on its way to the bucket.
CREATE TABLE report_fetches (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  psp_account text NOT NULL,
  locator     text NOT NULL,  -- Only the account's adapter knows what it means.
  file_name   text NOT NULL,
  created_at  timestamptz NOT NULL DEFAULT now(),
  due_at      timestamptz DEFAULT now(),  -- Set until it is fetched or given up.
  fetched_at  timestamptz,
  failure     text,
  CONSTRAINT report_is_fetched_once UNIQUE (psp_account, locator)
);

CREATE INDEX fetches_by_account ON report_fetches (psp_account, id);
CREATE INDEX fetches_due ON report_fetches (due_at) WHERE due_at IS NOT NULL;

GRANT USAGE ON file_load_order TO cuadre_app;
GRANT SELECT, INSERT, UPDATE ON settlement_files, batch_versions, batches, batch_parts, report_fetches TO cuadre_app;
GRANT SELECT, INSERT, DELETE ON settlement_lines, pending_sums TO cuadre_app;
GRANT UPDATE (replaced_by, our_id, psp_reference, charge_reference, own_reference, amount, currency, batch, is_paid_out)
  ON settlement_lines TO cuadre_app;
