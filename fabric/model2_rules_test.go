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
	// In pair, a and b are joined. In pairWithUplink, c has a LAG to both.
	pair           = twoSwitches + "switch c; mlag a b; link a:9 b:9;"
	pairWithUplink = pair + "link c:1 a:1 lag po1; link c:2 b:1 lag po1;"
	// In segment, port 1 of each of a, b and c is on one unmanaged switch.
	segment = twoSwitches + "switch c; switch hub unmanaged; link a:1 hub:z; link b:1 hub:y; link c:1 hub:x;"
	// In star, a is linked to b and c, h1 is on a, and the silent h2 is on b.
	star = twoSwitches + "switch c; link a:1 b:1; link a:2 c:1; host h1 a:3; host h2 b:2 silent;"
)

func buildScenario(t *testing.T, scenario string) *fabric.Network {
	t.Helper()
	return fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario))
}

// rowRule expects the rows that a scenario gives one table, which is written as "SWITCH TABLE".
type rowRule struct{ rule, scenario, table, expected string }

func checkRowRules(t *testing.T, rules []rowRule) {
	t.Helper()
	for _, c := range rules {
		switchName, tableName, _ := strings.Cut(c.table, " ")
		tables, err := events.ParseTableSet(tableName)
		if err != nil {
			t.Fatal(err)
		}
		n := buildScenario(t, c.scenario)
		switchIndex, _ := n.SwitchIndex(switchName)
		if actual := fabrictest.FormatFacts(n.SelectTables(switchIndex, tables)); actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", c.rule, actual, c.expected)
		}
	}
}

func TestAllowedVLANRows(t *testing.T) {
	const link = twoSwitches + "link a:1 b:1; host h1 b:2 vlan 10;"
	const lag = twoSwitches + "link a:1 b:1 lag po1; allow a:po1 5;"
	checkRowRules(t, []rowRule{
		{"the list is in the port row", link + "allow a:1 20-29,10", "a port", "port 1 = trunk up allows 10,20-29"},
		{"only allowed VLANs have stp rows", link + "allow a:1 10", "a stp", "stp 1 vlan 10 = forwarding"},
		{"the far end keeps its rows", link + "allow a:1 none", "b stp", "stp 1 vlan 1 = forwarding, stp 1 vlan 10 = forwarding"},
		{"either end cuts the VLAN", link + "allow b:1 1", "a mac", ""},
		{"all restores the default", link + "allow a:1 none; allow a:1 all", "a port", "port 1 = trunk up"},
		{"the list goes with the link", link + "allow a:1 none; link a:1 b:1", "a port", "port 1 = trunk up"},
		{"the list is on the LAG", lag + "link a:2 b:2 lag po1; host h1 b:1", "a port", "port 1 = trunk down, port 2 = trunk up, port po1 = trunk up allows 5"},
		{"the list goes with the last member", lag + "host h1 b:1", "a port", "port 1 = trunk down, port po1 = trunk down"},
		{"a port that receives no BPDU of an own tree forwards", triangle + "root a vlan 1; allow b:2 none", "c stp",
			"stp 1 vlan 1 = forwarding, stp 2 vlan 1 = forwarding"},
		{"the shared tree ignores the lists", triangle + "allow b:2 none", "c stp", "stp 1 vlan 1 = blocking, stp 2 vlan 1 = forwarding"},
	})
}

