package snmp_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

// parseVarbinds reads items of the form OID=VALUE. A value is an integer, or a Go string literal without spaces.
func parseVarbinds(t *testing.T, text string) (varbinds []gosnmp.SnmpPDU) {
	t.Helper()
	text = strings.NewReplacer("IF", mib2+".2.2.1", "NAME", ifName, "QBRIDGE", mib2+".17.7.1", "BRIDGE", mib2+".17", "FDB", fdbTable+".1",
		"REM", lldpRemTable+".1", "LOC", lldpMIB+".1.3.7.1", "HOST", "2.0.0.0.0", "AGG", lagMembers).Replace(text)
	for item := range strings.FieldsSeq(text) {
		name, literal, _ := strings.Cut(item, "=")
		if number, err := strconv.Atoi(literal); err == nil {
			varbinds = append(varbinds, gosnmp.SnmpPDU{Name: name, Value: number})
			continue
		}
		value, err := strconv.Unquote(literal)
		if err != nil {
			t.Fatalf("%s: %v", item, err)
		}
		varbinds = append(varbinds, gosnmp.SnmpPDU{Name: name, Value: []byte(value)})
	}
	return varbinds
}

func TestDecodeWalk(t *testing.T) {
	// Bridge port 1 is ifIndex 2, and bridge port 2 is ifIndex 1.
	const interfaces = `NAME.1="p" NAME.2="q" NAME.3="r" BRIDGE.1.4.1.2.1=2 BRIDGE.1.4.1.2.2=1 BRIDGE.1.4.1.2.3=3 `
	const neighbor = ` REM.9.0.1.1="b" REM.7.0.1.1="x" `
	type omitted = map[snmp.Omission]int
	for _, test := range []struct {
		name, varbinds string
		options        snmp.DecodeOptions
		expected       string
		omitted        omitted
	}{
		{name: "bridge ports, FDB ids and a length prefix", varbinds: `QBRIDGE.4.2.1.3.0.20=5 FDB.2.5.HOST.1=1 FDB.2.5.6.HOST.2=2`,
			expected: "mac 01 vlan 20 = port q; mac 02 vlan 20 = port p"},
		{name: "unusable entries", varbinds: `QBRIDGE.4.2.1.3.0.20=5 FDB.2.5.HOST.1=1 FDB.3.5.HOST.1=4 FDB.2.5.HOST.2=1 FDB.3.5.HOST.2=2
			FDB.2.5.HOST.3=0 FDB.2.5.HOST.4=9 FDB.2.20.HOST.5=1 FDB.2.5.HOST=1 FDB.2.5.HOST.256=1 FDB.2.5.HOST.6=1 FDB.2.5.6.HOST.6=2`,
			options: snmp.DecodeOptions{FDBIDIsVLAN: true}, expected: "mac 06 vlan 20 = port q",
			omitted: omitted{snmp.SelfEntry: 1, snmp.InvalidEntry: 1, snmp.EntryWithoutPort: 1, snmp.UnmappedEntryPort: 1,
				snmp.UnmappedEntryVLAN: 1, snmp.MalformedRow: 2, snmp.DuplicateEntry: 1}},
		{name: "no FDB map", varbinds: `FDB.2.5.HOST.1=1`, omitted: omitted{snmp.UnmappedEntryVLAN: 1}},
		{name: "FDB ids stated to be VLAN ids", varbinds: `FDB.2.5.HOST.1=1 FDB.2.65541.HOST.2=1`, options: snmp.DecodeOptions{FDBIDIsVLAN: true},
			expected: "mac 01 vlan 5 = port q", omitted: omitted{snmp.UnmappedEntryVLAN: 1}},
		{name: "shared learning", varbinds: `QBRIDGE.4.2.1.3.0.10=1 QBRIDGE.4.2.1.3.0.20=1 QBRIDGE.4.2.1.4.0.10="\x40" QBRIDGE.4.2.1.4.0.20="\xc0"
			FDB.2.1.HOST.1=1 FDB.2.1.HOST.2=2`, expected: "mac 01 vlan 20 = port q", omitted: omitted{snmp.UnmappedEntryVLAN: 1}},
		{name: "BRIDGE-MIB of an unknown VLAN", varbinds: `BRIDGE.4.3.1.2.HOST.1=1 BRIDGE.4.3.1.2.HOST.2=2 QBRIDGE.4.3.1.2.30="\x80" BRIDGE.2.15.1.3.1=5`,
			expected: "mac 01 vlan 30 = port q", omitted: omitted{snmp.UnmappedEntryVLAN: 1, snmp.UnmappedSTPRow: 1}},
		{name: "BRIDGE-MIB of a stated VLAN", varbinds: `BRIDGE.4.3.1.2.HOST.1=1 BRIDGE.2.15.1.3.1=5 BRIDGE.2.15.1.3.2=4 BRIDGE.2.15.1.3.3=1`,
			options: snmp.DecodeOptions{VLAN: 7}, omitted: omitted{snmp.DisabledSTPRow: 1},
			expected: "stp p vlan 7 = blocking; stp q vlan 7 = forwarding; mac 01 vlan 7 = port q"},
		{name: "roles from port lists", varbinds: `IF.8.1=7 IF.8.2=1 IF.8.3=1 QBRIDGE.4.3.1.2.10="\xc0" QBRIDGE.4.3.1.4.10="\x80"
			QBRIDGE.4.3.1.2.20="\x00" QBRIDGE.4.3.1.4.20="\x00"`,
			expected: "port p = trunk down allows 10; port q = access up", omitted: omitted{snmp.PortWithoutRole: 1}},
		{name: "a link to a switch is a trunk, and one to a telephone is not", varbinds: `IF.8.1=1 IF.8.2=1 QBRIDGE.4.3.1.2.1="\xc0" QBRIDGE.4.3.1.4.1="\xc0"
			LOC.3.1="p" LOC.3.2="q" REM.12.0.1.1="\x28" REM.9.0.2.1="c" REM.7.0.2.1="y" REM.12.0.2.1="\x24"` + neighbor,
			expected: "port p = trunk up; port q = access up; lldp p = b:x; lldp q = c:y"},
		{name: "repeated names", varbinds: `NAME.1="e" NAME.2="e" IF.2.1="first" AGG.1=3 AGG.2=3 AGG.3=3 AGG.4=3`,
			expected: `lag "e#2" = in r; lag first = in r`, omitted: omitted{snmp.UnmappedLAGMember: 1}},
		{name: "ifStackTable", varbinds: `IF.3.3=161 IF.3.1=6 IF.3.2=53 ` + mib2 + `.31.1.2.1.3.3.1=1 ` + mib2 + `.31.1.2.1.3.3.2=1`, expected: "lag p = in r"},
		{name: "local port by MAC", varbinds: `IF.6.3="abcdef" LOC.2.1=3 LOC.3.1="abcdef"` + neighbor, expected: "lldp r = b:x"},
		{name: "local port by alias", varbinds: mib2 + `.31.1.1.1.18.3="p" LOC.2.1=1 LOC.3.1="p"` + neighbor, expected: "lldp r = b:x"},
		{name: "local port by description", varbinds: `LOC.2.1=7 LOC.3.1="526" LOC.4.1="r"` + neighbor, expected: "lldp r = b:x"},
		{name: "local port by number", varbinds: `REM.9.0.3.1="c" REM.7.0.3.1="y"` + neighbor, expected: "lldp r = c:y", omitted: omitted{snmp.UnmappedNeighbor: 1}},
		{name: "id subtypes", varbinds: `
			REM.4.0.3.1=4 REM.5.0.3.1="abcdef" REM.6.0.3.1=3 REM.7.0.3.1="AA-BB-CC-DD-EE-FF"
			REM.4.0.3.2=5 REM.5.0.3.2="\x01\xc0\x00\x02\x01" REM.6.0.3.2=3 REM.7.0.3.2="abcdef" REM.8.0.3.2="eth0"
			REM.4.0.3.3=7 REM.5.0.3.3="abcdef" REM.6.0.3.3=7 REM.7.0.3.3="526" REM.8.0.3.3="ge-0/0/1"
			REM.4.0.3.4=1 REM.5.0.3.4="\xff\x01" REM.6.0.3.4=6 REM.7.0.3.4="\x00\x07"
			REM.9.0.3.5="b\x00" REM.6.0.3.5=5 REM.7.0.3.5="Gi1" REM.8.0.3.5="uplink"
			REM.9.0.3.6="c" REM.6.0.3.6=4 REM.7.0.3.6="\x01\xc0\x00\x02\x02" REM.9.0.3.7="d"`,
			expected: `lldp r index 1 = "61:62:63:64:65:66":"aa:bb:cc:dd:ee:ff"; lldp r index 2 = 192.0.2.1:eth0; lldp r index 3 = abcdef:ge-0/0/1; ` +
				`lldp r index 4 = ff01:0007; lldp r index 5 = b:Gi1; lldp r index 6 = c:192.0.2.2`, omitted: omitted{snmp.UnnamedNeighbor: 1}},
		{name: "a row repeated by its TimeFilter", varbinds: `REM.9.0.3.8="b" REM.7.0.3.8="x" REM.9.50.3.8="b" REM.7.50.3.8="x"`, expected: "lldp r = b:x"},
	} {
		walk, err := snmp.DecodeWalk(parseVarbinds(t, interfaces+test.varbinds), test.options)
		if err != nil {
			t.Fatal(err)
		}
		actual := make([]string, len(walk.Facts))
		for i, fact := range walk.Facts {
			actual[i] = strings.ReplaceAll(fact.String(), "02:00:00:00:00:", "")
		}
		if strings.Join(actual, "; ") != test.expected || !maps.Equal(walk.Omitted, test.omitted) {
			t.Errorf("%s: got %q and %v, expected %q and %v", test.name, strings.Join(actual, "; "), walk.Omitted, test.expected, test.omitted)
		}
	}
}

func TestDecodeWalkListsTablesWhoseRowsWereOmitted(t *testing.T) {
	walk, err := snmp.DecodeWalk(parseVarbinds(t, `FDB.2.5.HOST.1=1 REM.9.0.1.1="b" `+sysName+`.0="sw.example"`), snmp.DecodeOptions{})
	if err != nil || walk.SystemName != "sw.example" || len(walk.Facts) != 0 || !slices.Equal(walk.Tables, []events.Table{events.LLDPTable, events.MACTable}) {
		t.Errorf("got %+v, %v", walk, err)
	}
}

func TestDecodeWalkRejectsSymbolicOID(t *testing.T) {
	if _, err := snmp.DecodeWalk(parseVarbinds(t, `sysName.0="a"`), snmp.DecodeOptions{}); err == nil {
		t.Error("sysName.0 was accepted")
	}
}
