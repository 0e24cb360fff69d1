package fabric_test

import (
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

func TestHostRegistryMatchesNetwork(t *testing.T) {
	inputs := fabrictest.ParseScenario(t, "switch a; host web a vlan 7; host db a; move web a; host cache a vlan 1")
	network := fabrictest.BuildNetwork(t, inputs)
	var registry fabric.HostRegistry
	for _, in := range inputs {
		if _, declared := registry.ObserveInput(&in); declared != (in.Kind == events.Host) {
			t.Errorf("ObserveInput(%v) returned declared=%v", in, declared)
		}
	}
	if _, declared := registry.ObserveInput(&inputs[1]); declared {
		t.Error("ObserveInput registered a duplicate name")
	}
	for hostIndex := range 3 {
		host := network.Host(hostIndex)
		if address, found := registry.LookupAddress(host.Name); !found || address != (fabric.HostAddress{MAC: host.MAC, VLAN: host.VLAN}) {
			t.Errorf("LookupAddress returned %v, %v for %+v", address, found, host)
		}
		if name, found := registry.LookupName(host.MAC); !found || name != host.Name {
			t.Errorf("LookupName returned %q, %v for %+v", name, found, host)
		}
		if index, found := network.HostIndexByMAC(host.MAC); !found || index != hostIndex {
			t.Errorf("HostIndexByMAC returned %d, %v for %+v", index, found, host)
		}
	}
	for _, mac := range []events.MAC{0, network.Host(0).MAC - 1, network.Host(2).MAC + 1} {
		if name, found := registry.LookupName(mac); found {
			t.Errorf("the unassigned MAC %v has the name %q", mac, name)
		}
	}
}

func TestLookupPort(t *testing.T) {
	network := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, "switch a; switch b; link a:2 b:7 lag po1:po2; crash b"))
	expected := fabric.Port{Switch: "b", Name: "7", Peer: "a", PeerPort: "2", LAG: "po2"}
	if actual, found := network.LookupPort("b", "7"); !found || actual != expected {
		t.Errorf("got %+v, %v, expected %+v", actual, found, expected)
	}
	for _, missing := range [][2]string{{"b", "2"}, {"z", "2"}} {
		if actual, found := network.LookupPort(missing[0], missing[1]); found {
			t.Errorf("%v does not exist, but got %+v", missing, actual)
		}
	}
}