func TestMLAGRows(t *testing.T) {
	const split = pairWithUplink + "host h1 a:5 dual; down a b;"
	checkRowRules(t, []rowRule{
		{"mlag rows name the peer link and the shared ports", pairWithUplink + "host h1 a:5 dual; host h2 b:6", "b mlag",
			"mlag 5 = a shared, mlag 9 = a peer-link, mlag po1 = a shared"},
		{"a peer link that is a LAG has one row", twoSwitches + "link a b lag po9; link a b lag po9; mlag a b", "a mlag", "mlag po9 = b peer-link"},
		{"every peer link forwards", pair + "link a:8 b:8", "b stp", "stp 8 vlan 1 = forwarding, stp 9 vlan 1 = forwarding"},
		{"pairing resets the lists of the peer link", twoSwitches + "link a b; allow a:1 none; mlag a b", "a port", "port 1 = trunk up"},
		{"the pair has the id of the primary", twoSwitches + "switch c; switch d; mlag d a; link d a; link a:5 b; link b c; link c d:5", "a stp",
			"stp 1 vlan 1 = forwarding, stp 5 vlan 1 = forwarding"},
		{"a root on the secondary roots the pair", pair + "link c:1 a:2; link c:2 a:1; root c; root b", "c stp",
			"stp 1 vlan 1 = blocking, stp 2 vlan 1 = forwarding"},
		{"the primary wins a tie of port names", pair + "link c:1 b:1; link c:2 a:1", "c stp", "stp 1 vlan 1 = blocking, stp 2 vlan 1 = forwarding"},
		{"a LAG has one list", pairWithUplink + "allow a:po1 7", "b port", "port 1 = trunk up, port 9 = trunk up, port po1 = trunk up allows 7"},
		{"a peer that joins a LAG gets its list", pair + "link c a lag po1; allow b:po1 7; link c b lag po1", "b port",
			"port 1 = trunk up, port 9 = trunk up, port po1 = trunk up allows 7"},
		{"a peer uses its own member", pairWithUplink + "host h1 c", "b mac", "mac 01 vlan 1 = port po1"},
		{"a peer without one uses the lowest peer link", pairWithUplink + "link a:3 b:8; host h1 c; down b c", "b mac", "mac 01 vlan 1 = port 8"},
		{"a dual host gets a number that neither peer has used", pair + "host h1 a:1; host h2 b:2; host h3 a dual", "b mac",
			"mac 01 vlan 1 = port 9, mac 02 vlan 1 = port 2, mac 03 vlan 1 = port 3"},
		{"a link on either side detaches a dual host", pair + "host h1 a:5 dual; link b:5 c", "a port", "port 5 = access down, port 9 = trunk up"},
		{"a split secondary suspends its shared ports", split + "host h2 b:6", "b port",
			"port 1 = trunk down, port 5 = access down, port 6 = access up, port 9 = trunk down, port po1 = trunk down"},
		{"the far end of a suspended member is down", split, "c port", "port 1 = trunk up, port 2 = trunk down, port po1 = trunk up"},
		{"a failed member on the primary suspends too", split + "down a c", "c lldp", ""},
		{"a LAG on the secondary alone stays up", pair + "link c b lag po1; down a b", "c lldp", "lldp 1 = b:1"},
		{"the secondary keeps its ports after the primary crashes", split + "crash a", "c mac", "mac 01 vlan 1 = port po1"},
		{"working members block after memberstp", twoSwitches + "link a b lag po1; link a b lag po1; down a:2 b; memberstp a", "a stp",
			"stp 1 vlan 1 = blocking, stp po1 vlan 1 = forwarding"},
	})
}

func TestSegmentRows(t *testing.T) {
	checkRowRules(t, []rowRule{
		{"neighbors are indexed in order of creation", segment, "b lldp", "lldp 1 index 1 = a:1, lldp 1 index 3 = c:1"},
		{"a failed link keeps the other indexes", segment + "down hub a", "b lldp", "lldp 1 index 3 = c:1"},
		{"a crash takes every port down", segment + "crash hub", "b port", "port 1 = trunk down"},
		{"an unmanaged switch has no rows", segment, "hub port,lldp,stp,mac", ""},
		{"the lower port is designated", segment + "link a:2 hub", "a stp", "stp 1 vlan 1 = forwarding, stp 2 vlan 1 = blocking"},
		{"the lower port is the root port", segment + "link b:0 hub", "b stp", "stp 0 vlan 1 = forwarding, stp 1 vlan 1 = blocking"},
		{"a segment costs as much as a link", segment + "link a:2 b:2", "b stp", "stp 1 vlan 1 = forwarding, stp 2 vlan 1 = blocking"},
		{"a port that is not a root port blocks", segment + "link a:0 b:2", "b stp", "stp 1 vlan 1 = blocking, stp 2 vlan 1 = forwarding"},
	})
}

func TestEdgeDeviceRows(t *testing.T) {
	const hypervisor = twoSwitches + "host vm a:1 tagged; endpoint esx a:1;"
	checkRowRules(t, []rowRule{
		{"a tagged host makes an edge trunk without stp rows", hypervisor, "a port,lldp,stp", "port 1 = trunk up edge, lldp 1 = esx:eth0"},
		{"the host attached last sets the role", hypervisor + "host h1 a:1; detach h1", "a port", "port 1 = access up"},
		{"an emptied port keeps its role, and has no neighbor", hypervisor + "detach vm", "a port,lldp", "port 1 = trunk down edge"},
		{"the endpoint returns with the port", hypervisor + "detach vm; move vm a:1", "a lldp", "lldp 1 = esx:eth0"},
		{"a later endpoint replaces it", hypervisor + "endpoint phone a:1", "a lldp", "lldp 1 = phone:eth0"},
		{"a link removes the endpoint", hypervisor + "link a:1 b; move vm a:1", "a lldp", ""},
	})
}

