-- Follow the destination's MAC rows from the source, and stop at the first inconsistency among the latest rows.
-- Each key has one valid row at a time, from either source. Rows never expire: a missing report implies no change.
WITH RECURSIVE

-- Each switch's MAC row for the source and for the destination of each question.
mac_entry AS MATERIALIZED (
    SELECT q.id, q.is_dst, m.switch, m.port, m.valid_from, q.history, q.known, q.as_of, q.vlan, p.up,
        p.access OR p.edge AS is_host_port,
        NOT p.allowed_vlans @> q.vlan AS is_pruned
    FROM (
        SELECT *, false AS is_dst, src AS mac FROM question
        UNION ALL
        SELECT *, true, dst FROM question
    ) q
    JOIN mac m ON (m.history, m.vlan, m.mac) = (q.history, q.vlan, q.mac)
        AND m.known_from <= q.known AND q.known < m.known_to AND m.valid_from <= q.as_of AND q.as_of < m.valid_to
    LEFT JOIN port p ON (p.history, p.switch, p.port) = (m.history, m.switch, m.port)
        AND p.known_from <= q.known AND q.known < p.known_to AND p.valid_from <= q.as_of AND q.as_of < p.valid_to
    WHERE q.is_dst OR p.access OR p.edge
),

-- The MAC rows on host ports. last_seen is the latest observation: the row itself, or the switch's last dump, which
-- repeated it. A dump is stored as the port row with an empty name, and is joined only for a host with several entries.
host_entry AS MATERIALIZED (
    SELECT s.id, s.is_dst, s.switch, s.port, s.up, s.history, s.known, s.as_of, greatest(s.valid_from, dump.valid_from) AS last_seen
    FROM (SELECT *, count(*) OVER (PARTITION BY id, is_dst) AS entry_count FROM mac_entry WHERE is_host_port) s
    LEFT JOIN port dump ON (dump.history, dump.switch, dump.port) = (s.history, s.switch, CASE WHEN s.entry_count > 1 THEN '' END)
        AND dump.known_from <= s.known AND s.known < dump.known_to AND dump.valid_from <= s.as_of AND s.as_of < dump.valid_to
),

-- A host's location is the host port on which it was last seen. If two switches tie, both are locations. So is the second
-- entry, if the mlag row of either switch shows that the two are the sides of one dual-homed port.
host_location AS MATERIALIZED (
    SELECT h.id, h.is_dst, h.switch, h.port, h.up, h.rank
    FROM (
        SELECT *, rank() OVER newest_first, first_value(switch) OVER newest_first AS newest_switch,
            first_value(port) OVER newest_first AS newest_port
        FROM host_entry
        WINDOW newest_first AS (PARTITION BY id, is_dst ORDER BY last_seen DESC)
    ) h
    LEFT JOIN mlag own ON (own.history, own.switch, own.port, own.neighbor) = (h.history, h.switch, h.port, h.newest_switch)
        AND own.known_from <= h.known AND h.known < own.known_to AND own.valid_from <= h.as_of AND h.as_of < own.valid_to
    LEFT JOIN mlag peer ON (peer.history, peer.switch, peer.port, peer.neighbor) = (h.history, h.newest_switch, h.port, h.switch)
        AND peer.known_from <= h.known AND h.known < peer.known_to AND peer.valid_from <= h.as_of AND h.as_of < peer.valid_to
    WHERE h.rank = 1
        OR h.rank = 2 AND h.port = h.newest_port AND (NOT own.peer_link OR NOT peer.peer_link)
),

-- A walk starts at each location of the source whose port is up.
source AS (
    SELECT id, switch, port, rank FROM host_location WHERE NOT is_dst AND up
),

