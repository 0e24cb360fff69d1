-- Follow the destination's MAC rows from the switch that has the source on an access port. An edge trunk counts as one.
-- This checks neither the state and the allowed VLANs of a port, nor the rows of a link's far end.
WITH RECURSIVE

-- Each switch's MAC row for the source and for the destination of each question. A MAC row expires 300 s after
-- last_seen. A poll row is used only if there is no valid stream row.
mac_entry AS MATERIALIZED (
    SELECT DISTINCT ON (q.id, q.is_dst, m.switch)
        q.id, q.is_dst, m.switch, m.port, m.last_seen, m.valid_from, q.history, q.known, q.as_of, q.vlan,
        coalesce(p.access OR p.edge, false) AS access
    FROM (
        SELECT *, false AS is_dst, src AS mac FROM question
        UNION ALL
        SELECT *, true, dst FROM question
    ) q
    JOIN mac m ON (m.history, m.vlan, m.mac) = (q.history, q.vlan, q.mac)
        AND m.known_from <= q.known AND q.known < m.known_to AND m.valid_from <= q.as_of AND q.as_of < m.valid_to
        AND q.as_of - m.last_seen <= 300000
    LEFT JOIN port p ON (p.history, p.switch, p.port) = (m.history, m.switch, m.port)
        AND p.known_from <= q.known AND q.known < p.known_to AND p.valid_from <= q.as_of AND q.as_of < p.valid_to
    ORDER BY q.id, q.is_dst, m.switch, m.polled, p.polled
),

source AS (
    SELECT DISTINCT ON (id) id, switch, port
    FROM mac_entry
    WHERE NOT is_dst AND access
    ORDER BY id, last_seen DESC, valid_from DESC, switch
),

-- Each switch's forwarding decision for the destination. A missing STP row does not block.
-- The neighbor of a LAG is that of its first member with an LLDP row, and of several neighbors the first is taken.
egress AS MATERIALIZED (
    SELECT DISTINCT ON (d.id, d.switch)
        d.id, d.switch, d.port, l.neighbor, coalesce(far_g.bundle, l.neighbor_port) AS neighbor_port,
        CASE
            WHEN s.blocking THEN 'blocked'
            WHEN d.access THEN 'reached'
            WHEN l.neighbor IS NULL THEN 'dead_end'
            ELSE ''
        END AS termination
    FROM mac_entry d
    LEFT JOIN stp s ON (s.history, s.switch, s.port, s.vlan) = (d.history, d.switch, d.port, d.vlan)
        AND s.known_from <= d.known AND d.known < s.known_to AND s.valid_from <= d.as_of AND d.as_of < s.valid_to
    LEFT JOIN lag g ON (g.history, g.switch, g.bundle) = (d.history, d.switch, d.port)
        AND g.known_from <= d.known AND d.known < g.known_to AND g.valid_from <= d.as_of AND d.as_of < g.valid_to
    LEFT JOIN lldp l ON (l.history, l.switch, l.port) = (d.history, d.switch, coalesce(g.port, d.port))
        AND l.known_from <= d.known AND d.known < l.known_to AND l.valid_from <= d.as_of AND d.as_of < l.valid_to
    LEFT JOIN lag far_g ON (far_g.history, far_g.switch, far_g.port) = (g.history, l.neighbor, l.neighbor_port)
        AND far_g.known_from <= d.known AND d.known < far_g.known_to AND far_g.valid_from <= d.as_of AND d.as_of < far_g.valid_to
    WHERE d.is_dst
    ORDER BY d.id, d.switch, s.polled, l.polled, g.polled, g.port, l.neighbor_index, far_g.polled
),

-- The ports of MLAG pairs. The walk skips the adjacency of a peer link, so it does not leave by one.
mlag_port AS MATERIALIZED (
    SELECT DISTINCT ON (q.id, m.switch, m.port) q.id, m.switch, m.port, m.peer_link
    FROM question q
    JOIN mlag m ON m.history = q.history
        AND m.known_from <= q.known AND q.known < m.known_to AND m.valid_from <= q.as_of AND q.as_of < m.valid_to
    ORDER BY q.id, m.switch, m.port, m.polled
),

-- Hop -1 is the source host, which is attached to the first switch. A switch has one egress port for a question, so
-- a second visit to it is a loop.
walk (id, hop, switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT id, -1, switch, port, port, '', switch, port, ARRAY[]::text[] COLLATE "C" FROM source
    UNION ALL
    SELECT w.id, w.hop + 1, w.next_switch, w.next_port, coalesce(e.port, ''),
        CASE
            WHEN w.next_switch = ANY (w.visited) THEN 'loop'
            WHEN e.termination = '' AND m.peer_link THEN 'dead_end'
            ELSE coalesce(e.termination, 'flood')
        END,
        e.neighbor, e.neighbor_port, w.visited || w.next_switch
    FROM walk w
    LEFT JOIN egress e ON (e.id, e.switch) = (w.id, w.next_switch)
    LEFT JOIN mlag_port m ON (m.id, m.switch, m.port) = (w.id, w.next_switch, e.port)
    WHERE w.termination = ''
)

SELECT id, hop, switch, in_port, out_port, termination FROM walk WHERE hop >= 0
