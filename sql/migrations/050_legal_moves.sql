-- The changes of status that are allowed. Each release adds its own, from its states.sql, as it is installed.
CREATE TABLE legal_moves (table_name text, from_status text, to_status text, PRIMARY KEY (table_name, from_status, to_status));

GRANT SELECT ON legal_moves TO cuadre_app, cuadre_payments;

-- The list is empty until the first release that has one is installed, and older code serves meanwhile.
CREATE FUNCTION refuse_illegal_move() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM legal_moves WHERE table_name = TG_ARGV[0] AND from_status = OLD.status::text AND to_status = NEW.status::text;
  IF FOUND THEN
    RETURN NULL;
  ELSIF EXISTS (SELECT FROM legal_moves) THEN
    RAISE check_violation USING MESSAGE = format('%s cannot move from %s to %s', TG_ARGV[0], OLD.status, NEW.status);
  END IF;
  RETURN NULL;
END $$;

-- The move that nearly every payment makes needs no look at the list.
CREATE TRIGGER legal_move AFTER UPDATE OF status ON payments FOR EACH ROW
  WHEN (OLD.status <> NEW.status AND (OLD.status, NEW.status) <> ('PROCESSING', 'CAPTURED')) EXECUTE FUNCTION refuse_illegal_move('payments');
CREATE TRIGGER legal_move AFTER UPDATE OF status ON refunds FOR EACH ROW
  WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION refuse_illegal_move('refunds');
CREATE TRIGGER legal_move AFTER UPDATE OF status ON disputes FOR EACH ROW
  WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION refuse_illegal_move('disputes');
