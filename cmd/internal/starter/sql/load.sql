-- This file runs for each batch of arrivals, which it finds in two temporary tables:
--   report (seq, id, switch, source, complete, time, received, heartbeat, backdated)
--   fact   (seq, kind, deleted, vlan, mac, port, role, up, neighbor, neighbor_port, state, bundle, one_way)

INSERT INTO dump
SELECT switch, time, seq FROM report WHERE complete;

INSERT INTO word
SELECT switch, concat_ws(' ', kind, vlan, coalesce(mac::text, port)), time, seq,
    port, role, up, neighbor, neighbor_port, state
FROM report JOIN fact USING (seq);
