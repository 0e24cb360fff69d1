package generate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

func generateNetwork(t *testing.T, f generate.Fabric, seed uint64) *fabric.Network {
	return fabrictest.BuildNetwork(t, fabrictest.ReadInputs(t, generate.Trace(&generate.Config{Fabric: f}, seed)))
}

// formatDegrees returns one digit for each switch of n: its link count.
func formatDegrees(n *fabric.Network) string {
	switchCount, _ := n.Size()
	digits := []byte(strings.Repeat("0", switchCount))
	for _, link := range n.Links() {
		for _, name := range []string{link.Switch, link.Peer} {
			sw, _ := n.SwitchIndex(name)
			digits[sw]++
		}
	}
	return string(digits)
}

func TestShapes(t *testing.T) {
	for _, c := range []struct {
		shape     generate.Shape
		degrees   string
		firstEdge int
	}{
		{generate.Mesh, "44444", 0},
		{generate.Ring, "222222", 0},
		{generate.LeafSpine, "66" + "222222", 2},
		{generate.FatTree, "4444" + "44444444" + "22222222", 12},
	} {
		n := generateNetwork(t, generate.Fabric{Shape: &c.shape, Switches: new(len(c.degrees)), Hosts: new(40)}, 1)
		if actual := formatDegrees(n); actual != c.degrees {
			t.Errorf("%s: the switches have %s links, expected %s", c.shape, actual, c.degrees)
		}
		for h := range 40 {
			if sw, _ := n.SwitchIndex(n.Host(h).Switch); sw < c.firstEdge {
				t.Errorf("%s: %+v is not at the edge", c.shape, n.Host(h))
			}
		}
	}
}

func TestEveryShapeIsConnectedAtEverySize(t *testing.T) {
	for _, shape := range []generate.Shape{generate.Random, generate.Mesh, generate.Ring, generate.LeafSpine, generate.FatTree} {
		for size := 1; size <= 50; size++ {
			n := generateNetwork(t, generate.Fabric{Shape: &shape, Switches: &size, Hosts: new(2), ExtraLinks: new(0.0)}, uint64(size))
			tables := fabrictest.CollectTables(n)
			for sw, rows := range tables {
				if len(tables) != size || !slices.ContainsFunc(rows, func(f events.Fact) bool { return f.MAC == n.Host(0).MAC }) {
					t.Fatalf("a %s of %d has %d switches, and the first host must reach %s", shape, size, len(tables), sw)
				}
			}
		}
	}
}

func TestExtraLinksIsAProbabilityPerPair(t *testing.T) {
	for probability, expected := range map[float64][2]int{0: {39, 39}, 0.2: {39 + 120, 39 + 180}, 1: {780, 780}} {
		if links := len(generateNetwork(t, generate.Fabric{Switches: new(40), ExtraLinks: &probability}, 1).Links()); links < expected[0] || links > expected[1] {
			t.Errorf("a probability of %v gives %d links, expected %d to %d", probability, links, expected[0], expected[1])
		}
	}
}

func TestHostsUseVLANsRoundRobinAndMaySharePorts(t *testing.T) {
	for probability, expectedPortCount := range map[float64]int{0: 7, 1: 1} {
		n := generateNetwork(t, generate.Fabric{Hosts: new(7), VLANs: new(3), MultiHostPorts: &probability}, 1)
		vlans := ""
		ports := map[string]bool{}
		for h := range 7 {
			vlans += fmt.Sprint(n.Host(h).VLAN)
			ports[events.FormatEndpoint(n.Host(h).Switch, n.Host(h).Port)] = true
		}
		if vlans != "1231231" || len(ports) != expectedPortCount {
			t.Errorf("a probability of %v gives the VLANs %s on %d ports, expected %d", probability, vlans, len(ports), expectedPortCount)
		}
	}
}

func TestOnlyPVSTGivesVLANsTheirOwnTrees(t *testing.T) {
	for _, mode := range []generate.STP{generate.PVST, generate.CST} {
		n := generateNetwork(t, generate.Fabric{Shape: new(generate.Mesh), STP: &mode}, 1)
		differs := func(l fabric.Port) bool {
			return n.IsBlocking(l.Peer, l.PeerPort, 1) != n.IsBlocking(l.Peer, l.PeerPort, 2)
		}
		if differ := slices.ContainsFunc(n.Links(), differs); differ != (mode == generate.PVST) {
			t.Errorf("%s: the trees of two VLANs differ: %v", mode, differ)
		}
	}
}

func TestBlindSwitchesNeverReport(t *testing.T) {
	config := generate.Config{Inputs: 500, Swarm: true, Fabric: generate.Fabric{Switches: new(10), Blind: new(0.3)}}
	for seed := range uint64(20) {
		blindCount := 0
		collected := map[string]bool{}
		for _, in := range fabrictest.ReadInputs(t, generate.Trace(&config, seed)) {
			if in.Kind == events.Poll || in.Kind == events.Subscribe {
				collected[in.Switch] = true
			}
			if in.Option == events.Blind {
				blindCount++
			}
		}
		delete(collected, "s11") // switches that join later are not among the ten
		delete(collected, "s12")
		if len(collected) != 7 || blindCount != 3 {
			t.Errorf("seed %d: %d switches of 10 report and %d are declared blind, expected 7 and 3", seed, len(collected), blindCount)
		}
	}
}

func TestHarnessTraceHasFabricReportsAndQueries(t *testing.T) {
	inputs := fabrictest.ReadInputs(t, generate.HarnessTrace(&generate.Config{}, 1, 10))
	var kinds []events.Kind
	for _, in := range inputs {
		kinds = append(kinds, in.Kind)
	}
	actual := fmt.Sprint(slices.Compact(kinds), countKind(inputs, events.Switch), countKind(inputs, events.Host), countKind(inputs, events.Subscribe), countKind(inputs, events.Query))
	if expected := "[switch link host root subscribe query] 8 20 8 10"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestGivenTopologyIsAPrefixAndGetsMissingHosts(t *testing.T) {
	topology := fabrictest.ParseScenario(t, "switch spine; @0s switch leaf; @0s link spine:e1 leaf:e49; @0s host h2 leaf:e1")
	trace := generate.Trace(&generate.Config{Inputs: 100, Swarm: true, Topology: topology, Fabric: generate.Fabric{Blind: new(0.0)}}, 1)
	inputs := fabrictest.ReadInputs(t, trace)
	if !strings.HasPrefix(fabric.FormatScenario(inputs), fabric.FormatScenario(topology)) || countKind(inputs, events.Host) < 2 || countKind(inputs, events.Query) == 0 {
		t.Errorf("the history is:\n%s", fabric.FormatScenario(inputs))
	}
	if trace.Generated || !slices.Equal(trace.Switches, []string{"spine", "leaf"}) {
		t.Errorf("the header is %+v", trace.Header)
	}
}
