//go:build kernel && linux

package fabric_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// bridges is a fabric of Linux bridges in a network namespace of its own. Port 2 of the switch s1 is the
// device s1.2, and the hosts in that port send from its other end, s1.2.h.
type bridges struct {
	t         *testing.T
	switches  []string
	access    map[string]bool // by device
	unmanaged map[string]bool // by switch
}

// stpTimers holds the minimum values that the kernel accepts, in hundredths of a second.
const stpTimers = "hello_time 100 forward_delay 200 max_age 600"

// convergencePeriod exceeds max_age, the longest that a bridge keeps a stale BPDU without changing a port state.
const convergencePeriod = 8 * time.Second

// newBridges builds network from Linux bridges, with root as the root bridge, or with STP off if root is "". An
// unmanaged switch is a bridge with STP and learning off, which repeats every frame and BPDU. newBridges moves the goroutine's thread into a
// new namespace, which child processes inherit. The thread stays locked, so it exits with the goroutine, which
// destroys the namespace and its devices.
func newBridges(t *testing.T, network *fabric.Network, root string) *bridges {
	runtime.LockOSThread()
	if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
		t.Fatalf("making a network namespace needs CAP_SYS_ADMIN: %v", err)
	}
	b := &bridges{t: t, access: map[string]bool{}, unmanaged: map[string]bool{}}
	var script []string
	addCommand := func(format string, args ...any) { script = append(script, fmt.Sprintf(format, args...)) }
	for _, l := range network.Links() {
		addCommand("link add %s.%s type veth peer name %s.%s", l.Switch, l.Name, l.Peer, l.PeerPort)
	}
	switchCount, _ := network.Size()
	for sw := range switchCount {
		name := network.Switch(sw).Name
		b.switches = append(b.switches, name)
		priority := 32768
		if name == root {
			priority = 0
		}
		b.unmanaged[name] = network.Switch(sw).Unmanaged
		settings := fmt.Sprintf("stp_state 1 priority %d %s", priority, stpTimers)
		if root == "" || b.unmanaged[name] {
			settings = "stp_state 0 forward_delay 0"
		}
		addCommand("link add %s address 06:00:00:00:00:%02x type bridge %s", name, sw+1, settings)
		for i := range network.Switch(sw).PortCount { // the kernel numbers ports in the order in which they join
			port := network.Port(sw, i)
			device := name + "." + port.Name
			b.access[device] = port.Access
			if port.Access {
				addCommand("link add %s.h up type veth peer name %[1]s", device)
			}
			addCommand("link set %s master %s up", device, name)
			if b.unmanaged[name] {
				addCommand("link set %s type bridge_slave learning off", device)
			}
		}
		addCommand("link set %s up", name)
	}
	b.runIPBatch(script...)
	return b
}

func (b *bridges) runCommand(stdin string, command ...string) []byte {
	var stderr strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%v: %v: %s", command, err, &stderr)
	}
	return out
}

func (b *bridges) runIPBatch(script ...string) {
	b.runCommand(strings.Join(script, "\n")+"\n", "ip", "-batch", "-")
}

func (b *bridges) setLinkDown(link fabric.Port) {
	b.runIPBatch("link set " + link.Switch + "." + link.Name + " down")
}

// bridgeEntry is the iproute2 JSON for a port or for an FDB entry.
type bridgeEntry struct{ Ifname, State, MAC string }

func (b *bridges) listEntries(object string) (entries []bridgeEntry) {
	if err := json.Unmarshal(b.runCommand("", "bridge", "-json", object, "show"), &entries); err != nil {
		b.t.Fatal(err)
	}
	return entries
}

// waitUntilStable polls readRows until its result has been unchanged for stablePeriod. It does not use the oracle.
func (b *bridges) waitUntilStable(stablePeriod time.Duration, readRows func() []string) (rows []string) {
	start, lastChange := time.Now(), time.Now()
	for time.Since(lastChange) < stablePeriod {
		if time.Since(start) > 3*time.Minute {
			b.t.Fatalf("the bridges did not become stable within 3 minutes: %q", rows)
		}
		time.Sleep(500 * time.Millisecond)
		if current := slices.Sorted(slices.Values(readRows())); !slices.Equal(current, rows) {
			rows = current
			lastChange = time.Now()
		}
	}
	return rows
}

// waitForPortStates waits for STP to converge, and returns the state of each trunk port that is up.
func (b *bridges) waitForPortStates() []string {
	return b.waitUntilStable(convergencePeriod, func() (rows []string) {
		for _, e := range b.listEntries("link") {
			sw, port, _ := strings.Cut(e.Ifname, ".")
			if !b.access[e.Ifname] && !b.unmanaged[sw] && e.State != "disabled" {
				rows = append(rows, formatPortState(sw, port, e.State))
			}
		}
		return rows
	})
}

// learnMACs flushes the FDBs, sends a broadcast from each host of network, and returns the learned entries.
func (b *bridges) learnMACs(network *fabric.Network) []string {
	var flushes []string
	for _, sw := range b.switches {
		flushes = append(flushes, "link set "+sw+" type bridge fdb_flush")
	}
	b.runIPBatch(flushes...)
	return b.waitUntilStable(2*time.Second, func() []string {
		_, hostCount := network.Size()
		for hostIndex := range hostCount {
			b.sendFrame(network.Host(hostIndex), events.MaxMAC)
		}
		return b.listLearnedMACs(network)
	})
}

// listLearnedMACs returns the FDB entries of the hosts of network.
func (b *bridges) listLearnedMACs(network *fabric.Network) (rows []string) {
	for _, e := range b.listEntries("fdb") {
		var mac events.MAC
		if err := mac.UnmarshalText([]byte(e.MAC)); err != nil {
			b.t.Fatal(err)
		}
		if _, isHost := network.HostIndexByMAC(mac); isHost {
			sw, port, _ := strings.Cut(e.Ifname, ".")
			rows = append(rows, formatLearnedMAC(sw, port, mac))
		}
	}
	return rows
}

// sendFrame sends one frame from the port of host to destination, which is events.MaxMAC for a broadcast.
func (b *bridges) sendFrame(host fabric.Host, destination events.MAC) {
	socket, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		b.t.Fatal(err)
	}
	defer syscall.Close(socket)
	device, err := net.InterfaceByName(host.Switch + "." + host.Port + ".h")
	if err != nil {
		b.t.Fatal(err)
	}
	sourceBytes, _ := net.ParseMAC(host.MAC.String())
	destinationBytes, _ := net.ParseMAC(destination.String())
	experimentalEtherType := []byte{0x88, 0xb5}
	frame := slices.Concat(destinationBytes, sourceBytes, experimentalEtherType, make([]byte, 46))
	if err := syscall.Sendto(socket, frame, 0, &syscall.SockaddrLinklayer{Ifindex: device.Index}); err != nil {
		b.t.Fatal(err)
	}
}

// waitUntilEqual polls readRows for up to ten seconds, until its sorted result is expected. It returns the last rows.
func waitUntilEqual(expected []string, readRows func() []string) []string {
	deadline := time.Now().Add(10 * time.Second)
	for {
		actual := slices.Sorted(slices.Values(readRows()))
		if slices.Equal(actual, expected) || time.Now().After(deadline) {
			return actual
		}
		time.Sleep(20 * time.Millisecond)
	}
}
