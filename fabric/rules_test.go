package fabric_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

const (
	twoSwitches = "switch a; switch b;"
	triangle    = twoSwitches + "switch c; link a b; link b c; link a c;"
	square      = twoSwitches + "switch c; switch d; link a c; link a b; link c d; link b d;"
)

func TestRowsOfTheFirstSwitch(t *testing.T) {
	const port, lldp, stp, mac, lag = events.PortTable, events.LLDPTable, events.STPTable, events.MACTable, events.LAGTable
	const twoMemberLAG = "link a b lag po1:po2; link a b lag po1:po2;"
	for _, c := range []struct {
		rule, scenario string
		table          events.Table
		expected       string
	}{
		{"an omitted port is the lowest never used", "host h1 a:2; host h2 a; detach h2; host h3 a", port,
			"port 1 = access down, port 2 = access up, port 3 = access up"},
		{"ports sort by length, then name", "host h1 a:10; host h2 a:e; host h3 a:9", port,
			"port 9 = access up, port e = access up, port 10 = access up"},
		{"a link is an up trunk", "link a b", port, "port 1 = trunk up"},
		{"a link replaces a link", "link a:1 b:1; link a:2 b:1", port, "port 1 = trunk down, port 2 = trunk up"},
		{"a link that replaces a failed one is up", "link a:1 b:1; down a b; link a:1 b:1", port, "port 1 = trunk up"},
		{"a link detaches every host", "host h1 a:1; host h2 a:1; link a:1 b", mac, ""},
		{"a move reattaches a detached host", "host h1 a:1; link a:1 b; move h1 b", mac, "mac 01 vlan 1 = port 1"},
		{"a host replaces a link", "link a:1 b:1; host h1 b:1", port, "port 1 = trunk down"},
		{"a host makes a trunk an access port", "link a:1 b:1; host h1 a:1", port, "port 1 = access up"},
		{"a shared port stays up for the last host", "host h1 a:1; host h2 a:1; detach h1", port, "port 1 = access up"},
		{"a move takes a new port", "host h1 a; move h1 a", port, "port 1 = access down, port 2 = access up"},
		{"down fails the oldest link", "link a:2 b; link a:1 b; down b a", port, "port 1 = trunk up, port 2 = trunk down"},
		{"down again means the same link", "link a b; link a b; down a b; down a b", port, "port 1 = trunk down, port 2 = trunk up"},
		{"up means the oldest link, even if it is up", "link a b; link a b; down a:2 b; up a b", port, "port 1 = trunk up, port 2 = trunk down"},
		{"one port picks the link", "link a b:7; link a b:8; down a b:8", port, "port 1 = trunk up, port 2 = trunk down"},
		{"up restores a link from either end", "link a b; down a b; up b a", port, "port 1 = trunk up"},
		{"a crash takes the far port down", "link a b; crash b", port, "port 1 = trunk down"},
		{"a crashed switch has no rows", "host h1 a; crash a", port, ""},
		{"a restart restores no failed link", "link a b; link a b; crash b; down a b; restart b", port, "port 1 = trunk down, port 2 = trunk up"},
		{"lldp has the trunks that are up", "host h1 a; link a b:x; link a b; down a:3 b", lldp, "lldp 2 = b:x"},
		{"stp has every VLAN named, in number order", "link a b; host h1 b vlan 10; root b vlan 9", stp,
			"stp 1 vlan 1 = forwarding, stp 1 vlan 9 = forwarding, stp 1 vlan 10 = forwarding"},
		{"mac sorts by VLAN, then address", "link a b; host h1 b vlan 2; host h2 a; host h3 b", mac,
			"mac 02 vlan 1 = port 2, mac 03 vlan 1 = port 1, mac 01 vlan 2 = port 1"},
		{"mac lacks a host in another partition", "host h1 b", mac, ""},
		{"mac lacks the hosts of a crashed switch", "link a b; host h1 b; crash b", mac, ""},
		{"a restart restores the MAC rows", "link a b; host h1 b; crash b; restart b", mac, "mac 01 vlan 1 = port 1"},
		{"a LAG is up while a member is", twoMemberLAG + "down a b", port, "port 1 = trunk down, port 2 = trunk up, port po1 = trunk up"},
		{"lldp names the members", twoMemberLAG, lldp, "lldp 1 = b:1, lldp 2 = b:2"},
		{"stp names the LAG", twoMemberLAG, stp, "stp po1 vlan 1 = forwarding"},
		{"mac names the LAG", twoMemberLAG + "host h1 b", mac, "mac 01 vlan 1 = port po1"},
		{"a failed member stays in the LAG, and a removed one leaves it", twoMemberLAG + "down a b; host h1 b:2", lag, "lag 1 = in po1"},
		{"a muted port still receives LLDP", "link a b; mute a b", lldp, "lldp 1 = b:1 one-way"},
		{"the neighbor of a muted port receives no LLDP", "link a b; mute b a", lldp, ""},
		{"replacing the link ends the mute", "link a b; mute b a; link a:1 b:1", lldp, "lldp 1 = b:1"},
	} {
		rows := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, twoSwitches+c.scenario)).Tables(0)
		rows = slices.DeleteFunc(rows, func(f events.Fact) bool { return f.Table != c.table })
		if actual := fabrictest.FormatFacts(rows); actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", c.rule, actual, c.expected)
		}
	}
}

