package telemetry

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSuzieQTablesMatchGoldenFile(t *testing.T) {
	tables := []string{readTestdata(t, "macs.json"), readTestdata(t, "lldp.json"), readTestdata(t, "interfaces.json")}
	if actual, expected := formatImport(Options{}, tables...), readTestdata(t, "suzieq.golden"); actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
	_, summary, _ := importTexts(Options{}, tables...)
	if expected := []TableCount{{"macs", 8, 3, 5}, {"lldp", 4, 2, 2}, {"interfaces", 10, 3, 7}}; !slices.Equal(summary.SuzieQ, expected) || summary.Rows != 22 || summary.Skipped != 8 {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestSuzieQPartialExportsAndNamespaces(t *testing.T) {
	macs, lldp := readTestdata(t, "macs.json"), readTestdata(t, "lldp.json")
	otherNamespace := strings.ReplaceAll(macs, `"lab"`, `"dc2"`)
	for _, test := range []struct {
		namespace string
		tables    []string
		expected  string
	}{
		{"", []string{macs}, "port Po1 = access up"},
		{"", []string{macs, lldp}, "lldp Et4 = core:Et9"},
		{"", []string{strings.Replace(macs, `"flags"`, `"active": false, "flags"`, 1)}, "mac 3c:fd:fe:00:00:0a vlan 10 = gone"},
		{"", []string{strings.Replace(macs, "dynamic", "static", 1), readTestdata(t, "interfaces.json")}, "mac 3c:fd:fe:00:00:0a vlan 10 = port Et3"},
		{"", []string{macs, otherNamespace}, "error: the SuzieQ rows have several namespaces: select one of dc2, lab [{Options.Namespace NAME}]"},
		{"dc2", []string{macs, otherNamespace}, "note: 8 SuzieQ rows of other namespaces (1: line 1)"},
		{"dc3", []string{macs}, "error: no SuzieQ row is in the namespace dc3 (the files have: lab) [{Options.Namespace }]"},
	} {
		if actual := formatImport(Options{Namespace: test.namespace}, test.tables...); !strings.Contains(actual, test.expected) {
			t.Errorf("got\n%sexpected %s", actual, test.expected)
		}
	}
}

func TestSuzieQPortModesAndStableRows(t *testing.T) {
	formatRow := func(hostname string, seconds int, members string) string {
		return fmt.Sprintf(`{"namespace":"lab","hostname":%q,"timestamp":%d,%s}`, hostname, 1700000000+seconds, members)
	}
	formatPort := func(hostname string, seconds int, name, mode string) string {
		return formatRow(hostname, seconds, fmt.Sprintf(`"ifname":%q,"state":"up","type":"ethernet","master":"bridge","portmode":%q`, name, mode))
	}
	formatMAC := func(hostname, port string) string {
		return formatRow(hostname, 0, fmt.Sprintf(`"vlan":1,"macaddr":"02:00:00:00:00:01","oif":%q`, port))
	}
	accessHost := formatPort("a", 0, "Et1", "access") + formatMAC("a", "Et1")
	trunkHost := formatPort("b", 0, "Et2", "trunk") + formatMAC("b", "Et2")
	phone := formatRow("a", 0, `"ifname":"Et1","peerHostname":"phone","peerIfname":"1"`)
	for text, expected := range map[string]string{
		accessHost + phone:     "port Et1 = access up\n  lldp Et1 = phone:1",
		accessHost + trunkHost: "port Et2 = trunk up\n",
		trunkHost:              "port Et2 = trunk up edge\n",
		accessHost + formatPort("a", 3600, "Et9", "access"): "23:13:20.000Z a partial poll, received 0s later\n  port Et1 = access up\n  port Et9 = access up\n  mac",
	} {
		if actual := formatImport(Options{}, text); !strings.Contains(actual, expected) {
			t.Errorf("got\n%sexpected %s", actual, expected)
		}
	}
}
