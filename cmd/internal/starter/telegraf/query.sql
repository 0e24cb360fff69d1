-- This file runs for each query. $3 is the source's MAC, $4 the destination's and $5 the VLAN.
-- It returns a row for each hop, in order, and the last has the termination. No row at all means no_source.
WITH RECURSIVE

-- Evaluate each view once.
ports AS MATERIALIZED (SELECT * FROM port),
neighbors AS MATERIALIZED (SELECT * FROM lldp),
states AS MATERIALIZED (SELECT * FROM stp WHERE vlan = $5),
macs AS MATERIALIZED (SELECT * FROM mac WHERE vlan = $5 AND mac IN ($3, $4)),

-- A host is on the access port that reported it last.
location AS MATERIALIZED (
    SELECT DISTINCT ON (mac) mac, switch, port, up
    FROM macs JOIN ports USING (switch, port)
    WHERE access
    ORDER BY mac, time DESC, switch
),

-- Follow the destination's MAC rows. Hop 0 is the source host, whose link leads to the first switch.
walk (hop, switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT 0, switch, port, port, NULL, switch, port, ARRAY[]::text[] FROM location WHERE mac = $3 AND up
    UNION ALL
    SELECT w.hop + 1, w.next_switch, w.next_port, m.port,
        CASE
            WHEN w.next_switch = ANY (w.visited) THEN 'loop'
            WHEN m.port IS NULL THEN 'flood'
            WHEN p.up IS NOT TRUE THEN 'dead_end'
            WHEN p.access AND (m.mac, m.switch) IN (SELECT mac, switch FROM location) THEN 'reached'
            WHEN p.access THEN 'conflict'
            WHEN far_n.neighbor IS NULL OR far_p.up IS NOT TRUE THEN 'dead_end'
            WHEN (far_n.neighbor, far_n.neighbor_port, far_p.access) <> (w.next_switch, m.port, false) THEN 'conflict'
            WHEN (s.forwarding AND far_s.forwarding) IS NOT TRUE THEN 'blocked'
        END,
        n.neighbor, n.neighbor_port, w.visited || w.next_switch
    FROM walk w
    LEFT JOIN macs m ON (m.switch, m.mac) = (w.next_switch, $4)
    LEFT JOIN ports p ON (p.switch, p.port) = (m.switch, m.port)
    LEFT JOIN neighbors n ON (n.switch, n.port) = (m.switch, m.port)
    LEFT JOIN states s ON (s.switch, s.port) = (m.switch, m.port)
    LEFT JOIN ports far_p ON (far_p.switch, far_p.port) = (n.neighbor, n.neighbor_port)
    LEFT JOIN neighbors far_n ON (far_n.switch, far_n.port) = (n.neighbor, n.neighbor_port)
    LEFT JOIN states far_s ON (far_s.switch, far_s.port) = (n.neighbor, n.neighbor_port)
    WHERE w.termination IS NULL
)

SELECT switch, in_port, out_port, termination FROM walk WHERE hop > 0 ORDER BY hop;
