-- This file runs for each query. $1 is now, $2 as_of, $3 the source's MAC, $4 the destination's and $5 the VLAN.
-- It gives a row for each hop, in order, and the last has the termination. No row at all means no_source.
-- Time is virtual: never call now().
WITH RECURSIVE

-- A host is where it was last seen on an access port.
home AS (
    SELECT DISTINCT ON (host) host, m.switch, m.port, m.time, p.up
    FROM unnest(ARRAY[$3, $4]) host, inventory i, last_dump(i.switch, $2) near,
        known(near, concat_ws(' ', 'mac', $5, host), $2) m,
        known(near, 'port ' || m.port, $2) p
    WHERE p.role = 'access'
    ORDER BY host, m.time DESC, m.switch
),

-- Follow the destination's MAC rows. Hop 0 is the source host, whose cable leads to the first switch.
walk (hop, switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT 0, switch, port, port, NULL, switch, port, ARRAY[]::text[] FROM home WHERE host = $3 AND up
    UNION ALL
    SELECT w.hop + 1, w.next_switch, w.next_port, m.port,
        CASE
            WHEN w.next_switch = ANY (w.visited) THEN 'loop'
            WHEN m.port IS NULL THEN 'flood'
            WHEN p.up IS NOT TRUE THEN 'dead_end'
            WHEN p.role = 'access' THEN 'reached'
            WHEN far_l.neighbor IS NULL OR far_p.up IS NOT TRUE THEN 'dead_end'
            WHEN (far_l.neighbor, far_l.neighbor_port, far_p.role) <> (w.next_switch, m.port, 'trunk') THEN 'conflict'
            WHEN (s.state, far_s.state) IS DISTINCT FROM ('forwarding', 'forwarding') THEN 'blocked'
        END,
        l.neighbor, l.neighbor_port, w.visited || w.next_switch
    FROM walk w
    CROSS JOIN last_dump(w.next_switch, $2) near
    LEFT JOIN known(near, concat_ws(' ', 'mac', $5, $4), $2) m ON true
    LEFT JOIN known(near, 'port ' || m.port, $2) p ON true
    LEFT JOIN known(near, 'lldp ' || m.port, $2) l ON true
    LEFT JOIN known(near, concat_ws(' ', 'stp', $5, m.port), $2) s ON true
    CROSS JOIN last_dump(l.neighbor, $2) far
    LEFT JOIN known(far, 'port ' || l.neighbor_port, $2) far_p ON true
    LEFT JOIN known(far, 'lldp ' || l.neighbor_port, $2) far_l ON true
    LEFT JOIN known(far, concat_ws(' ', 'stp', $5, l.neighbor_port), $2) far_s ON true
    WHERE w.termination IS NULL
)

SELECT switch, in_port, out_port, termination FROM walk WHERE hop > 0 ORDER BY hop;
