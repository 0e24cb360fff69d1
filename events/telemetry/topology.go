package telemetry

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// endpoint identifies a port of a device.
type endpoint struct{ device, port string }

func (e endpoint) String() string { return events.Quote(e.device) + ":" + events.Quote(e.port) }

func compareEndpoints(a, b endpoint) int {
	return cmp.Or(cmp.Compare(a.device, b.device), events.ComparePorts(a.port, b.port))
}

var tunnelNamePattern = regexp.MustCompile(`(?i)^(vxlan|vtep|vni|nve|vx\d)`)

// IsTunnelPort reports whether port has the name of a VXLAN tunnel interface.
func IsTunnelPort(port string) bool { return tunnelNamePattern.MatchString(port) }

// multimap maps each key to a set of values.
type multimap[K, V comparable] map[K]map[V]bool

func (m multimap[K, V]) add(key K, value V) {
	if m[key] == nil {
		m[key] = map[V]bool{}
	}
	m[key][value] = true
}

// topology summarizes what the reports have ever stated, with resolved names. It ignores deletes.
type topology struct {
	reporters     map[string]bool // the switches that send reports
	hasLLDPDump   map[string]bool // the switches for which the absence of an lldp row is meaningful
	hasMLAGRows   map[string]bool
	portsBySwitch multimap[string, string] // the ports with a port row
	accessPorts   map[endpoint]bool
	edgeTrunks    map[endpoint]bool
	lagByMember   map[endpoint]string // by the last lag row
	lags          map[endpoint]bool
	lastNeighbors map[endpoint]endpoint      // by the last lldp row of each physical port
	neighbors     multimap[endpoint, string] // the devices that LLDP, from either end, joins to each port and its LAG
	adjacency     multimap[string, string]   // the same for each device
	macsByPort    multimap[endpoint, events.Key]
	portsByMAC    multimap[events.Key, endpoint]
}

func newTopology(reports []Report, names events.NameResolver) *topology {
	t := &topology{
		reporters: map[string]bool{}, hasLLDPDump: map[string]bool{}, hasMLAGRows: map[string]bool{},
		portsBySwitch: multimap[string, string]{}, accessPorts: map[endpoint]bool{}, edgeTrunks: map[endpoint]bool{},
		lagByMember: map[endpoint]string{}, lags: map[endpoint]bool{}, lastNeighbors: map[endpoint]endpoint{},
		neighbors: multimap[endpoint, string]{}, adjacency: multimap[string, string]{},
		macsByPort: multimap[endpoint, events.Key]{}, portsByMAC: multimap[events.Key, endpoint]{},
	}
	for i := range reports {
		report := &reports[i]
		switchName := names.ResolveSwitch(report.Switch)
		t.reporters[switchName] = true
		t.hasLLDPDump[switchName] = t.hasLLDPDump[switchName] || report.IsCompleteFor(events.LLDPTable)
		for _, fact := range report.Facts {
			if !fact.Deleted {
				t.addFact(switchName, names.ResolveFact(report.Switch, fact))
			}
		}
	}
	for member, lag := range t.lagByMember {
		for device := range t.neighbors[member] {
			t.neighbors.add(endpoint{member.device, lag}, device)
		}
	}
	return t
}

func (t *topology) addFact(switchName string, fact events.Fact) {
	port := endpoint{switchName, fact.Port}
	switch fact.Table {
	case events.PortTable:
		t.portsBySwitch.add(switchName, fact.Port)
		t.accessPorts[port] = t.accessPorts[port] || fact.Access
		t.edgeTrunks[port] = t.edgeTrunks[port] || fact.Edge
	case events.LLDPTable:
		far := endpoint{fact.Neighbor, fact.NeighborPort}
		t.lastNeighbors[port] = far
		t.neighbors.add(port, far.device)
		t.neighbors.add(far, switchName)
		t.adjacency.add(switchName, far.device)
		t.adjacency.add(far.device, switchName)
	case events.MACTable:
		t.macsByPort.add(port, fact.Key())
		t.portsByMAC.add(fact.Key(), port)
	case events.LAGTable:
		t.lagByMember[port] = fact.Bundle
		t.lags[endpoint{switchName, fact.Bundle}] = true
	case events.MLAGTable:
		t.hasMLAGRows[switchName] = true
	}
}

func (t *topology) isHostPort(port endpoint) bool { return t.accessPorts[port] || t.edgeTrunks[port] }

// listEndpointDevices returns the LLDP neighbors that send no report and are seen only on host ports, such as phones.
func (t *topology) listEndpointDevices() []string {
	isEndpoint := map[string]bool{}
	for port, devices := range t.neighbors {
		isHostPort := t.isHostPort(port) || t.isHostPort(endpoint{port.device, t.lagByMember[port]})
		for device := range devices {
			wasEndpoint, isKnown := isEndpoint[device]
			isEndpoint[device] = isHostPort && !t.reporters[device] && (wasEndpoint || !isKnown)
		}
	}
	maps.DeleteFunc(isEndpoint, func(_ string, value bool) bool { return !value })
	return slices.Sorted(maps.Keys(isEndpoint))
}

// findEdgeTrunks returns the trunks that lead to hosts, and are not marked so. Such a trunk has learned a MAC, has no
// neighbor in complete dumps, and cannot be an uplink.
func (t *topology) findEdgeTrunks() (trunks []endpoint) {
	components := t.findComponents()
	for port := range t.macsByPort {
		isCandidate := t.hasLLDPDump[port.device] && t.portsBySwitch[port.device][port.port] && !t.isHostPort(port) &&
			t.neighbors[port] == nil && !IsTunnelPort(port.port)
		if isCandidate && !t.mayBeUplink(port, components) {
			trunks = append(trunks, port)
		}
	}
	slices.SortFunc(trunks, compareEndpoints)
	return trunks
}

// mayBeUplink reports whether a MAC of trunk is also on a host port of another switch, or on a switch that no chain of
// LLDP links reaches, which could therefore be behind trunk.
func (t *topology) mayBeUplink(trunk endpoint, components map[string]string) bool {
	for key := range t.macsByPort[trunk] {
		for other := range t.portsByMAC[key] {
			if other.device != trunk.device && (t.isHostPort(other) || components[other.device] != components[trunk.device] && !IsTunnelPort(other.port)) {
				return true
			}
		}
	}
	return false
}

// findComponents maps each device to one representative of the devices that LLDP links connect it to.
func (t *topology) findComponents() map[string]string {
	components := map[string]string{}
	for root := range t.reporters {
		for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
			if components[queue[0]] == "" {
				components[queue[0]] = root
				queue = slices.AppendSeq(queue, maps.Keys(t.adjacency[queue[0]]))
			}
		}
	}
	return components
}
