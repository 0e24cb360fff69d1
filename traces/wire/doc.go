// Package wire tests the simulated switches and the collector tracer from end to end. Its tests have a correct
// collector, which reads SNMP and gNMI and answers with the guarded tracer, and bugs to plant in that collector.
package wire
