package generate_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/fabric/topology"
)

func readCampus(t *testing.T) []events.Input {
	t.Helper()
	file, err := os.Open("../../docs/campus.scenario")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	campus, err := topology.Read(file.Name(), file)
	if err != nil {
		t.Fatal(err)
	}
	return campus.Inputs
}

// countDifferences returns how many links and hosts of initial are not in current, and how many lists differ.
func countDifferences(initial, current *fabric.Network) (linkCount, hostCount, listCount int) {
	for _, link := range initial.Links() {
		port, _ := current.LookupPort(link.Switch, link.Name)
		if port.Peer != link.Peer || port.PeerPort != link.PeerPort || port.LAG != link.LAG {
			linkCount++
		}
	}
	initialSwitchCount, initialHostCount := initial.Size()
	for hostIndex := range initialHostCount {
		if initial.Host(hostIndex) != current.Host(hostIndex) {
			hostCount++
		}
	}
	for switchIndex := range initialSwitchCount {
		for _, port := range listPorts(initial, initial.Switch(switchIndex).Name) {
			if other, _ := current.LookupPort(port.Switch, port.Name); other.AllowedVLANs != port.AllowedVLANs {
				listCount++
			}
		}
	}
	return linkCount, hostCount, listCount
}

func TestGivenTopologyStaysRecognizable(t *testing.T) {
	config := generate.Config{Inputs: 1000, Swarm: true, Topology: readCampus(t), Limits: fabrictest.AllCapabilities}
	initial := fabrictest.BuildNetwork(t, config.Topology)
	for seed := range uint64(10) {
		visitInputs(t, config, seed, func(n *fabric.Network, in events.Input) {
			isReport := in.Kind == events.Poll || in.Kind == events.Subscribe
			if isReport && in.Switch == "acc12" || in.VLAN != 0 && !slices.Contains(initial.VLANs(), in.VLAN) {
				t.Fatalf("seed %d has %v", seed, in)
			}
			if in.Kind != events.Query {
				return
			}
			// The list of a LAG that spans a pair counts once for each peer.
			linkCount, hostCount, listCount := countDifferences(initial, n)
			if addedCount := len(n.Links()) - len(initial.Links()); linkCount > 0 || hostCount > 3 || listCount > 6 || addedCount > 2 {
				t.Fatalf("seed %d at %v: %d links, %d hosts and %d lists differ, and %d links were added", seed, in.Time, linkCount, hostCount, listCount, addedCount)
			}
		})
	}
}

func TestUnsupportedTopologyIsAnErrorThatNamesTheCapability(t *testing.T) {
	for _, capability := range []events.Capability{
		events.LAGCapability, events.MLAGCapability, events.AllowedVLANsCapability, events.SharedSegmentsCapability, events.EdgeDevicesCapability,
	} {
		config := generate.Config{Inputs: 10, Topology: readCampus(t), Limits: fabrictest.AllCapabilities.With(capability, false)}
		_, err := generate.Trace(&config, 1).ReadEvents()
		unsupported, ok := errors.AsType[*generate.UnsupportedTopologyError](err)
		if !ok || unsupported.Capability != capability || !errors.Is(err, events.ErrBadInput) {
			t.Errorf("%s: the error is %v", capability, err)
		}
	}
}

func TestMLAGTopologyIsUsedOnlyWithTheCapability(t *testing.T) {
	const switches = "switch a; switch b; link a b; "
	config := generate.Config{
		Topology:     fabrictest.ParseScenario(t, switches+"host web a:9"),
		MLAGTopology: fabrictest.ParseScenario(t, switches+"mlag a b; host web a:9 dual"),
	}
	for _, hasMLAG := range []bool{false, true} {
		config.Limits.MLAG = hasMLAG
		if host := fabrictest.BuildNetwork(t, fabrictest.ReadInputs(t, generate.Trace(&config, 1))).Host(0); host.Dual != hasMLAG {
			t.Errorf("with mlag=%v the host is %+v", hasMLAG, host)
		}
	}
}

func TestOversizedTopologyIsInvalid(t *testing.T) {
	config := generate.DefaultConfig()
	for i := range 10_001 {
		name := fmt.Sprint("s", i)
		config.Topology = append(config.Topology, events.Input{Kind: events.Switch, Switch: name}, events.Input{Kind: events.Host, Host: name, Switch: name})
	}
	if err := config.Validate(); err == nil || !strings.Contains(err.Error(), "the limits are") {
		t.Errorf("the error is %v", err)
	}
}
