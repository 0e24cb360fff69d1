-- The rows of the baseline tracer, and its answer to one question. Run it with: psql -X -f repro.sql
-- It uses temporary tables and rolls back, so it leaves nothing in the database.
\set ON_ERROR_STOP on
\set QUIET on
BEGIN;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL jit = off;

-- The built-in tracers' rows. Each is bitemporal:
--   valid_from, valid_to   when the fact held, in milliseconds of device time
--   known_from, known_to   when the tracer believed so, counted in reports ingested
-- Both ranges leave out their end. `history` keeps apart the histories, and their stretches, that are played together.

CREATE TEMPORARY TABLE port (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", port text COLLATE "C",
    access boolean, up boolean
) ON COMMIT DELETE ROWS;

CREATE TEMPORARY TABLE lldp (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", port text COLLATE "C",
    neighbor text COLLATE "C", neighbor_port text COLLATE "C", one_way boolean
) ON COMMIT DELETE ROWS;

CREATE TEMPORARY TABLE stp (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", port text COLLATE "C",
    vlan int, blocking boolean
) ON COMMIT DELETE ROWS;

CREATE TEMPORARY TABLE mac (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", port text COLLATE "C",
    vlan int, mac macaddr, last_seen bigint
) ON COMMIT DELETE ROWS;

CREATE TEMPORARY TABLE lag (
    valid_from bigint, valid_to bigint, known_from int, known_to int, history int, polled boolean,
    switch text COLLATE "C", port text COLLATE "C",
    bundle text COLLATE "C"
) ON COMMIT DELETE ROWS;

-- The questions to answer. `known` is how many reports had been ingested when each was asked.
CREATE TEMPORARY TABLE question (
    as_of bigint, id int, known int, history int, vlan int, src macaddr, dst macaddr
) ON COMMIT DELETE ROWS;

INSERT INTO port (switch, port, access, up, polled, valid_from, valid_to, known_from, known_to, history) VALUES
    ('a', '2', true, true, true, 9000, 9223372036854775807, 3, 2147483647, 0),
    ('a', '3', true, true, true, 9000, 9223372036854775807, 3, 2147483647, 0),
    ('b', '2', true, true, true, 5000, 9223372036854775807, 1, 2147483647, 0);

INSERT INTO lldp (switch, port, neighbor, neighbor_port, one_way, polled, valid_from, valid_to, known_from, known_to, history) VALUES
    ('b', '1', 'a', '1', false, true, 5000, 9223372036854775807, 1, 2147483647, 0);

INSERT INTO mac (switch, port, vlan, mac, last_seen, polled, valid_from, valid_to, known_from, known_to, history) VALUES
    ('a', '2', 1, '02:00:00:00:00:02', 9000, true, 9000, 9223372036854775807, 3, 2147483647, 0),
    ('a', '3', 1, '02:00:00:00:00:01', 9000, true, 9000, 9223372036854775807, 3, 2147483647, 0),
    ('b', '1', 1, '02:00:00:00:00:02', 5000, true, 5000, 9223372036854775807, 1, 2147483647, 0),
    ('b', '2', 1, '02:00:00:00:00:01', 407000, true, 5000, 9223372036854775807, 2, 2147483647, 0),
    ('b', '2', 1, '02:00:00:00:00:01', 5000, true, 5000, 9223372036854775807, 1, 2, 0);

INSERT INTO question (as_of, id, known, vlan, src, dst, history) VALUES
    (11000, 0, 3, 1, '02:00:00:00:00:01', '02:00:00:00:00:02', 0);

CREATE TEMPORARY VIEW walk (question, hop, switch, in_port, out_port, termination) AS
-- Follow the destination's MAC rows from the switch that has the source on an access port.
-- This checks neither whether a port is up, nor what the far end of a link says.
WITH RECURSIVE

-- Where each switch has each end of each question. A MAC row ages out 300 s after it was last seen.
-- A poll row is used only where there is no live stream row.
sighting AS MATERIALIZED (
    SELECT DISTINCT ON (q.id, q.is_dst, m.switch)
        q.id, q.is_dst, m.switch, m.port, m.last_seen, m.valid_from, q.history, q.known, q.as_of, q.vlan,
        coalesce(p.access, false) AS access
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
    FROM sighting
    WHERE NOT is_dst AND access
    ORDER BY id, last_seen DESC, valid_from DESC, switch
),

-- What each switch does with a frame for the destination. A missing STP row does not block.
-- A bundle leads where the first of its members with an LLDP row does.
egress AS MATERIALIZED (
    SELECT DISTINCT ON (d.id, d.switch)
        d.id, d.switch, d.port, l.neighbor, coalesce(far_g.bundle, l.neighbor_port) AS neighbor_port,
        CASE
            WHEN s.blocking THEN 'blocked'
            WHEN d.access THEN 'reached'
            WHEN l.neighbor IS NULL THEN 'dead_end'
            ELSE ''
        END AS termination
    FROM sighting d
    LEFT JOIN stp s ON (s.history, s.switch, s.port, s.vlan) = (d.history, d.switch, d.port, d.vlan)
        AND s.known_from <= d.known AND d.known < s.known_to AND s.valid_from <= d.as_of AND d.as_of < s.valid_to
    LEFT JOIN lag g ON (g.history, g.switch, g.bundle) = (d.history, d.switch, d.port)
        AND g.known_from <= d.known AND d.known < g.known_to AND g.valid_from <= d.as_of AND d.as_of < g.valid_to
    LEFT JOIN lldp l ON (l.history, l.switch, l.port) = (d.history, d.switch, coalesce(g.port, d.port))
        AND l.known_from <= d.known AND d.known < l.known_to AND l.valid_from <= d.as_of AND d.as_of < l.valid_to
    LEFT JOIN lag far_g ON (far_g.history, far_g.switch, far_g.port) = (g.history, l.neighbor, l.neighbor_port)
        AND far_g.known_from <= d.known AND d.known < far_g.known_to AND far_g.valid_from <= d.as_of AND d.as_of < far_g.valid_to
    WHERE d.is_dst
    ORDER BY d.id, d.switch, s.polled, l.polled, g.polled, g.port, far_g.polled
),

-- Hop -1 is the source host, whose cable leads to the first switch. A switch has one way out, so coming to it
-- again is leaving by the same port twice.
walk (id, hop, switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT id, -1, switch, port, port, '', switch, port, ARRAY[]::text[] COLLATE "C" FROM source
    UNION ALL
    SELECT w.id, w.hop + 1, w.next_switch, w.next_port, coalesce(e.port, ''),
        CASE WHEN w.next_switch = ANY (w.visited) THEN 'loop' ELSE coalesce(e.termination, 'flood') END,
        e.neighbor, e.neighbor_port, w.visited || w.next_switch
    FROM walk w
    LEFT JOIN egress e ON (e.id, e.switch) = (w.id, w.next_switch)
    WHERE w.termination = ''
)

SELECT id, hop, switch, in_port, out_port, termination FROM walk WHERE hop >= 0;

SELECT hop, switch, in_port, out_port FROM walk ORDER BY hop;

SELECT coalesce(max(termination), 'no_source') AS termination,
    coalesce(to_json(array_agg(switch ORDER BY hop)), '[]') AS path
FROM walk;

ROLLBACK;
