-- Every legal change of status. A trigger refuses any other, and docs/states.md is generated from this list.
-- "undecided" stands for the statuses in which a payment holds its order and the PSP has taken nothing that we know of.
CREATE VIEW moves (table_name, from_statuses, to_status, reason) AS VALUES
  ('payments', 'new',                                         'PROCESSING',      'It is claimed, and the PSP is called'),
  ('payments', 'new',                                         'CAPTURED',        'It is imported, or reported by its merchant'),
  ('payments', 'new',                                         'FAILED',          'A rule blocks it'),
  ('payments', 'PROCESSING',                                  'CREATED',         'The PSP turned its only call away unread'),
  ('payments', 'CREATED',                                     'PROCESSING',      'The merchant retries with the same key'),
  ('payments', 'PROCESSING',                                  'UNKNOWN',         'No answer came, or its lease ran out'),
  ('payments', 'CREATED UNKNOWN REQUIRES_ACTION',             'PROCESSING',      'The PSP has it pending'),
  ('payments', 'CREATED PROCESSING UNKNOWN',                  'REQUIRES_ACTION', 'The customer must authenticate'),
  ('payments', 'CREATED PROCESSING UNKNOWN REQUIRES_ACTION',  'AUTHORIZED',      'The hold is placed'),
  ('payments', 'CREATED PROCESSING UNKNOWN REQUIRES_ACTION',  'IN_REVIEW',       'The hold is placed, and a rule asks for a review'),
  ('payments', 'IN_REVIEW',                                   'AUTHORIZED',      'An operator approves it'),
  ('payments', 'undecided',                                   'CAPTURED',        'The PSP took the money'),
  ('payments', 'undecided',                                   'FAILED',          'It was declined, blocked, superseded, expired or declared not charged'),
  ('payments', 'undecided',                                   'CANCELLED',       'It was cancelled, rejected, released or abandoned'),
  ('payments', 'undecided',                                   'UNKNOWN',         'The PSP took or holds a sum that we did not ask for'),
  ('payments', 'CAPTURED UNKNOWN',                            'REVERSED',        'The PSP took its capture back, or its report was withdrawn'),

  ('refunds',  'new',                                         'PENDING',         'Its amount is reserved'),
  ('refunds',  'new',                                         'SUCCEEDED',       'It is imported, or reported by its merchant'),
  ('refunds',  'PENDING',                                     'SUCCEEDED',       'The PSP paid it'),
  ('refunds',  'PENDING',                                     'FAILED',          'The PSP refused it, or it was declared not paid'),
  ('refunds',  'SUCCEEDED',                                   'FAILED',          'The bank returned it, or its only line or its report was withdrawn'),
  ('refunds',  'SUCCEEDED',                                   'PENDING',         'It failed, and the PSP may try it again'),

  ('disputes', 'new CLOSED',                                  'INQUIRY',         'The bank asks questions'),
  ('disputes', 'new INQUIRY',                                 'CLOSED',          'The inquiry ended with no chargeback'),
  ('disputes', 'new INQUIRY CLOSED LOST WON',                 'OPEN',            'The money is withheld'),
  ('disputes', 'new INQUIRY CLOSED OPEN WON',                 'LOST',            'The money stays with the customer'),
  ('disputes', 'new INQUIRY CLOSED OPEN LOST',                'WON',             'The money came back'),
  ('disputes', 'OPEN WON',                                    'INQUIRY',         'The line that had moved it was withdrawn'),
  ('disputes', 'OPEN LOST WON',                               'CLOSED',          'Its only line was withdrawn, or it was another''s double');

INSERT INTO legal_moves
SELECT table_name, from_status, to_status
  FROM moves, string_to_table(replace(from_statuses, 'undecided', 'CREATED PROCESSING UNKNOWN REQUIRES_ACTION IN_REVIEW AUTHORIZED REVERSED'), ' ')
       AS from_status
ON CONFLICT DO NOTHING;

-- It holds its order, and the PSP holds no money for it that we know of.
CREATE FUNCTION is_undecided(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status NOT IN ('CAPTURED', 'FAILED', 'CANCELLED') AND p.captured_at IS NULL
$$;

-- True from the claim until another call or a webhook: recovery makes a payment UNKNOWN before it sends.
CREATE FUNCTION is_on_only_attempt(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'PROCESSING' AND p.psp_reference IS NULL
$$;

CREATE FUNCTION is_idle_hold(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'AUTHORIZED' AND p.operation IS NULL
$$;

CREATE FUNCTION is_held(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status IN ('AUTHORIZED', 'IN_REVIEW')
$$;

CREATE FUNCTION awaits_review(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'IN_REVIEW' AND p.operation IS NULL
$$;

-- When its hold is released if nobody has decided. The shortest holds last four days and 18 hours.
CREATE FUNCTION review_ends_at(p payments) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT least(p.created_at + interval '4 days', p.hold_expires_at - interval '12 hours')
$$;

-- What its merchant is told: it has ended, or will as soon as the PSP has released its hold.
CREATE FUNCTION is_declined(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status IN ('FAILED', 'CANCELLED') OR p.decline_code IS NOT DISTINCT FROM 'blocked'
$$;

-- What its merchant asked for has been done.
CREATE FUNCTION is_accepted(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'CAPTURED' OR (p.status = 'AUTHORIZED' AND p.captures_itself IS NOT TRUE)
$$;

-- Its method, such as a bank debit or a voucher, takes days, and those have not passed.
CREATE FUNCTION is_taking_its_time(p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce(p.pending_until > now(), false) AND p.status IN ('PROCESSING', 'REQUIRES_ACTION')
$$;

-- Null unless the customer is to authenticate, and the PSP cannot cancel that.
CREATE FUNCTION order_held_until(p payments) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p.status = 'REQUIRES_ACTION' THEN p.action_expires_at END
$$;

CREATE FUNCTION refundable_amount(p payments) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT p.captured_amount - p.refunded_amount - p.psp_refunded_amount - p.disputed_amount
$$;

-- Whether the customer is still out of pocket. A pending refund or an open dispute may yet come to nothing.
CREATE FUNCTION keeps_money(p payments) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN refundable_amount(p) > 0 OR p.captured_amount
       > (SELECT coalesce(sum(amount), 0) FROM refunds WHERE payment_id = p.id AND status = 'SUCCEEDED')
       + (SELECT coalesce(sum(amount), 0) FROM disputes WHERE payment_id = p.id AND status = 'LOST');
END $$;