func TestLearnedRows(t *testing.T) {
	const h1OnPort1, h1OnPort3, h2OnPort1 = "mac 01 vlan 1 = port 1", "mac 01 vlan 1 = port 3", ", mac 02 vlan 1 = port 1"
	const learned = star + "@100s send h2 h1;"
	checkRowRules(t, []rowRule{
		{"a silent host has no rows", star, "b mac", h1OnPort1},
		{"each bridge that the frame enters learns", learned, "a mac", h1OnPort3 + h2OnPort1},
		{"a known destination is not flooded", learned, "c mac", h1OnPort1},
		{"an unknown destination is flooded", star + "host h3 a silent; send h2 h3", "c mac", h1OnPort1 + h2OnPort1},
		{"a destination in another VLAN is unknown", star + "host h3 b vlan 2; send h2 h3; detach h3", "c mac", h1OnPort1 + h2OnPort1},
		{"a frame for the in port is dropped", star + "host h3 b:2; send h2 h3; detach h3", "a mac", h1OnPort3},
		{"every bridge on a segment learns", segment + "host h1 a; host h2 b silent; send h2 h1", "c mac", h1OnPort1 + h2OnPort1},
		{"a joined pair has one table", pair + "host h1 a:1 silent; host h2 a:2; send h1 h2; detach h2", "b mac", "mac 01 vlan 1 = port 9"},
		{"a row survives 299.999 s", learned + "@399.999s age a", "a mac", h1OnPort3 + h2OnPort1},
		{"a row expires at 300 s", learned + "@400s age a", "a mac", h1OnPort3},
		{"a send refreshes the row", learned + "@101s send h2 h1; @400s age a", "a mac", h1OnPort3 + h2OnPort1},
		{"age affects one bridge", learned + "@900s age b", "a mac", h1OnPort3 + h2OnPort1},
		{"the rows of a port go with its last host", learned + "move h2 c", "b mac", h1OnPort1},
		{"other bridges keep theirs", learned + "move h2 c", "a mac", h1OnPort3 + h2OnPort1},
		{"a row stays while its port is up", learned + "host h3 b:2 silent; detach h2", "b mac", h1OnPort1 + ", mac 02 vlan 1 = port 2"},
		{"a crash clears the table", "switch a; host h1 a silent; host h2 a silent; send h1 h2; crash a; restart a", "a mac", ""},
		{"a changed stp row clears the VLAN everywhere", learned + "down a c", "a mac", h1OnPort3},
		{"a change in another VLAN does not", learned + "root c vlan 2; allow c:1 1", "a mac", h1OnPort3 + h2OnPort1},
		{"a root that changes no row does not", learned + "root c", "a mac", h1OnPort3 + h2OnPort1},
		{"memberstp does not", star + "link a:2 c:1 lag po1; send h2 h1; memberstp a", "a mac", h1OnPort3 + h2OnPort1},
		{"mlag clears every row", learned + "switch d; switch e; mlag d e", "a mac", h1OnPort3},
	})
}