-- The links of each switch's egress port: one for a plain port, one for each member of a LAG, and one for each neighbor
-- on a shared segment. The neighbor of a port without an LLDP row is the port whose LLDP row names it and has one_way set.
egress_link AS MATERIALIZED (
    SELECT d.*, coalesce(g.port, d.port) AS member, g.port IS NOT NULL AS is_lag_member, l.one_way,
        coalesce(l.neighbor_index, 0) > 0 AS is_on_segment,
        coalesce(l.neighbor, muted.switch) AS neighbor, coalesce(l.neighbor_port, muted.port) AS neighbor_port,
        coalesce(l.valid_from, muted.valid_from) AS lldp_valid_from
    FROM mac_entry d
    LEFT JOIN lag g ON (g.history, g.switch, g.bundle) = (d.history, d.switch, d.port)
        AND g.known_from <= d.known AND d.known < g.known_to AND g.valid_from <= d.as_of AND d.as_of < g.valid_to
    LEFT JOIN lldp l ON (l.history, l.switch, l.port) = (d.history, d.switch, coalesce(g.port, d.port))
        AND l.known_from <= d.known AND d.known < l.known_to AND l.valid_from <= d.as_of AND d.as_of < l.valid_to
    LEFT JOIN lldp muted ON (muted.history, muted.neighbor, muted.neighbor_port) = (d.history, d.switch, coalesce(g.port, d.port))
        AND muted.known_from <= d.known AND d.known < muted.known_to AND muted.valid_from <= d.as_of AND d.as_of < muted.valid_to
        AND muted.one_way AND l.port IS NULL
    WHERE d.is_dst
),

-- The switches that a walk can visit. Only their links are checked.
reachable (id, switch) AS (
    SELECT id, switch FROM source
    UNION
    SELECT id, neighbor FROM reachable JOIN egress_link USING (id, switch) WHERE neighbor IS NOT NULL
),

-- The links of those switches. On a shared segment, the neighbor must be another switch that has the destination on
-- another port. Deciding that first keeps the joins below from pairing every neighbor with each of its own.
reachable_link AS MATERIALIZED (
    SELECT d.*,
        CASE
            WHEN d.is_on_segment AND d.neighbor = d.switch THEN true
            WHEN d.is_on_segment AND far_m.port IS NULL THEN true
            WHEN d.is_on_segment AND far_m.port = d.neighbor_port THEN true
            ELSE false
        END AS is_wrong_neighbor
    FROM egress_link d
    JOIN reachable USING (id, switch)
    LEFT JOIN mac_entry far_m ON (far_m.id, far_m.switch) = (d.id, CASE WHEN d.is_on_segment THEN d.neighbor END) AND far_m.is_dst
        AND EXISTS (SELECT FROM egress_link WHERE is_on_segment)
),

