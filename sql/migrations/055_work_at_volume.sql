-- The file and the batch whose line shows the difference, or showed it last.
ALTER TABLE breaks ADD in_file uuid, ADD in_batch text;

-- One decision about many breaks. The breaks are chosen when it is asked for, and then decided in steps.
CREATE TABLE break_actions (
  id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  created_at   timestamptz NOT NULL DEFAULT now(),
  completed_at timestamptz,
  operator     text NOT NULL,
  request_key  text,
  request      jsonb NOT NULL,
  preview      jsonb NOT NULL,
  approved_by  text,
  cancelled_by text,
  CONSTRAINT one_action_per_key UNIQUE (operator, request_key)
);

CREATE INDEX actions_by_age ON break_actions (created_at, id);
CREATE INDEX unfinished_actions ON break_actions (created_at) WHERE completed_at IS NULL;

CREATE TABLE chosen_breaks (
  action_id uuid NOT NULL,
  break_id  uuid NOT NULL,
  amounts   jsonb,  -- Its difference when it was chosen.
  answer    text,   -- Null until its turn.
  PRIMARY KEY (action_id, break_id)
);

CREATE INDEX waiting_breaks ON chosen_breaks (action_id, break_id) WHERE answer IS NULL;

GRANT SELECT, INSERT, UPDATE ON break_actions, chosen_breaks TO cuadre_app;
GRANT INSERT (in_file, in_batch), UPDATE (in_file, in_batch) ON breaks TO cuadre_payments;
