package collector_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

func TestReportsCarryTheirTransport(t *testing.T) {
	formatTransport := func(a *events.Arrival) string { return fmt.Sprint(a.Report.Transport, a.Report.Complete) }
	for scenario, expected := range map[string]string{
		"profile a fdbid,ifindex; poll a; poll b":                           "{ifindex,fdbid 0 false} true; {none 0 false} true",
		"profile a renumber; poll a; crash a; restart a; restart a; poll a": "{renumber 0 false} true; {renumber 1 false} true",
		"profile a replace; crash a; restart a; subscribe a":                "{replace 0 false} true",
		"poll a timeout 2; poll a truncate 2":                               "{none 0 true} false; {none 0 false} false",
	} {
		if actual := formatArrivals(t, scenario, formatTransport); actual != expected {
			t.Errorf("%s: got %s, expected %s", scenario, actual, expected)
		}
	}
}

func TestProfileAfterTheFirstReportIsAnError(t *testing.T) {
	_, err := collector.Trace(events.Header{}, fabrictest.ParseScenario(t, setup+"poll a; profile a ifindex")).ReadEvents()
	if err == nil || !strings.Contains(err.Error(), "must come before its first poll") {
		t.Errorf("got %v", err)
	}
}

func TestAWalkMixesRowsFromBeforeAndAfterAChange(t *testing.T) {
	formatFacts := func(a *events.Arrival) string { return fabrictest.FormatFacts(a.Report.Facts) }
	const oldPorts, newPorts = "port 1 = trunk up, port 2 = access up, ", "port 1 = trunk up, port 2 = access down, "
	const newMACs = "mac 01 vlan 1 = port 1, mac 02 vlan 1 = port 1"
	for scenario, expected := range map[string]string{
		"beginpoll a 2; move h1 b; poll a tables port,mac; poll a tables port,mac": oldPorts + newMACs + "; " + newPorts + newMACs,
		"beginpoll a 2; move h1 b; poll a tables mac":                              newMACs,
		"beginpoll a 2; move h1 b; crash a; restart a; poll a tables port,mac":     newPorts + newMACs,
	} {
		if actual := formatArrivals(t, scenario, formatFacts); actual != expected {
			t.Errorf("%s:\n     got %s\nexpected %s", scenario, actual, expected)
		}
	}
}
