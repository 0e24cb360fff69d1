package generate_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// visitInputs calls visit with each input of seed, and with the network after that input.
func visitInputs(t *testing.T, config generate.Config, seed uint64, visit func(*fabric.Network, events.Input)) {
	t.Helper()
	network := fabric.New()
	for _, in := range fabrictest.ReadInputs(t, generate.Trace(&config, seed)) {
		if _, err := network.Apply(&in); err != nil {
			t.Fatalf("seed %d: %v: %v", seed, in, err)
		}
		visit(network, in)
	}
}

func lookupSwitch(n *fabric.Network, name string) fabric.Switch {
	switchIndex, _ := n.SwitchIndex(name)
	return n.Switch(switchIndex)
}

func listPorts(n *fabric.Network, switchName string) (ports []fabric.Port) {
	switchIndex, _ := n.SwitchIndex(switchName)
	for position := range n.Switch(switchIndex).PortCount {
		ports = append(ports, n.Port(switchIndex, position))
	}
	return ports
}

// listPathFeatures returns the features on the true path of query.
func listPathFeatures(n *fabric.Network, query events.Input) map[string]bool {
	features := map[string]bool{}
	add := func(name string, isPresent bool) { features[name] = features[name] || isPresent }
	path := n.PathBetween(query.Host, query.Dst)
	for _, hop := range path {
		out, _ := n.LookupPort(hop.Switch, hop.Out)
		add("pair", lookupSwitch(n, hop.Switch).MLAGPeer != "")
		add("peer link", out.PeerLink)
		add("LAG of a pair", out.IsLAG && !out.PeerLink && lookupSwitch(n, hop.Switch).MLAGPeer != "")
		add("allowed list", out.AllowedVLANs != events.AllVLANs)
		add("segment", out.Peer != "" && lookupSwitch(n, out.Peer).Unmanaged)
		add("edge trunk", out.Edge)
		add("endpoint", out.Endpoint != "")
	}
	if hostIndex, _ := n.HostIndex(query.Dst); path != nil {
		add("dual host", n.Host(hostIndex).Dual)
		add("silent host", n.Host(hostIndex).Silent)
	}
	return features
}

func TestEveryFeatureIsOftenOnAQueriedPath(t *testing.T) {
	config := generate.Config{Inputs: 300, Swarm: true, Limits: fabrictest.AllCapabilities}
	queryCount := 0
	countByFeature := map[string]int{}
	for seed := range uint64(100) {
		visitInputs(t, config, seed, func(n *fabric.Network, in events.Input) {
			if in.Kind != events.Query {
				return
			}
			queryCount++
			for name, isPresent := range listPathFeatures(n, in) {
				if isPresent {
					countByFeature[name]++
				}
			}
		})
	}
	t.Log(queryCount, countByFeature)
	for _, name := range []string{"pair", "peer link", "LAG of a pair", "allowed list", "segment", "edge trunk", "endpoint", "dual host", "silent host"} {
		if countByFeature[name]*50 < queryCount {
			t.Errorf("%s is on the path of %d queries of %d, expected at least 2%%", name, countByFeature[name], queryCount)
		}
	}
}

func TestEachCapabilityIsSwarmedAndGeneratedOnlyOnRequest(t *testing.T) {
	const trialCount = 30
	for _, info := range events.Capabilities {
		if info.SinceModel < 2 {
			continue
		}
		// A tracer with only this capability of model 2 is given it in some trials, and is given no other.
		config := generate.Config{Inputs: 100, Swarm: true, Limits: events.NewModelLimits(1).With(info.Capability, true)}
		enabledCount := 0
		for seed := range uint64(trialCount) {
			isEnabled := false
			for _, in := range fabrictest.ReadInputs(t, generate.Trace(&config, seed)) {
				missing := events.NewModelLimits(1).MissingCapability(&in)
				if missing != "" && missing != info.Capability || in.Tables != events.AllTables && in.Tables.Contains(events.MLAGTable) {
					t.Fatalf("%s: seed %d has %v", info.Capability, seed, in)
				}
				isEnabled = isEnabled || missing != ""
			}
			if isEnabled {
				enabledCount++
			}
		}
		if enabledCount < 4 || enabledCount > trialCount-4 {
			t.Errorf("%s is in %d trials of %d", info.Capability, enabledCount, trialCount)
		}
	}
}

