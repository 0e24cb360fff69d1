-- A small tracer to start from. It keeps every word that a switch has said, and believes the newest.
-- This file runs once, in an empty database. Its tables are UNLOGGED, which is faster, since a test needs no crash recovery.

-- When each switch sent a complete dump. A row that the dump leaves out is gone.
CREATE UNLOGGED TABLE dump (
    switch text,
    time timestamptz,
    seq bigint, -- the order of arrival, which settles a tie in time
    PRIMARY KEY (switch, time, seq)
);

-- What a report said about one row of a switch's tables. A delete has the row's key, and NULL for its values.
CREATE UNLOGGED TABLE word (
    switch text,
    key text, -- the row, such as 'port 7', 'lldp 7', 'stp 1 7' or 'mac 1 02:00:00:00:00:01'
    time timestamptz,
    seq bigint,
    port text,
    role text,
    up boolean,
    neighbor text,
    neighbor_port text,
    state text
);
CREATE INDEX ON word (key, switch, time, seq);

-- A switch's newest dump at a time. If it has sent none, this gives a dump that is older than every word.
CREATE FUNCTION last_dump(switch text, as_of timestamptz) RETURNS SETOF dump STABLE LANGUAGE sql AS $$
    SELECT $1, coalesce(time, '-infinity'), coalesce(seq, 0)
    FROM (SELECT) one_row
    LEFT JOIN (
        SELECT * FROM dump d
        WHERE d.switch = $1 AND d.time <= as_of
        ORDER BY d.time DESC, d.seq DESC
        LIMIT 1
    ) newest ON true
$$;

-- A row as it stood at a time: its newest word since its switch's last dump.
CREATE FUNCTION known(since dump, key text, as_of timestamptz) RETURNS SETOF word STABLE LANGUAGE sql AS $$
    SELECT * FROM word w
    WHERE w.key = $2 AND w.switch = since.switch AND (w.time, w.seq) >= (since.time, since.seq) AND w.time <= as_of
    ORDER BY w.time DESC, w.seq DESC
    LIMIT 1
$$;
