-- The feed's outcomes, added up by the quarter of an hour, so that any time zone's days are whole.
CREATE TABLE activity (
  starts_at timestamptz NOT NULL,
  events    bigint NOT NULL,
  amount    numeric NOT NULL,
  currency  text NOT NULL,
  outcome   text NOT NULL,
  PRIMARY KEY (starts_at, currency, outcome)
);

CREATE TABLE activity_cursor (
  is_only_row   boolean PRIMARY KEY DEFAULT true CONSTRAINT cursor_is_one_row CHECK (is_only_row),
  feed_position bigint NOT NULL DEFAULT 0  -- Counted up to here.
);

INSERT INTO activity_cursor DEFAULT VALUES;

GRANT SELECT, INSERT, UPDATE ON activity TO cuadre_app;
GRANT SELECT, UPDATE ON activity_cursor TO cuadre_app;
