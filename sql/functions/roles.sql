-- What a grant cannot say.

-- Outside the back office, a break ends only by evidence, and only if a transition could have opened it. A write-off
-- also makes way for a late booking. What files, orders and the ledger show is left to the runs and to people.
CREATE OR REPLACE FUNCTION keep_break_for_back_office() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  is_ending      boolean := NEW.resolution IS NOT NULL AND NEW.resolution IS DISTINCT FROM OLD.resolution;
  is_transitions boolean := OLD.line_id IS NULL AND OLD.kind IS DISTINCT FROM 'ORDER' AND OLD.reason IN (
    'UNRESOLVED_OUTCOME', 'STATUS_MISMATCH', 'AMOUNT_MISMATCH', 'CURRENCY_MISMATCH', 'DUPLICATE_AT_PSP', 'MISSING_INTERNAL');
BEGIN
  IF (OLD.line_id IS NOT NULL AND NEW.line_id IS NULL) OR (is_ending AND NOT (
    NEW.resolution = 'EVIDENCE' AND (is_transitions OR OLD.resolution IS NOT DISTINCT FROM 'WRITTEN_OFF')
  )) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied to resolve a %s break', OLD.reason);
  END IF;
  RETURN NEW;
END $$;

-- It is created only once, since replacing it would lock out every capture.
DO $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'breaks'::regclass AND tgname = 'keep_for_back_office') THEN
    CREATE TRIGGER keep_for_back_office BEFORE UPDATE ON breaks FOR EACH ROW
      WHEN (NOT pg_has_role('cuadre_app', 'MEMBER')) EXECUTE FUNCTION keep_break_for_back_office();
  END IF;
END $$;