func TestHostMACsAreSequential(t *testing.T) {
	scenario := "switch a;"
	for h := range 256 {
		scenario += fmt.Sprintf("host h%d a;", h)
	}
	n := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario))
	if actual := fmt.Sprint(n.Host(9).MAC, n.Host(255).MAC); actual != "02:00:00:00:00:0a 02:00:00:00:01:00" {
		t.Errorf("the 10th and 256th hosts are %s", actual)
	}
}

// listBlockedPorts returns the sorted ports of n that block in vlan.
func listBlockedPorts(n *fabric.Network, vlan events.VLAN) (ends []string) {
	for sw, rows := range fabrictest.CollectTables(n) {
		for _, f := range rows {
			if f.Blocking && f.VLAN == vlan {
				ends = append(ends, events.FormatEndpoint(sw, f.Port))
			}
		}
	}
	slices.Sort(ends)
	return ends
}

func TestBlockedPorts(t *testing.T) {
	for _, c := range []struct {
		rule, scenario string
		vlan           events.VLAN
		expected       string
	}{
		{"at equal distance the higher id blocks", triangle, 1, "c:1"},
		{"ids follow declaration, not names", "switch c; switch b; switch a; link a b; link b c; link a c", 1, "a:1"},
		{"the lower neighbour gives the root port, and the farther end blocks", square, 1, "d:1"},
		{"the neighbour's port decides, not one's own", twoSwitches + "link a:2 b:1; link a:1 b:2", 1, "b:1"},
		{"port 9 is lower than port 10", twoSwitches + "link a:10 b:1; link a:9 b:2", 1, "b:1"},
		{"root moves the tree", triangle + "root c", 1, "b:1"},
		{"an earlier root gets its own id back", triangle + "root c; root b", 1, "c:2"},
		{"a VLAN shares the common tree", triangle + "host h1 a vlan 2; root c", 2, "b:1"},
		{"a VLAN's root gives it a tree", triangle + "root b vlan 2", 2, "c:2"},
		{"a VLAN's root does not affect other VLANs", triangle + "root b vlan 2", 1, "c:1"},
		{"the shared root does not affect a VLAN with its own", triangle + "root b vlan 1; root c", 1, "c:2"},
		{"VLAN 1's root is not the common one", triangle + "host h1 a vlan 2; root b vlan 1", 2, "c:1"},
		{"a partition without the root elects its lowest id", triangle + "switch z; root z", 1, "c:1"},
		{"a crashed root is no root", triangle + "switch z; link z c; root z; crash z", 1, "c:1"},
		{"a restarted root is the root again", triangle + "switch z; link z c; root z; crash z; restart z", 1, "b:1"},
		{"a failed link opens the ring", triangle + "down a b", 1, ""},
	} {
		n := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, c.scenario))
		if actual := strings.Join(listBlockedPorts(n, c.vlan), " "); actual != c.expected {
			t.Errorf("%s: %q block, expected %q", c.rule, actual, c.expected)
		}
	}
}

