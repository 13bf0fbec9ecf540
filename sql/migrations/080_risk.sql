ALTER DOMAIN payment_status DROP CONSTRAINT payment_status_is_known;
ALTER DOMAIN payment_status ADD CONSTRAINT payment_status_is_known CHECK (VALUE IN (
  'CREATED', 'PROCESSING', 'UNKNOWN', 'REQUIRES_ACTION', 'IN_REVIEW', 'AUTHORIZED', 'CAPTURED', 'REVERSED', 'FAILED', 'CANCELLED')) NOT VALID;

-- What the PSP says of a card, under the names that rules use.
CREATE TYPE card_signals AS ("cardCountry" text, "cardFunding" text, "cardFingerprint" text, authentication text, "riskLevel" text);

ALTER TABLE payments
  ADD is_off_session  boolean,
  ADD is_screened     boolean,   -- It has a row in screenings.
  ADD captures_itself boolean,   -- It is a hold only for the sake of the rules.
  ADD risk_keys       bigint[],  -- Keyed hashes of its customer, e-mail, address and device.
  ADD card_signals    card_signals;

-- A merchant's highest version is in force.
CREATE TABLE rule_sets (
  merchant_id  text REFERENCES merchants,
  version      int,
  created_at   timestamptz NOT NULL DEFAULT now(),
  operator     text NOT NULL,
  card_testing jsonb NOT NULL,
  rules        jsonb NOT NULL,
  PRIMARY KEY (merchant_id, version)
);

-- A payment, or the saving of a method, under each of its keys. A row with no record lies in the future, and marks its key as
-- shared until then: many honest customers have it in common, like a proxy's address. So one look at a key's last row tells both.
CREATE TABLE tries (
  risk_key   bigint NOT NULL,
  tried_at   timestamptz NOT NULL DEFAULT now(),
  record_id  uuid,
  is_counted boolean NOT NULL  -- It was sent to the PSP, with its customer present.
);

CREATE INDEX tries_by_key ON tries (risk_key, is_counted, tried_at);

-- Only of a payment or method that a rule fired for, or may yet.
CREATE TABLE screenings (
  record_id        uuid PRIMARY KEY,
  created_at       timestamptz NOT NULL DEFAULT now(),
  card_screened_at timestamptz,
  version          int NOT NULL,
  awaited_rules    text[] NOT NULL,  -- Those about the card whose other conditions hold.
  signals          jsonb NOT NULL,
  later_signals    jsonb,            -- Once the card was known.
  review           text CONSTRAINT review_is_known CHECK (review IN ('approved', 'rejected'))
);

CREATE TABLE rule_hits (
  record_id     uuid,
  created_at    timestamptz NOT NULL DEFAULT now(),
  is_shadow     boolean NOT NULL,
  is_about_card boolean NOT NULL,
  merchant_id   text NOT NULL,
  rule          text,
  action        text NOT NULL,
  PRIMARY KEY (record_id, rule)
);

CREATE INDEX hits_by_rule ON rule_hits (merchant_id, rule, created_at);

GRANT SELECT ON rule_sets TO cuadre_payments;
GRANT SELECT, INSERT ON rule_sets TO cuadre_app;
GRANT SELECT, INSERT ON tries, rule_hits TO cuadre_payments, cuadre_app;
GRANT SELECT, INSERT, UPDATE ON screenings TO cuadre_payments, cuadre_app;
