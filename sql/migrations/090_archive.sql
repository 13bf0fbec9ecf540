-- Nothing is archived at first, since a rollback would bring back a release that knows of no archive.
CREATE TABLE archive (
  is_only_row boolean PRIMARY KEY DEFAULT true CONSTRAINT archive_is_one_row CHECK (is_only_row),
  starts_at   timestamptz NOT NULL DEFAULT clock_timestamp() + interval '30 days',
  steps       jsonb NOT NULL DEFAULT '{}'  -- How many each kind has taken.
);
INSERT INTO archive DEFAULT VALUES;

-- The last of a merchant's events that has left. All before it have too.
CREATE TABLE archived_feeds (
  merchant_id   text PRIMARY KEY,
  feed_position bigint NOT NULL,
  occurred_at   timestamptz NOT NULL
);

-- What a file's archived lines added up to, and when they occurred. Their rows in line_matches stay.
CREATE TABLE archived_sums (
  file_id uuid NOT NULL REFERENCES settlement_files,
  span    tstzrange NOT NULL,
  total   line_sum NOT NULL
);

CREATE INDEX archived_sums_by_file ON archived_sums (file_id);

ALTER TABLE settlement_files ADD archived_up_to_row int;
ALTER TABLE payments ADD is_erased boolean;
ALTER TABLE payment_methods ADD risk_keys bigint[];

GRANT SELECT ON archived_feeds, archived_sums TO cuadre_payments, cuadre_app;
