-- The baseline tracer the usual way: B-tree indexes, a statement for each fact, and one for each query.
-- Statements are named, and set apart, by their "-- name:" lines.

-- name: schema
CREATE TEMPORARY TABLE fact (
    tbl int, vlan int, key text COLLATE "C", switch text COLLATE "C", polled boolean,
    port text COLLATE "C", neighbor text COLLATE "C", flag boolean, up boolean,
    valid_from bigint, valid_to bigint, last_seen bigint
);
CREATE INDEX ON fact (key, vlan, tbl, switch);
SET jit = off;
SET enable_seqscan = off;
SET plan_cache_mode = force_generic_plan;

-- name: dump index
CREATE INDEX ON fact (switch, polled, valid_to);

-- name: insert
INSERT INTO fact VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 9223372036854775807, $10);

-- name: apply
WITH line AS (
    SELECT ctid, *, NOT $11::boolean AND (port, neighbor, flag, up) = ($6::text, $7::text, $8::boolean, $9::boolean) AS same
    FROM fact WHERE (key, vlan, tbl, switch, polled) = ($3::text, $2::int, $1::int, $4::text, $5::boolean) AND valid_to > $10::bigint
        AND valid_from < valid_to
    ORDER BY valid_from LIMIT 1
), changed AS (
    UPDATE fact SET valid_to = CASE WHEN same THEN line.valid_to ELSE $10 END,
        last_seen = CASE WHEN same THEN greatest(line.last_seen, $10) ELSE line.last_seen END
    FROM line WHERE fact.ctid = line.ctid AND line.valid_from <= $10
)
INSERT INTO fact
SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10,
    coalesce((SELECT CASE WHEN valid_from <= $10 THEN valid_to ELSE valid_from END FROM line), 9223372036854775807), $10
WHERE NOT $11 AND NOT EXISTS (SELECT FROM line WHERE same AND valid_from <= $10);

-- name: close omitted
UPDATE fact SET valid_to = $3
WHERE switch = $1 AND polled = $2 AND valid_from <= $3 AND $3 < valid_to AND tbl || ' ' || vlan || ' ' || key <> ALL ($4::text[]);

-- name: walk
WITH RECURSIVE live AS NOT MATERIALIZED (
    SELECT * FROM fact WHERE valid_from <= $1::bigint AND $1 < valid_to AND (tbl <> 3 OR $1 - last_seen <= 300000)
), source AS (
    SELECT m.switch, m.port
    FROM (SELECT DISTINCT ON (switch) * FROM live WHERE (key, vlan, tbl) = ($2::text, $4::int, 3) ORDER BY switch, polled) m
    WHERE (SELECT flag FROM live WHERE (key, vlan, tbl, switch) = (m.port, 0, 0, m.switch) ORDER BY polled LIMIT 1)
    ORDER BY last_seen DESC, valid_from DESC, switch LIMIT 1
), walk (switch, in_port, out_port, termination, next_switch, next_port, visited) AS (
    SELECT switch, port, port, '', switch, port, ARRAY[]::text[] COLLATE "C" FROM source
    UNION ALL
    SELECT w.next_switch, w.next_port, coalesce(m.port, ''),
        CASE
            WHEN w.next_switch = ANY (w.visited) THEN 'loop'
            WHEN m.port IS NULL THEN 'flood'
            WHEN (SELECT flag FROM live WHERE (key, vlan, tbl, switch) = (m.port, $4, 2, m.switch) ORDER BY polled LIMIT 1) THEN 'blocked'
            WHEN (SELECT flag FROM live WHERE (key, vlan, tbl, switch) = (m.port, 0, 0, m.switch) ORDER BY polled LIMIT 1) THEN 'reached'
            WHEN l.neighbor IS NULL THEN 'dead_end'
            ELSE ''
        END,
        l.neighbor, l.port, w.visited || w.next_switch
    FROM walk w
    LEFT JOIN LATERAL (SELECT * FROM live WHERE (key, vlan, tbl, switch) = ($3::text, $4, 3, w.next_switch) ORDER BY polled LIMIT 1) m ON true
    LEFT JOIN LATERAL (SELECT * FROM live WHERE (key, vlan, tbl, switch) = (m.port, 0, 1, m.switch) ORDER BY polled LIMIT 1) l ON true
    WHERE w.termination = ''
)
SELECT switch, in_port, out_port, termination FROM walk WHERE visited <> '{}';
