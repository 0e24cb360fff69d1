package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/incident"
	"github.com/falsepath/falsepath/replayer/incident/capture"
)

type defaults = map[string]string

var oidReplacer = strings.NewReplacer("SYSNAME", "1.3.6.1.2.1.1.5.0", "IFNAME", "1.3.6.1.2.1.31.1.1.1.1", "IFENTRY", "1.3.6.1.2.1.2.2.1",
	"BASEPORT", "1.3.6.1.2.1.17.1.4.1.2", "FDBPORT", "1.3.6.1.2.1.17.7.1.2.2.1.2", "QVLAN", "1.3.6.1.2.1.17.7.1.4", "HOST", "2.0.0.0.0",
	"LLDP", "1.0.8802.1.1.2.1", "JUNIPER", "1.3.6.1.4.1.2636.3.48.1.3.1.1")

// describeImport returns a line for each report and each note of texts, or the error.
func describeImport(values defaults, texts ...string) string {
	reader, err := telemetry.NewReader(telemetry.Options{Defaults: values, Formats: capture.NewFormats()})
	if err != nil {
		return err.Error()
	}
	for _, text := range texts {
		if err := reader.Read("input", strings.NewReader(oidReplacer.Replace(text))); err != nil {
			return "error: " + err.Error()
		}
	}
	reports, summary, err := reader.BuildReports()
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, r := range reports {
		lines = append(lines, fmt.Sprintf("%s %s %v complete=%t %v", r.Switch, r.Time.Calendar().UTC().Format("04:05"), r.Tables.Names(), r.Complete, r.Facts))
	}
	for _, note := range summary.Notes {
		lines = append(lines, fmt.Sprint(note.Count, " ", note.Text))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "02:00:00:00:00:", "")
}

func checkContains(t *testing.T, name, actual string, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if !strings.Contains(actual, part) {
			t.Errorf("%s: got\n%s\nexpected it to contain %q", name, actual, part)
		}
	}
}

var atNine = defaults{"time": "2025-03-14T09:00:00Z"}

const snmpwalkText = `MIB search path: /usr/share/snmp/mibs
.1.3.6.1.2.1.1.1.0 = STRING: Switch software
second line
.1.3.6.1.2.1.1.3.0 = Timeticks: (4200) 0:00:42.00
.1.3.6.1.2.1.1.4.0 = ""
.1.3.6.1.2.1.1.6.0 = STRING: "rack \"4\"
row 2"
.SYSNAME = STRING: sw1
.IFENTRY.6.7 = STRING: 2:0:0:0:a:7
.IFENTRY.8.7 = INTEGER: up(1)
.IFNAME.7 = STRING: "Gi1"
.BASEPORT.129 = Wrong Type (should be INTEGER): Gauge32: 7
.FDBPORT.5.HOST.1 = INTEGER: 129
.QVLAN.2.1.3.0.20 = Gauge32: 5
.QVLAN.2.1.4.0.20 = Hex-STRING: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 
80 
.QVLAN.2.1.5.0.20 = Hex-STRING: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 
80 
.LLDP.3.7.1.2.1 = INTEGER: macAddress(3)
.LLDP.3.7.1.3.1 = Hex-STRING: 02 00 00 00 0A 07 
.LLDP.4.1.1.7.0.1.1 = STRING: "e1"
.LLDP.4.1.1.9.0.1.1 = STRING: "phone"
.LLDP.4.1.1.12.0.1.1 = BITS: 24 00 bridge(2) telephone(5) 
iso.3.6.1.2.1.99 = No Such Object available on this agent at this OID
End of MIB
`

const snmprecText = "SYSNAME|4x|737731\nIFNAME.7|4e|G\\x691\nBASEPORT.1|2|7\n"

func TestReadSnmpwalk(t *testing.T) {
	for name, text := range map[string]string{"LF": snmpwalkText, "CRLF": "\uFEFF" + strings.ReplaceAll(snmpwalkText, "\n", "\r\n")} {
		checkContains(t, name, describeImport(atNine, text), "sw1 00:00 [port lldp mac] complete=true",
			"port Gi1 = access up", "lldp Gi1 = phone:e1", "mac 01 vlan 20 = port Gi1", "1 varbinds without a value")
	}
	checkContains(t, "timeout", describeImport(atNine, snmpwalkText+"Timeout: No Response from sw1\n"), "complete=false", "1 error messages")
	checkContains(t, "default switch", describeImport(defaults{"time": atNine["time"], "switch": "core"}, snmpwalkText), "core 00:00")
}