func TestTruePaths(t *testing.T) {
	const prunedTriangle = triangle + "host h1 b vlan 10; host h2 c vlan 10; allow a:2 1;"
	const moved = star + "send h2 h1; move h2 c:2;"
	for _, c := range []struct{ rule, scenario, expected string }{
		{"a blind switch forwards", "switch a; switch b blind; link a b; host h1 a; host h2 b", "2>a>1 1>b>2"},
		{"an own tree avoids a pruned trunk", prunedTriangle + "root a vlan 10", "3>b>2 1>c>3"},
		{"the shared tree is cut by one", prunedTriangle, ""},
		{"a frame takes any member", pairWithUplink + "host h1 c:5; host h2 a:5 dual", "5>c>po1 po1>a>5 | 5>c>po1 po1>b>5"},
		{"a frame takes either side of a dual source", pairWithUplink + "host h1 b:5 dual; host h2 c:5", "5>a>po1 po1>c>5 | 5>b>po1 po1>c>5"},
		{"a frame crosses the peer link only if it must", pairWithUplink + "host h1 c:5; host h2 b:5", "5>c>po1 po1>a>9 9>b>5 | 5>c>po1 po1>b>5"},
		{"a failed member is not taken", pairWithUplink + "host h1 c:5; host h2 b:5; down b c", "5>c>po1 po1>a>9 9>b>5"},
		{"two members on one switch are one path", twoSwitches + "link a b lag po1; link a b lag po1; host h1 a; host h2 b", "3>a>po1 po1>b>3"},
		{"a split isolates the secondary", pairWithUplink + "host h1 c:5; host h2 b:5; down a b", ""},
		{"a split leaves a dual host on the primary", pairWithUplink + "host h1 c:5; host h2 b:5 dual; down a b", "5>c>po1 po1>a>5"},
		{"a segment is crossed directly", segment + "host h1 b:2; host h2 c:2", "2>b>1 1>c>2"},
		{"that needs no designated port in the VLAN", segment + "host h1 b:2; host h2 c:2; allow a:1 none", "2>b>1 1>c>2"},
		{"edge devices change nothing", twoSwitches + "link a b; host h1 a; host h2 b tagged; endpoint esx b:2", "2>a>1 1>b>2"},
		{"an unknown destination is reached by flooding", star, "3>a>1 1>b>2"},
		{"a stale row loses the frame", moved, ""},
		{"aging ends that", moved + "@400s age a", "3>a>2 1>c>2"},
		{"so does a send", moved + "send h2 h1", "3>a>2 1>c>2"},
	} {
		n := buildScenario(t, c.scenario)
		paths, err := n.TruePaths(n.Host(0).VLAN, n.Host(0).MAC, n.Host(1).MAC)
		var texts []string
		for _, path := range paths {
			var hops []string
			for _, hop := range path {
				hops = append(hops, hop.In+">"+hop.Switch+">"+hop.Out)
			}
			texts = append(texts, strings.Join(hops, " "))
		}
		if actual := strings.Join(texts, " | "); actual != c.expected || err != nil {
			t.Errorf("%s: got %q (%v), expected %q", c.rule, actual, err, c.expected)
		}
	}
}

func TestTruePathLimit(t *testing.T) {
	// Each pair doubles the paths, so 12 pairs give the limit.
	scenario := "switch a0; switch b0; mlag a0 b0; link a0 b0; host h1 a0 dual;"
	for i := 1; i <= 12; i++ {
		scenario += fmt.Sprintf("switch a%d; switch b%[1]d; mlag a%[1]d b%[1]d; link a%[1]d b%[1]d; host d%[1]d a%[1]d dual;", i)
		for _, ends := range []string{"a%d a%d", "a%d b%d", "b%d a%d", "b%d b%d"} {
			scenario += fmt.Sprintf("link "+ends+" lag next:previous;", i-1, i)
		}
	}
	n := buildScenario(t, scenario)
	if paths, err := n.TruePaths(1, n.Host(0).MAC, n.Host(11).MAC); len(paths) != fabric.MaxTruePaths || err != nil {
		t.Errorf("12 pairs give %d paths (%v)", len(paths), err)
	}
	if _, err := n.TruePaths(1, n.Host(0).MAC, n.Host(12).MAC); err == nil || !strings.Contains(err.Error(), "4096 true paths from h1 to d12") {
		t.Errorf("13 pairs give the error %v", err)
	}
	if path := n.PathBetween("h1", "d12"); len(path) != 13 {
		t.Errorf("the first path is %v", path)
	}
}

