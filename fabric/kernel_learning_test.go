//go:build kernel && linux

package fabric_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// loopFreeFabric has a shared segment and two hosts on each access port. It needs no STP, whose topology changes
// would shorten the kernel's ageing time.
const loopFreeFabric = `switch sa; switch sb; switch sc; switch sd; switch se; switch hub unmanaged
	link sa hub; link sb hub; link sc hub; link sc sd; link sc se
	host h0 sa:7 silent; host h1 sa:7 silent; host h2 sb:7 silent; host h3 sb:7 silent
	host h4 sd:7 silent; host h5 sd:7 silent; host h6 se:7 silent; host h7 se:7 silent`

// TestKernelLearnsTheSameRows sends unicast frames and moves hosts at random, and compares the mac tables with the
// FDBs of Linux bridges after each input.
func TestKernelLearnsTheSameRows(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareLearningWithKernel(t, rand.New(rand.NewPCG(seed, 2))) })
	}
}

func compareLearningWithKernel(t *testing.T, random *rand.Rand) {
	scenario := loopFreeFabric
	network := fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario))
	bridges := newBridges(t, network, "")
	_, hostCount := network.Size()
	bridges.updateAccessPorts(network)
	maxRowCount := 0
	for range 80 {
		src := random.IntN(hostCount)
		dst := (src + 1 + random.IntN(hostCount-1)) % hostCount
		if random.IntN(3) == 0 {
			scenario += fmt.Sprintf("\nmove h%d s%c:7", src, "abde"[random.IntN(4)])
		} else {
			scenario += fmt.Sprintf("\nsend h%d h%d", src, dst)
			bridges.sendFrame(network.Host(src), network.Host(dst).MAC)
		}
		network = fabrictest.BuildNetwork(t, fabrictest.ParseScenario(t, scenario))
		bridges.updateAccessPorts(network)
		expected := listMACRows(network)
		actual := waitUntilEqual(expected, func() []string { return bridges.listLearnedMACs(network) })
		if !slices.Equal(actual, expected) {
			t.Fatalf("the kernel has %q\nthe oracle has %q\nafter:\n%s", actual, expected, scenario)
		}
		maxRowCount = max(maxRowCount, len(actual))
	}
	if maxRowCount < 2*hostCount {
		t.Errorf("at most %d rows were learned, expected at least %d", maxRowCount, 2*hostCount)
	}
}

func listMACRows(network *fabric.Network) (rows []string) {
	for sw, facts := range fabrictest.CollectTables(network) {
		for _, fact := range facts {
			if fact.Table == events.MACTable {
				rows = append(rows, formatLearnedMAC(sw, fact.Port, fact.MAC))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// updateAccessPorts sets each access port up if network has a host on it and down otherwise, and waits until no
// other port is disabled.
func (b *bridges) updateAccessPorts(network *fabric.Network) {
	var script, emptyPorts []string
	for sw := range b.switches {
		for i := range network.Switch(sw).PortCount {
			port := network.Port(sw, i)
			device := port.Switch + "." + port.Name
			if port.Access && port.HostCount == 0 {
				script = append(script, "link set "+device+" down")
				emptyPorts = append(emptyPorts, device)
			} else {
				script = append(script, "link set "+device+" up")
			}
		}
	}
	b.runIPBatch(script...)
	slices.Sort(emptyPorts)
	idlePorts := waitUntilEqual(emptyPorts, func() (devices []string) {
		for _, entry := range b.listEntries("link") {
			if entry.State != "forwarding" {
				devices = append(devices, entry.Ifname)
			}
		}
		return devices
	})
	if !slices.Equal(idlePorts, emptyPorts) {
		b.t.Fatalf("the ports %q do not forward, expected %q", idlePorts, emptyPorts)
	}
}
