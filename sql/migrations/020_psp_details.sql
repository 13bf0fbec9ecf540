-- When the PSP ends an authentication that it cannot cancel. Set only while the customer may still finish it.
ALTER TABLE payments ADD COLUMN action_expires_at timestamptz;

-- Calls to the PSP that no event tells of: errors, silences, lookups and retries. One that ends as an earlier one did is
-- only counted. An error's message is not kept: it can quote a token.
CREATE TABLE psp_calls (
  id          bigint GENERATED ALWAYS AS IDENTITY,
  payment_id  uuid NOT NULL,
  refund_id   uuid,
  first_at    timestamptz NOT NULL DEFAULT now(),
  last_at     timestamptz NOT NULL DEFAULT now(),
  times       int NOT NULL DEFAULT 1,
  http_status int,
  is_retry    boolean NOT NULL,
  call        text NOT NULL,
  result      text NOT NULL,
  code        text,
  request_id  text,  -- The first one's.
  CONSTRAINT call_is_noted_once UNIQUE NULLS NOT DISTINCT (payment_id, refund_id, call, is_retry, result, http_status, code)
);

GRANT SELECT, INSERT, UPDATE (last_at, times) ON psp_calls TO cuadre_app, cuadre_payments;