func readConfig(t *testing.T, text string) generate.Config {
	t.Helper()
	config := generate.DefaultConfig()
	config.Limits = fabrictest.AllCapabilities
	if err := config.Read(strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return config
}

func TestSettingsDisableEveryFeature(t *testing.T) {
	config := readConfig(t, `inputs = 200
		fabric = {mlag_pairs = 0, pruned_trunks = 0, unmanaged = 0, tagged_hosts = 0, endpoints = 0, silent_hosts = 0, member_stp = 0, vendor_names = 0, sparse_vlans = false}
		collection = {table_polls = 0, short_delays = 0}`)
	for _, in := range generateInputs(t, config, 20) {
		_, err := strconv.Atoi(in.Port)
		if events.NewModelLimits(1).MissingCapability(&in) != "" || in.Port != "" && err != nil || in.VLAN > 3 || in.Time%(events.Second/4) != 0 {
			t.Fatalf("the history has %v at %v", in, in.Time)
		}
	}
}

func TestSettingsFixTheCountsOfFeatures(t *testing.T) {
	config := readConfig(t, `inputs = 0
		fabric = {switches = 10, hosts = 6, mlag_pairs = 3, unmanaged = 2, tagged_hosts = 1, endpoints = 1, silent_hosts = 1, member_stp = 1}`)
	for seed := range uint64(20) {
		inputs := fabrictest.ReadInputs(t, generate.Trace(&config, seed))
		plainHost := slices.IndexFunc(inputs, func(in events.Input) bool { return in.Kind == events.Host && (!in.Tagged || !in.Silent) })
		actual := []int{countKind(inputs, events.Switch), countKind(inputs, events.MLAG), countKind(inputs, events.Endpoint), countKind(inputs, events.MemberSTP), plainHost}
		if expected := []int{12, 3, 6, 10, -1}; !slices.Equal(actual, expected) {
			t.Errorf("seed %d: the counts are %v, expected %v", seed, actual, expected)
		}
	}
}

func TestPairsHaveEveryKindOfLinkAndFailure(t *testing.T) {
	config := readConfig(t, "inputs = 150\nfabric = {switches = 8, mlag_pairs = 4}")
	seen := map[string]bool{}
	for seed := range uint64(20) {
		visitInputs(t, config, seed, func(n *fabric.Network, in events.Input) {
			ports := listPorts(n, in.Switch)
			peerLinks := slices.DeleteFunc(slices.Clone(ports), func(port fabric.Port) bool { return !port.PeerLink })
			for name, isPresent := range map[string]bool{
				"single peer link":    in.Kind == events.MLAG && len(peerLinks) == 1,
				"parallel peer links": in.Kind == events.MLAG && len(peerLinks) == 2 && peerLinks[0].LAG == "" && peerLinks[1].LAG == "",
				"peer LAG":            in.Kind == events.MLAG && len(peerLinks) == 3,
				"LAG between pairs":   in.Kind == events.Link && in.LAG != "" && lookupSwitch(n, in.Switch).MLAGPeer != "",
				"dual host":           in.Kind == events.Move && in.Dual,
				"orphan host":         in.Kind == events.Move && !in.Dual,
				"split":               in.Kind == events.Down && slices.ContainsFunc(ports, func(port fabric.Port) bool { return port.Suspended }),
				"peer crash":          in.Kind == events.CrashKind,
			} {
				if isPresent {
					seen[name] = true
				}
			}
		})
	}
	if len(seen) != 8 {
		t.Errorf("only these occur: %v", seen)
	}
}

func TestGeneratedFabricsAreConnected(t *testing.T) {
	config := readConfig(t, "inputs = 0\nfabric = {vlans = 1, pruned_trunks = 0}")
	for seed := range uint64(200) {
		n := fabrictest.BuildNetwork(t, fabrictest.ReadInputs(t, generate.Trace(&config, seed)))
		_, hostCount := n.Size()
		for hostIndex := 1; hostIndex < hostCount; hostIndex++ {
			if n.PathBetween("h1", n.Host(hostIndex).Name) == nil {
				t.Fatalf("seed %d: h1 has no path to %+v", seed, n.Host(hostIndex))
			}
		}
	}
}

func TestFabricsAreIrregularInMostTrialsForEveryTracer(t *testing.T) {
	const trialCount = 100
	config := generate.Config{Inputs: 50, Swarm: true}
	countByTrait := map[string]int{}
	for seed := range uint64(trialCount) {
		traits := map[string]bool{}
		previous := events.Input{Kind: events.Switch}
		linkCounts := map[string]int{}
		for _, in := range fabrictest.ReadInputs(t, generate.Trace(&config, seed)) {
			if in.Kind == events.Link {
				linkCounts[in.Switch]++
			}
			for name, isPresent := range map[string]bool{
				"vendor names": strings.Contains(in.Port, "/"),
				"sparse VLANs": in.VLAN >= 10,
				"short delays": in.Kind.Verb().Source != "" && previous.Kind.Verb().Source != "" && in.Time > previous.Time && in.Time-previous.Time < events.Second/10,
				"hub":          linkCounts[in.Switch] > 16,
			} {
				if isPresent {
					traits[name] = true
				}
			}
			previous = in
		}
		if len(traits) == 0 {
			traits["none"] = true
		}
		for name := range traits {
			countByTrait[name]++
		}
	}
	for name, minimum := range map[string]int{"vendor names": 35, "sparse VLANs": 35, "short delays": 20, "hub": 2, "none": 15} {
		if countByTrait[name] < minimum {
			t.Errorf("%s: %d trials of %d, expected at least %d", name, countByTrait[name], trialCount, minimum)
		}
	}
}
