-- This file runs once, in an empty database. Telegraf appends a row for each update and each delete.

CREATE TABLE metric (
    seq bigserial, -- the order of insertion, which breaks a tie in time
    time timestamp,
    tags jsonb, -- the switch, and the keys of the path
    fields jsonb -- the leaves, or {"operation": "delete"}
);
CREATE TABLE oper_status () INHERITS (metric);
CREATE TABLE interface_mode () INHERITS (metric);
CREATE TABLE lldp_neighbor () INHERITS (metric);
CREATE TABLE stp_state () INHERITS (metric);
CREATE TABLE mac_entry () INHERITS (metric);

CREATE TABLE marker (time timestamp, tags jsonb, fields jsonb);

-- The latest metric of each series, unless it is a delete.
CREATE VIEW current_metric AS
SELECT tableoid::regclass AS measurement, tags ->> 'switch' AS switch, time, tags, fields
FROM (
    SELECT DISTINCT ON (tableoid, tags) tableoid, * FROM metric ORDER BY tableoid, tags, time DESC, seq DESC
) latest
WHERE fields ->> 'operation' IS DISTINCT FROM 'delete';

CREATE VIEW port AS
SELECT s.switch, s.tags ->> 'name' AS port,
    s.fields ->> 'oper_status' = 'UP' AS up, m.fields ->> 'interface_mode' = 'ACCESS' AS access
FROM current_metric s JOIN current_metric m USING (tags)
WHERE s.measurement = 'oper_status'::regclass AND m.measurement = 'interface_mode'::regclass;

-- A neighbor's system name may have a domain. Its port id may be abbreviated, but its port description is not.
CREATE VIEW lldp AS
SELECT switch, tags ->> 'name' AS port,
    regexp_replace(fields ->> 'state/system_name', '\.falsepath\.invalid$', '') AS neighbor,
    fields ->> 'state/port_description' AS neighbor_port
FROM current_metric WHERE measurement = 'lldp_neighbor'::regclass;

CREATE VIEW stp AS
SELECT switch, (tags ->> 'vlan_id')::int AS vlan, tags ->> 'name' AS port, fields ->> 'port_state' = 'FORWARDING' AS forwarding
FROM current_metric WHERE measurement = 'stp_state'::regclass;

CREATE VIEW mac AS
SELECT switch, (tags ->> 'vlan')::int AS vlan, (tags ->> 'mac_address')::macaddr AS mac, fields ->> 'interface' AS port, time
FROM current_metric WHERE measurement = 'mac_entry'::regclass;