func TestInferFDBMap(t *testing.T) {
	for _, test := range []struct{ name, varbinds, vlan, facts, note string }{
		{"listed", "FDBPORT.20.HOST.1|2|1\nQVLAN.3.1.1.20|4|staff", "", "[mac 01 vlan 20 = port Gi1]", "the device lists those VLANs"},
		{"VLAN interface", "FDBPORT.20.HOST.1|2|1\nIFNAME.9|4|Vlan20", "", "[mac 01 vlan 20 = port Gi1]", "the device lists those VLANs"},
		{"implied", "FDBPORT.20.HOST.1|2|1\nFDBPORT.30.HOST.2|2|1\nQVLAN.5.1.1.1|66|20", "", "mac 02 vlan 30", "1 FDB ids without dot1qVlanFdbId, read as VLAN ids because other"},
		{"unlisted", "FDBPORT.2.HOST.1|2|1\nQVLAN.3.1.1.20|4|staff", "", "[]", "1 forwarding entries that map to no single VLAN"},
		{"stated", "FDBPORT.2.HOST.1|2|1", "fdb", "[mac 01 vlan 2 = port Gi1]", ""},
		{"Juniper", "FDBPORT.131072.HOST.1|2|1\nJUNIPER.3.2|2|40\nJUNIPER.5.2|66|131072", "", "[mac 01 vlan 40 = port Gi1]", ""},
		{"Juniper index", "FDBPORT.196608.HOST.1|2|1\nJUNIPER.3.3|2|40\nJUNIPER.9.3|4x|<private>", "", "[mac 01 vlan 40 = port Gi1]", "1 varbinds whose values are redacted"},
		{"shared learning", "FDBPORT.1.HOST.1|2|1\nQVLAN.3.1.2.1|4x|40\nQVLAN.3.1.2.20|4x|80\nQVLAN.5.1.1.1|66|20", "", "[mac 01 vlan 20 = port Gi1]", "one FDB"},
		{"BRIDGE-MIB instance", "1.3.6.1.2.1.17.4.3.1.2.HOST.1|2|1", "7", "[mac 01 vlan 7 = port Gi1]", ""},
	} {
		actual := describeImport(defaults{"time": atNine["time"], "vlan": test.vlan}, snmprecText+test.varbinds)
		checkContains(t, test.name, actual, "sw1 00:00 [mac] complete=true", test.facts, test.note)
	}
}

const macEntry = "network-instances/network-instance[name=default]/fdb/mac-table/entries/entry[mac-address=02:00:00:00:00:01][vlan=10]"

const gnmicText = `{
  "source": "192.0.2.1:6030", "subscription-name": "s", "timestamp": 1741942800000000000,
  "prefix": "openconfig:interfaces/interface[name=Et1/1]",
  "updates": [
    {"Path": "state/oper-status", "values": {"state/oper-status": "UP"}},
    {"Path": "ethernet/switched-vlan", "values": {"ethernet/switched-vlan": {"openconfig-vlan:state": {"interface-mode": "ACCESS"}}}}
  ]
}
{"source": "192.0.2.1:6030", "subscription-name": "s", "timestamp": 1741942801000000000, "updates": [
  {"Path": "system/state/hostname", "values": {"system/state/hostname": "sw1"}},
  {"Path": "` + macEntry + `/interface/interface-ref/state/interface", "values": {"interface": "Et1/1"}}]}
{"sync-response": true}
{"source": "192.0.2.1:6030", "subscription-name": "s", "timestamp": 1741942805000000000, "deletes": ["` + macEntry + `"]}
`

func TestReadGnmicJSON(t *testing.T) {
	checkContains(t, "one device", describeImport(nil, gnmicText),
		"sw1 00:01 [port mac] complete=true [port Et1/1 = access up mac 01 vlan 10 = port Et1/1]", "sw1 00:05", "complete=false [mac 01 vlan 10")
	rotated := `{"source": "192.0.2.1:6030", "timestamp": 1741942809000000000, "updates": [
		{"Path": "interfaces/interface[name=Et1/1]/state/oper-status", "values": {"": "DOWN"}}]}`
	checkContains(t, "rotated file", describeImport(nil, gnmicText, rotated), "sw1 00:09", "[port Et1/1 = access down]")
	actual := describeImport(nil, strings.Replace(rotated, "192.0.2.1", "sw2", 1)+gnmicText)
	checkContains(t, "two devices", actual, "sw2 00:09", "1 sync responses", "without a VLAN mode")
	if strings.Contains(actual, "complete=true") {
		t.Errorf("a sync response was attributed to one of two devices:\n%s", actual)
	}
}

// formatTaggedMessages returns messages in the format of tool that add a MAC entry by a replacement, and then delete it.
func formatTaggedMessages(tool string) string {
	const gnmicTags = `"tags": {"source": "sw1:57400", "network-instance_name": "default", "entry_mac-address": "02:00:00:00:00:01", "entry_vlan": "10"}`
	const entryPath = "/network-instances/network-instance/fdb/mac-table/entries/entry"
	const telegrafTags = `"tags": {"source": "sw1", "path": "openconfig:` + entryPath + `", "name": "default", "mac_address": "02:00:00:00:00:01", "vlan": "10"}`
	lines := map[string][2]string{
		"gnmic": {
			`[{"timestamp": 174194280%d000000000, ` + gnmicTags + `, "values": {"` + entryPath + `/interface/interface-ref/state/interface": "e1"}}]`,
			`[{"timestamp": 174194280%d000000000, ` + gnmicTags + `, "deletes": ["` + entryPath + `"]}]`,
		},
		"Telegraf": {
			`{"fields": {"interface/interface_ref/state/interface": "e1", "state/age": 3}, ` + telegrafTags + `, "timestamp": 174194280%d000}`,
			`{"metrics": [{"fields": {"operation": "delete"}, ` + telegrafTags + `, "timestamp": 174194280%d000}]}`,
		},
	}[tool]
	return fmt.Sprintf(lines[0], 1) + fmt.Sprintf(lines[1], 1) + "\n" + fmt.Sprintf(lines[1], 2)
}

