# Netdisco's settings, in place of environments/deployment.yml. The database is that of the PG* variables.
log: error
template: simple # the web front end is not loaded
session: simple
mibdirs: [rfc, net-snmp, cisco]
snmpver: 2
snmpforce_v2: ['group:__ANY__']
snmptimeout: 500000 # microseconds
snmp_fast_connect_timeout: 500000
snmpretries: 0
snmp_try_slow_connect: false
queue_neighbors: false
enable_python_worklets: false
dns:
  no: ['group:__ANY__']
host_groups:
  __LOOPBACK_ADDRESSES__: ['::1'] # the simulated switches are in 127.0.0.0/8, which Netdisco ignores by default
