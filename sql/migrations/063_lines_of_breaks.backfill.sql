WITH step AS (
  SELECT id FROM breaks WHERE $1::uuid IS NULL OR id > $1 ORDER BY id LIMIT 5000
), placed AS (
  UPDATE breaks b SET in_file = l.file_id, in_batch = l.batch, dates_from = l.occurred_at
    FROM step, settlement_lines l WHERE b.id = step.id AND l.id = b.line_id
)
SELECT id FROM step ORDER BY id DESC LIMIT 1
