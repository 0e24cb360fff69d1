//go:build kernel && linux

package fabric_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// TestKernelAgrees compares the oracle with the 802.1D implementation of Linux bridges. The subtests mostly wait for
// timers, so they all run concurrently, regardless of -parallel.
func TestKernelAgrees(t *testing.T) {
	var fabrics sync.WaitGroup
	for seed := range uint64(21) {
		fabrics.Go(func() { t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareWithKernel(t, seed) }) })
	}
	fabrics.Wait()
}

func compareWithKernel(t *testing.T, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 1))
	scenario, root := generateLoopedFabric(r, seed)
	network := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario))
	bridges := newBridges(t, network, root)
	bridges.assertMatchesOracle(network, scenario)

	inTree := slices.DeleteFunc(network.Links(), func(l fabric.Port) bool {
		return network.IsBlocking(l.Switch, l.Name, 1) || network.IsBlocking(l.Peer, l.PeerPort, 1)
	})
	link := inTree[r.IntN(len(inTree))]
	scenario += fmt.Sprintf("down %s:%s %s:%s\n", link.Switch, link.Name, link.Peer, link.PeerPort)
	bridges.setLinkDown(link)
	bridges.assertMatchesOracle(fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario)), scenario)
}

// generateLoopedFabric returns a random fabric with a random root, up to two shared segments, and two crossed links that
// differ only in port order. It has one VLAN, because not every kernel supports VLAN filtering.
func generateLoopedFabric(r *rand.Rand, seed uint64) (scenario, root string) {
	switchCount := 4 + r.IntN(7)
	for i := range switchCount {
		scenario += fmt.Sprintf("switch s%d\nhost h%[1]d s%[1]d\n", i)
		for range min(i, 1+r.IntN(2)) {
			scenario += fmt.Sprintf("link s%d s%d\n", i, r.IntN(i))
		}
	}
	order := r.Perm(switchCount)
	scenario += fmt.Sprintf("link s%d:99 s%d:100\nlink s%[1]d:100 s%[2]d:99\n", order[0], order[1])
	for hub := range seed % 3 {
		scenario += fmt.Sprintf("switch hub%d unmanaged\n", hub)
		for range 3 + r.IntN(3) { // a switch may have several ports on one segment
			scenario += fmt.Sprintf("link s%d hub%d\n", r.IntN(switchCount), hub)
		}
	}
	root = fmt.Sprint("s", r.IntN(switchCount))
	return scenario + "root " + root + "\n", root
}

// assertMatchesOracle waits for the bridges to converge, and compares their stp and mac tables with those of network.
func (b *bridges) assertMatchesOracle(network *fabric.Network, scenario string) {
	expected := map[string]bool{}
	for sw, rows := range fabrictest.CollectTables(network) {
		for _, f := range rows {
			switch f.Table {
			case events.STPTable:
				expected[formatPortState(sw, f.Port, f.State())] = true
			case events.MACTable:
				expected[formatLearnedMAC(sw, f.Port, f.MAC)] = true
			}
		}
	}
	actual := slices.Concat(b.waitForPortStates(), b.learnMACs(network))
	for _, row := range actual {
		if !expected[row] {
			b.t.Errorf("only the kernel has: %s", row)
		}
		delete(expected, row)
	}
	for _, row := range slices.Sorted(maps.Keys(expected)) {
		b.t.Errorf("only the oracle has: %s", row)
	}
	if b.t.Failed() {
		b.t.Fatalf("the fabric:\n%s", scenario)
	}
	b.t.Logf("%d rows agree, %d of them blocked ports", len(actual), len(listBlockedPorts(network, 1)))
}

func formatPortState(sw, port, state string) string {
	return events.FormatEndpoint(sw, port) + " is " + state
}

func formatLearnedMAC(sw, port string, mac events.MAC) string {
	return events.FormatEndpoint(sw, port) + " has " + mac.String()
}