-- The result of following each link. It is usable only if both ends name each other, are trunks, are up, allow the VLAN,
-- and forward.
checked_link AS (
    SELECT d.id, d.switch, d.port, d.member, d.lldp_valid_from, d.neighbor, coalesce(far_g.bundle, d.neighbor_port) AS neighbor_port,
        CASE
            WHEN d.up IS NOT TRUE THEN 'dead_end'
            WHEN d.is_host_port AND host_location.id IS NULL THEN 'conflict'
            WHEN d.is_host_port THEN 'reached'
            WHEN d.neighbor IS NULL THEN 'dead_end'
            WHEN d.is_wrong_neighbor THEN 'conflict'
            WHEN far_l.neighbor IS NULL AND d.one_way IS NOT TRUE THEN 'dead_end'
            WHEN far_l.neighbor <> d.switch OR far_l.neighbor_port <> d.member THEN 'conflict'
            WHEN d.is_lag_member AND far_g.bundle IS NULL THEN 'dead_end'
            WHEN far_p.up IS NOT TRUE THEN 'dead_end'
            WHEN far_p.access THEN 'conflict'
            WHEN far_p.edge THEN 'conflict'
            WHEN d.is_pruned THEN 'blocked'
            WHEN NOT far_p.allowed_vlans @> d.vlan THEN 'blocked'
            WHEN s.blocking IS NOT FALSE THEN 'blocked'
            WHEN far_s.blocking IS NOT FALSE THEN 'blocked'
            ELSE ''
        END AS termination
    FROM reachable_link d
    LEFT JOIN host_location ON (host_location.id, host_location.is_dst, host_location.switch) = (d.id, d.is_dst, d.switch)
    LEFT JOIN stp s ON (s.history, s.switch, s.port, s.vlan) = (d.history, d.switch, d.port, d.vlan)
        AND s.known_from <= d.known AND d.known < s.known_to AND s.valid_from <= d.as_of AND d.as_of < s.valid_to
    LEFT JOIN lldp far_l ON (far_l.history, far_l.switch, far_l.port) = (d.history, d.neighbor, d.neighbor_port)
        AND far_l.known_from <= d.known AND d.known < far_l.known_to AND far_l.valid_from <= d.as_of AND d.as_of < far_l.valid_to
        AND (far_l.neighbor_index > 0) = d.is_on_segment AND NOT d.is_wrong_neighbor
    LEFT JOIN lag far_g ON (far_g.history, far_g.switch, far_g.port) = (d.history, d.neighbor, d.neighbor_port) AND d.is_lag_member
        AND far_g.known_from <= d.known AND d.known < far_g.known_to AND far_g.valid_from <= d.as_of AND d.as_of < far_g.valid_to
    LEFT JOIN port far_p ON (far_p.history, far_p.switch, far_p.port) = (d.history, d.neighbor, coalesce(far_g.bundle, d.neighbor_port))
        AND far_p.known_from <= d.known AND d.known < far_p.known_to AND far_p.valid_from <= d.as_of AND d.as_of < far_p.valid_to
    LEFT JOIN stp far_s ON (far_s.history, far_s.switch, far_s.port, far_s.vlan) = (d.history, d.neighbor, coalesce(far_g.bundle, d.neighbor_port), d.vlan)
        AND far_s.known_from <= d.known AND d.known < far_s.known_to AND far_s.valid_from <= d.as_of AND d.as_of < far_s.valid_to
),

-- Each switch's forwarding decision for the destination: the usable link with the latest LLDP row.
egress AS MATERIALIZED (
    SELECT DISTINCT ON (id, switch) id, switch, port, neighbor, neighbor_port, termination
    FROM checked_link
    ORDER BY id, switch, termination <> '', lldp_valid_from DESC NULLS LAST, member, neighbor, neighbor_port, termination
),

-- Hop -1 is the source host, which is attached to the first switch. A frame never leaves by the port that it entered by:
-- if that port leads back to the previous switch the walk ends as a loop, and otherwise as a conflict.
walk (id, source_rank, source_switch, hop, switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT id, rank, switch, -1, switch, port, port, '', switch, port, ARRAY[]::text[] COLLATE "C" FROM source
    UNION ALL
    SELECT w.id, w.source_rank, w.source_switch, w.hop + 1, w.next_switch, w.next_port, coalesce(e.port, ''),
        CASE
            WHEN w.next_switch = ANY (w.visited) THEN 'loop'
            WHEN e.port = w.next_port AND e.termination = '' AND e.neighbor <> w.switch THEN 'conflict'
            ELSE coalesce(e.termination, 'flood')
        END,
        e.neighbor, e.neighbor_port, w.visited || w.next_switch
    FROM walk w
    LEFT JOIN egress e ON (e.id, e.switch) = (w.id, w.next_switch)
    WHERE w.termination = ''
),

-- Of several walks for one question, the answer is the first that reaches the destination, or else the first.
chosen_walk AS (
    SELECT DISTINCT ON (id) id, source_switch
    FROM walk
    WHERE termination <> ''
    ORDER BY id, termination <> 'reached', source_rank, source_switch
)

SELECT id, hop, switch, in_port, out_port, termination FROM walk JOIN chosen_walk USING (id, source_switch) WHERE hop >= 0
