-- An event of the books, which belongs to no payment. Those of one stream are published in order.
CREATE FUNCTION announce(p_type text, p_stream_id uuid, p_members jsonb) RETURNS void LANGUAGE sql AS $$
  INSERT INTO outbox (stream_id, destination, type, body)
  VALUES (p_stream_id, 'events', p_type,
          jsonb_build_object('eventId', gen_random_uuid(), 'type', p_type, 'version', 1, 'occurredAt', iso_time(now())) || p_members)
$$;