func TestRejectedModel2InputsChangeNothing(t *testing.T) {
	const setup = pairWithUplink + "switch d blind; switch e; switch hub unmanaged; switch hub2 unmanaged; link d hub; link d:2 e:2 lag po2;" +
		"link a:2 d:3 lag po3; link c:po2 e:3; host h1 a:5; endpoint phone a:5;"
	for line, expected := range map[string]string{
		"poll d": "d is blind", "subscribe d": "d is blind",
		"allow a:9 1": "a:9 is part of a peer link", "allow a:1 1": "a:1 is a member of the LAG po1", "allow a:5 1": "a:5 is a host port",
		"allow a:7 1": "a:7 has no link", "allow hub:1 1": "hub is unmanaged",
		"mlag c c": "its own MLAG peer", "mlag c b": "b is already the MLAG peer of a", "mlag c hub": "hub is unmanaged",
		"mlag c d": "c:po2 and d:po2 cannot be one LAG", "host h2 c dual": "c has no MLAG peer", "move h1 c dual": "c has no MLAG peer",
		"link b e lag po3": "b:po3 is already connected to d:po3", "link c e lag po1": "c:po1 is already connected to a:po1",
		"move h1 b:po3": "b:po3 is a LAG", "link b e lag 5:po9": "b:5 is a port",
		"link hub hub2": "unmanaged switches hub and hub2", "link e hub lag po7": "cannot have a LAG", "host h2 hub": "hub is unmanaged",
		"mute d hub": "so mute cannot name it", "root hub": "so root cannot name it", "poll hub": "so poll cannot name it",
		"endpoint c a:5": "c is a switch", "switch phone": "phone is an endpoint", "endpoint esx a:9": "a:9 has no host",
		"send h1 h1": "two different hosts", "send h1 h9": "no host h9",
	} {
		inputs := fabrictest.ParseScenario(t, setup+line)
		n := buildScenario(t, setup)
		if _, err := n.Apply(&inputs[len(inputs)-1]); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected one with %q", line, err, expected)
		}
		if !reflect.DeepEqual(fabrictest.CollectTables(n), fabrictest.CollectTables(buildScenario(t, setup))) {
			t.Errorf("%s: the rejected input changed the network", line)
		}
	}
}

func TestModel2Views(t *testing.T) {
	n := buildScenario(t, pairWithUplink+"switch hub unmanaged; switch d blind; link c:3 hub; link d:3 hub; allow c:3 5;"+
		"host h1 b:5 dual tagged silent; endpoint esx b:5; down a b")
	lookupPort := func(switchName, portName string) fabric.Port {
		view, _ := n.LookupPort(switchName, portName)
		return view
	}
	mac := n.Host(0).MAC
	for rule, holds := range map[string]bool{
		"primary":          n.Switch(0).MLAGPeer == "b" && n.Switch(0).MLAGPrimary,
		"secondary":        n.Switch(1).MLAGPeer == "a" && !n.Switch(1).MLAGPrimary,
		"switch options":   n.Switch(3).Unmanaged && n.Switch(4).Blind,
		"host":             n.Host(0) == fabric.Host{Name: "h1", MAC: mac, VLAN: 1, Switch: "a", Port: "5", Dual: true, Tagged: true, Silent: true},
		"host port":        lookupPort("b", "5") == fabric.Port{Switch: "b", Name: "5", HostCount: 1, Edge: true, Endpoint: "esx", Suspended: true},
		"peer link":        lookupPort("b", "9").PeerLink && !lookupPort("b", "9").Suspended,
		"suspended LAG":    lookupPort("b", "po1").Suspended && !lookupPort("a", "po1").Suspended,
		"allowed VLANs":    lookupPort("c", "3").AllowedVLANs == "5",
		"attached to both": n.IsAttached(1, mac, "a", "5") && n.IsAttached(1, mac, "b", "5"),
		"LAG link":         n.HasLink("c", "po1", "a", "po1") && !n.HasLink("c", "po1", "b", "po1"),
		"segment link":     n.HasLink("c", "3", "d", "3") && !n.HasLink("c", "3", "c", "3"),
	} {
		if !holds {
			t.Errorf("the view is wrong: %s", rule)
		}
	}
}

func TestPortsDeclaredInAnyOrderAreSorted(t *testing.T) {
	const portCount = 1000
	history := fabric.NewHistory()
	scenario := "switch a;"
	for i := range portCount {
		scenario += fmt.Sprintf("host h%d a:%d;", i, 1+i*617%portCount)
	}
	for i, in := range fabrictest.ParseScenario(t, scenario+"host last a") {
		if err := history.Apply(&in); err != nil {
			t.Fatal(err)
		}
		if i%150 != 0 {
			continue
		}
		for _, count := range []int{i, i / 2} {
			rows := history.At(events.Time(count)*events.Second).SelectTables(0, events.NewTableSet(events.PortTable))
			if len(rows) != count || !slices.IsSortedFunc(rows, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) }) {
				t.Fatalf("the table of %d ports is %s", count, fabrictest.FormatFacts(rows))
			}
		}
	}
	if actual := history.Current().Host(portCount).Port; actual != "1001" {
		t.Errorf("the default port is %s", actual)
	}
}