func TestPaths(t *testing.T) {
	for _, c := range []struct{ rule, scenario, expected string }{
		{"the tree's path is not the shortest", "host h1 b; host h2 c", "3>b>1 1>a>2 2>c>3"},
		{"the path follows the VLAN's tree", "host h1 b vlan 2; host h2 c vlan 2; root c vlan 2", "3>b>2 1>c>3"},
		{"one switch is one hop", "host h1 b; host h2 b", "3>b>4"},
		{"one shared port is one hop", "host h1 b:7; host h2 b:7", "7>b>7"},
		{"none across VLANs", "host h1 b; host h2 b vlan 2", ""},
		{"none across partitions", "host h1 b; host h2 c; down a c; down b c", ""},
		{"none from a detached host", "host h1 b; host h2 c; detach h1", ""},
		{"none to a detached host", "host h1 b; host h2 c; detach h2", ""},
		{"none within a crashed switch", "host h1 b; host h2 b; crash b", ""},
		{"none to a host not yet declared", "host h1 b", ""},
	} {
		var hops []string
		for _, hop := range fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, triangle+c.scenario)).PathBetween("h1", "h2") {
			hops = append(hops, hop.In+">"+hop.Switch+">"+hop.Out)
		}
		if actual := strings.Join(hops, " "); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.rule, actual, c.expected)
		}
	}
}

func TestRejectedInputsChangeNothing(t *testing.T) {
	const setup = twoSwitches + "switch c; link a:1 b:1; link a:2 c:1; link a:5 b:5 lag po1; host h1 a; @10s host h2 c:1;"
	errorByLine := map[string]string{
		"switch a": "switch a is declared twice", "host h1 b": "host h1 is declared twice",
		"link a a": "to itself", "link a:8 a:9": "to itself",
		"down b c": "no link", "down a:2 b": "no link", "up a:1 b:2": "no link", "down a c": "no link",
		"host h3 a:po1": "is a LAG", "link c a:po1": "is a LAG", "link a c lag 1:po1": "is a port", "link a c lag po1": "MLAG",
		"move h9 a": "no host h9", "detach h9": "no host h9", "query h9 h1": "no host h9", "query h1 h9": "no host h9",
		"query h1 h1": "two different hosts", "query h1 h2 at 11.001s": "later than the query", "@9.999s poll a": "time goes back",
	}
	for _, line := range []string{
		"link a z", "link z a", "host h3 z vlan 7", "root z vlan 7", "down a z", "up z a", "move h1 z", "crash z", "restart z", "poll z",
		"subscribe z", "disconnect z", "hold z poll", "release z poll", "lose z stream", "restore z stream",
		"mute a z", "heartbeat z", "backdate z", "skew z 1s",
	} {
		errorByLine[line] = "no switch z"
	}
	for line, expected := range errorByLine {
		inputs := fabrictest.ParseScenario(t, setup+line+"; @20s host h3 a")
		rejectedIndex := len(inputs) - 2
		n := fabrictest.BuildNetwork(t, inputs[:rejectedIndex])
		if _, err := n.Apply(&inputs[rejectedIndex]); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected one with %q", line, err, expected)
		}
		reference := fabrictest.BuildNetwork(t, slices.Delete(slices.Clone(inputs), rejectedIndex, rejectedIndex+1))
		if _, err := n.Apply(&inputs[rejectedIndex+1]); err != nil || !reflect.DeepEqual(fabrictest.CollectTables(n), fabrictest.CollectTables(reference)) {
			t.Errorf("%s: the rejected input changed the network (%v)", line, err)
		}
	}
}

func TestMalformedLines(t *testing.T) {
	for line, expected := range map[string]string{
		"host h1 a vlan 0": "1 to 4094", "root a vlan 4095": "1 to 4094", "poll a truncate -1": "from 0",
		"@0.5ms poll a": "milliseconds", "@5 poll a": "not a time", "query h1 h2 at @5s": "not a time",
		"hold a snmp": "unknown source", "query h1 h2 expect luck": "unknown verdict", "flap a b": "unknown verb",
		"release a poll twice reversed": "unexpected reversed", "link a": "too few arguments", "switch a:1": "double quotes",
	} {
		if _, err := events.ParseLine(line, nil); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected one with %q", line, err, expected)
		}
	}
}

func TestDefaultTimes(t *testing.T) {
	var times []events.Time
	for _, in := range fabrictest.ParseScenario(t, "# first;; switch a; switch b # note; @12.5s poll a;; @12500ms poll b; poll a; @1m poll b") {
		times = append(times, in.Time)
	}
	if actual := fmt.Sprint(times); actual != "[0s 1s 12.5s 12.5s 13.5s 60s]" {
		t.Errorf("the times are %s", actual)
	}
}
