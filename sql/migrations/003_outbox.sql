CREATE DOMAIN destination AS text CONSTRAINT destination_is_known CHECK (VALUE IN ('events', 'refunds'));

CREATE TABLE outbox (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  stream_id     uuid NOT NULL,  -- The payment or break. A stream's rows reach each destination in order.
  created_at    timestamptz NOT NULL DEFAULT now(),
  retry_at      timestamptz,
  feed_position bigint,         -- Given when the row is sent.
  sequence      int,
  is_replay     boolean NOT NULL DEFAULT false,
  merchant_id   text,           -- Set on the events that a merchant may read.
  destination   destination NOT NULL,
  type          text NOT NULL,
  body          json NOT NULL
);

CREATE INDEX outbox_by_stream ON outbox (stream_id, id);
CREATE INDEX outbox_unsent ON outbox (destination, id) WHERE feed_position IS NULL;
CREATE UNIQUE INDEX outbox_feed ON outbox (merchant_id, feed_position) WHERE feed_position IS NOT NULL;

CREATE TABLE relay_lease (
  is_only_row        boolean PRIMARY KEY DEFAULT true CONSTRAINT lease_is_one_row CHECK (is_only_row),
  holder             uuid,
  expires_at         timestamptz NOT NULL DEFAULT '-infinity',
  last_feed_position bigint NOT NULL DEFAULT 0
);

INSERT INTO relay_lease DEFAULT VALUES;

GRANT SELECT, INSERT ON outbox TO cuadre_app;
GRANT SELECT ON relay_lease TO cuadre_app;
