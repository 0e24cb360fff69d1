//go:build tools

package snmp_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// runNetSNMP returns the output lines of a Net-SNMP program, which reads no MIB and no configuration file.
func runNetSNMP(t *testing.T, program string, arguments ...string) (lines []string, err error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, append([]string{"-v2c", "-On", "-t", "60", "-r", "0"}, arguments...)...)
	directory := t.TempDir()
	command.Env = append(os.Environ(), "MIBS=", "SNMPCONFPATH="+directory, "SNMP_PERSISTENT_DIR="+directory)
	output, err := command.CombinedOutput()
	for line := range strings.Lines(string(output)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines, err
}

func TestNetSNMPReadsEveryTable(t *testing.T) {
	address := startAgent(t, makeAgentFor(t, makeReport())).String()
	expectedLines := map[string][]string{
		"public": {
			sysName + `.0 = STRING: "a"`,
			mib2 + ".1.2.0 = OID: .1.3.6.1.4.1.32473.1",
			mib2 + ".1.7.0 = INTEGER: 6",
			mib2 + ".2.1.0 = INTEGER: 9",
			ifDescr + `.2 = STRING: "Ethernet1"`,
			mib2 + ".2.2.1.3.1 = INTEGER: 161",
			mib2 + ".2.2.1.6.2 = Hex-STRING: 06 00 00 01 00 02",
			ifOperStatus + ".4 = INTEGER: 1",
			ifOperStatus + ".5 = INTEGER: 2",
			ifName + `.1000010 = STRING: "Vlan10"`,
			mib2 + ".31.1.1.1.15.2 = Gauge32: 1000",
			mib2 + ".31.1.2.1.3.1.2 = INTEGER: 1",
			mib2 + ".4.20.1.2.198.18.0.1 = INTEGER: 1000000",
			mib2 + ".4.20.1.3.10.0.175.254 = IpAddress: 255.255.240.0",
			mib2 + ".4.22.1.2.1000010.10.0.160.2 = Hex-STRING: 02 00 00 00 00 02",
			mib2 + ".17.1.1.0 = Hex-STRING: 06 00 00 01 00 00",
			basePortIndex + ".5 = INTEGER: 5",
			stpPortState + ".3 = INTEGER: 2",
			mib2 + ".17.2.19.1.3.5 = INTEGER: 1",
			mib2 + ".17.4.3.1.2.2.0.0.0.0.1 = INTEGER: 4",
			fdbPort + ".10.2.0.0.0.0.2 = INTEGER: 1",
			fdbPort + ".10.6.0.0.2.0.0 = INTEGER: 1", // switch b, on the LAG
			fdbPort + ".20.6.0.0.3.0.0 = INTEGER: 3", // switch c
			vlanFDBID + ".0.20 = Gauge32: 20",
			mib2 + ".17.7.1.4.2.1.4.0.10 = Hex-STRING: F8",
			mib2 + ".17.7.1.4.3.1.2.20 = STRING: \"(\"", // 0x28: bridge ports 3 and 5
			mib2 + ".17.7.1.4.3.1.4.10 = Hex-STRING: 10",
			mib2 + ".17.7.1.4.5.1.1.4 = Gauge32: 10",
			mib2 + `.47.1.2.1.1.4.20 = STRING: "public@20"`,
			lldpMIB + ".1.1.6.1.2.3 = INTEGER: 2",
			lldpMIB + `.1.3.7.1.3.2 = STRING: "Ethernet1"`,
			lldpMIB + ".1.3.8.1.5.1.4.198.18.0.1 = INTEGER: 1000000",
			lldpRemTable + ".1.5.0.2.1 = Hex-STRING: 06 00 00 02 00 00",
			lldpRemTable + `.1.7.0.3.1 = STRING: "Ethernet8"`,
			lldpRemTable + `.1.9.0.4.1 = STRING: "phone"`,
			lldpMIB + ".1.4.2.1.3.0.2.1.1.4.198.18.0.2 = INTEGER: 1",
			".1.2.840.10006.300.43.1.1.1.1.5.1 = INTEGER: 1",
			lagMembers + ".2 = INTEGER: 1",
			".1.3.6.1.4.1.9.9.46.1.6.1.1.4.1 = Hex-STRING: 00 20" + strings.Repeat(" 00", 14),
			mstpPortState + ".1.10.3 = INTEGER: 5",
			mstpPortState + ".1.20.3 = INTEGER: 4",
			".1.3.111.2.802.1.1.6.1.10.1.3.1.20 = Gauge32: 20",
		},
		"public@20": {stpPortState + ".3 = INTEGER: 5", mib2 + ".17.4.3.1.2.6.0.0.3.0.0 = INTEGER: 3"},
	}
	for _, program := range []string{"snmpwalk", "snmpbulkwalk"} {
		for community, expected := range expectedLines {
			lines, err := runNetSNMP(t, program, "-c", community, address, ".1")
			if err != nil {
				t.Fatalf("%s: %v: %q", program, err, lines)
			}
			for _, line := range expected {
				if !slices.Contains(lines, line) {
					t.Errorf("%s -c %s did not print %s", program, community, line)
				}
			}
		}
	}
}

func TestNetSNMPFailsOnTruncatedPoll(t *testing.T) {
	report := makeReport()
	report.Complete = false
	report.Facts = report.Facts[:12]
	address := startAgent(t, makeAgentFor(t, report)).String()
	for _, program := range []string{"snmpwalk", "snmpbulkwalk"} {
		lines, err := runNetSNMP(t, program, "-c", "public", address, fdbPort)
		if err == nil || !slices.Contains(lines, fdbPort+".10.2.0.0.0.0.1 = INTEGER: 4") || !strings.Contains(strings.Join(lines, " "), "genError") {
			t.Errorf("%s: %v: %q", program, err, lines)
		}
	}
}
