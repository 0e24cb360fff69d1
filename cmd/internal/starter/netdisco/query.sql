-- Netdisco has no path tracer. This query walks the links that discover stored, between the ports of the hosts'
-- active nodes. Netdisco stores no MAC of an uplink and one STP state for each port, so the walk follows the spanning tree.
WITH RECURSIVE location AS (
    -- A node stays active after its host is unplugged, so it must also be in its switch's latest macsuck.
    SELECT node.mac, node.switch AS ip, node.port
    FROM node
    JOIN device ON device.ip = node.switch
    JOIN device_port ON (device_port.ip, device_port.port) = (node.switch, node.port)
    WHERE node.active AND node.vlan = $5::int::text AND node.time_last >= device.last_macsuck
        AND device_port.up = 'up' AND device_port.is_uplink IS NOT TRUE
), forwarding_port AS (
    -- remote_port is the LLDP port id, which some switches abbreviate: Gi1/0/1 for GigabitEthernet1/0/1.
    SELECT ip, port, remote_ip, remote_port,
        ARRAY[port, regexp_replace(port, '^([A-Za-z-]{2})[A-Za-z-]+(?=[0-9])', '\1')] AS spellings
    FROM device_port
    WHERE up = 'up' AND stp = 'forwarding'
), link AS (
    SELECT near.ip, near.port, far.ip AS remote_ip, far.port AS remote_port
    FROM forwarding_port AS near
    JOIN forwarding_port AS far ON (far.ip, far.remote_ip) = (near.remote_ip, near.ip)
    WHERE near.remote_port = ANY (far.spellings) AND far.remote_port = ANY (near.spellings)
), walk (ip, ips, in_ports, out_ports) AS (
    SELECT ip, ARRAY[ip], ARRAY[port], ARRAY[]::text[] FROM location WHERE mac = $3
    UNION ALL
    SELECT link.remote_ip, ips || link.remote_ip, in_ports || link.remote_port, out_ports || link.port
    FROM walk JOIN link USING (ip)
    WHERE link.remote_ip <> ALL (ips)
), path AS (
    SELECT ips, in_ports, out_ports || location.port AS out_ports
    FROM walk JOIN location USING (ip)
    WHERE location.mac = $4
), outcome AS (
    SELECT CASE
        WHEN NOT EXISTS (SELECT FROM location WHERE mac = $3) THEN 'no_source'
        WHEN NOT EXISTS (SELECT FROM location WHERE mac = $4) THEN 'flood'
        WHEN count(*) = 0 THEN 'dead_end'
        WHEN count(*) > 1 THEN 'conflict'
        ELSE 'reached'
    END AS termination
    FROM path
)
SELECT inventory.switch, hop.in_port, hop.out_port, termination
FROM outcome
LEFT JOIN path ON termination = 'reached'
LEFT JOIN unnest(ips, in_ports, out_ports) WITH ORDINALITY AS hop (ip, in_port, out_port, position) ON true
LEFT JOIN inventory ON inventory.address = hop.ip
ORDER BY hop.position;