const portMetrics = `{"fields": {"oper_status": "UP"}, "tags": {"source": "sw1", "name": "e1"}, "timestamp": 1741942801}
		{"fields": {"oper_status": "DOWN"}, "tags": {"source": "sw1", "name": "e1", "index": "5"}, "timestamp": 1741942801}`

func TestReadTaggedFormats(t *testing.T) {
	for _, tool := range []string{"gnmic", "Telegraf"} {
		checkContains(t, tool, describeImport(nil, formatTaggedMessages(tool)), "sw1 00:01", "[mac 01 vlan 10 = port e1]\nsw1 00:02")
	}
	checkContains(t, "subinterface", describeImport(nil, portMetrics), "[port e1 = trunk up]", "1 gNMI updates and deletes", "1 Telegraf fields without a path")
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	const entry = "FDBPORT.1.HOST.1|2|1\n"
	for text, expected := range map[string]string{
		snmprecText + "IFNAME.8|4x|7":                     `line 4: "7" is not pairs of hexadecimal digits`,
		snmprecText + "BASEPORT.2|2|x":                    `line 4: "x" is not an integer`,
		snmprecText + "1.3.x|2|1":                         `line 4: "1.3.x" is not a numeric OID`,
		snmprecText + "1.3.6":                             `line 4: "1.3.6" is not of the form`,
		snmprecText:                                       "error: the walk has no port status",
		entry:                                             "error: the walk has no sysName",
		".SYSNAME = STRING: \"sw1\n":                      "line 1: the string has no closing quote",
		".BASEPORT.1 = INTEGER: 1\nrest\n":                `line 2: "rest" is not of the form`,
		"IF-MIB::ifName.1 = STRING: e1\n":                 "snmpwalk -On",
		gnmicText + `{"source": `:                         "line 14: the message is not JSON",
		gnmicText + `{"deletes": ["a"]}`:                  "line 14: timestamp",
		strings.Replace(gnmicText, "Et1/1]", "Et1/1", 1):  "is not a gNMI path",
		"Vlan    Mac Address       Type        Ports\n":   "The supported formats are",
		"sw1#show mac address-table\nLegend: a, b, c\n":   "The supported formats are",
		"  10    0200.0000.0001    DYNAMIC     Gi1/0/1\n": "The supported formats are",
	} {
		checkContains(t, text, describeImport(atNine, text), expected)
	}
	actual := describeImport(defaults{"time": atNine["time"], "switch": "a"}, snmprecText+entry, "SYSNAME|4|sw2\n"+entry)
	checkContains(t, "two systems", actual, "would merge the walks of sw1 and sw2")
	actual = describeImport(atNine, snmprecText+entry+"LLDP.3.2.0|4|a", snmprecText+entry+"LLDP.3.2.0|4|b")
	checkContains(t, "one sysName", actual, "the sysName sw1 and another chassis id")
}

func TestReadKeepsCSVBelowCommandTitle(t *testing.T) {
	actual := describeImport(atNine, "sw1#show mac address-table\nswitch,source,table,vlan,mac,port,time\nsw1,poll,mac,10,02:00:00:00:00:01,e1,\n")
	checkContains(t, "CSV", actual, "mac 01 vlan 10 = port e1")
}

func TestImportDatesWalkByModificationTime(t *testing.T) {
	directory := t.TempDir()
	options := incident.ImportOptions{OutputPath: filepath.Join(directory, "first.trace")}
	modified := time.Date(2025, 3, 14, 9, 1, 0, 0, time.UTC)
	for i, text := range []string{snmpwalkText, gnmicText} {
		path := filepath.Join(directory, fmt.Sprint("capture", i))
		if err := os.WriteFile(path, []byte(oidReplacer.Replace(text)), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, modified, modified); err != nil {
			t.Fatal(err)
		}
		options.InputPaths = append(options.InputPaths, path)
	}
	if _, err := incident.Import(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	reopened, err := incident.Import(t.Context(), incident.ImportOptions{InputPaths: []string{options.OutputPath}, OutputPath: filepath.Join(directory, "second.trace")})
	if err != nil {
		t.Fatal(err)
	}
	if _, last := reopened.Incident.TimeRange(); !last.Calendar().Equal(modified) {
		t.Errorf("the last report is at %v, expected %v", last.Calendar(), modified)
	}
}
