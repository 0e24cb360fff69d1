// Package fabric models the true network: the effect of each input, the spanning trees, the switch tables and the
// forwarding paths.
//
// The network is always converged, and it uses no clock and no randomness. The subpackages add the collectors that
// report on it, the generator of histories, and readers of topology files.
//
// Inputs modify the physical state: switches, ports and hosts. A graph of logical bridges and ports is derived from
// that state, and the spanning trees from the graph, so neither the trees nor forwarding know about LAGs, MLAG pairs or
// unmanaged switches.
package fabric

import (
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// none is the null value of a switch, port or host index, and of an input ID.
const none = -1

// Network is the state of the true network after a sequence of inputs. Switches, ports and hosts refer to each other
// by index. A field whose name ends in "By" holds the ID of the input that set that state, from which the causal
// parents of later events are derived.
//
// A [History] represents an earlier state by a shallow copy of this struct. So elements are read with switchAt, portAt
// and hostAt, and modified only through editSwitch, editPort and editHost. Every other slice is either append-only or
// replaced as a whole.
type Network struct {
	switches    []device // in declaration order, which is bridge ID order
	ports       []port
	hosts       []host        // in declaration order, which is MAC order
	silentHosts []int32       // host indexes
	vlans       []events.VLAN // sorted
	vlanRoots   []int32       // parallel to vlans: the configured root of the VLAN's own tree, or none
	sharedRoot  int32         // the configured root of the shared tree, or none
	trunkCount  int32         // the number of ports and LAGs that have ever had a link
	now         events.Time   // the time of the last input
	*indexes

	// hasRemoteEffects is set once there is an MLAG pair or an unmanaged switch: a change to one link can then change
	// the port or lldp rows of a third switch.
	hasRemoteEffects bool

	topologyChangedBy int32  // the last input that could have changed a spanning tree
	graphVersion      int32  // incremented whenever cachedGraph is invalidated
	cachedGraph       *graph // nil until it is needed

	undoLog *undoLog // nil unless the network belongs to a History
	isPast  bool     // the network is an earlier state of a History, and is read-only
}

// indexes holds the lookup tables of a network. An earlier state shares them with the current one, and ignores the
// indexes that it does not have.
type indexes struct {
	switchByName map[string]int32
	hostByName   map[string]int32
	hostsByVLAN  map[events.VLAN][]int32 // ascending host indexes

	endpointNames map[string]events.Time // when each name was first given to an endpoint
	learningTrees map[events.VLAN]*tree  // the current tree of each VLAN that may have learned rows; only Apply uses it
}

// device is the state of one physical switch ("switch" is a Go keyword).
type device struct {
	name      string
	ports     *portSet // every port and LAG that it has used
	trunks    *portSet // those that have ever had a link
	portCount int32

	isBlind     bool
	isUnmanaged bool
	isSecondary bool
	mlagPeer    int32   // a switch index, or none
	peerLinks   []int32 // the physical ports that are linked to mlagPeer

	declaredBy  int32
	crashedBy   int32 // none while the switch is running
	pairedBy    int32
	memberSTPBy int32 // none unless it reports stp rows for LAG members
}

// portRole is the role column and the edge column of a port row.
type portRole uint8

const (
	trunkRole portRole = iota
	accessRole
	edgeRole
)

// port is the state of a physical port, or of a LAG on one switch.
type port struct {
	name        string
	switchIndex int32
	ordinal     int32 // its position among the ports of its switch, in order of creation
	trunkIndex  int32 // its position among all ports that have ever had a link, or none
	role        portRole
	isLAG       bool

	hostCount     int32
	dualHostCount int32
	endpoint      string // the name that an edge device on it sends in LLDP

	peer         int32   // the index of the physical port at the far end of the link, or none
	lag          int32   // the index of the LAG that this port is a member of, or none
	members      []int32 // the member ports of a LAG on this switch
	allowedVLANs events.VLANSet

	connectedBy  int32 // the last input that attached a link or a member
	downedBy     int32 // none unless the link has failed
	mutedBy      int32 // none while the port sends LLDP
	changedBy    int32
	configuredBy int32 // the last input that changed allowedVLANs, endpoint or the edge role, or none
}

type host struct {
	name        string
	vlan        events.VLAN
	isTagged    bool
	isSilent    bool
	ports       sides        // noSides while the host is detached
	switchIndex int32        // the switch of ports[0], or none
	learnedRows []learnedRow // sorted by bridge; only a silent host has any

	declaredBy int32
	movedBy    int32
	flushedBy  int32 // the last input that deleted one of learnedRows, or none
}

// New returns an empty network.
func New() *Network {
	return &Network{
		vlans:      []events.VLAN{defaultVLAN},
		vlanRoots:  []int32{none},
		sharedRoot: none,
		now:        -events.MaxTime,
		indexes: &indexes{
			switchByName:  map[string]int32{},
			hostByName:    map[string]int32{},
			hostsByVLAN:   map[events.VLAN][]int32{},
			endpointNames: map[string]events.Time{},
			learningTrees: map[events.VLAN]*tree{},
		},
		topologyChangedBy: none,
	}
}

// Clone returns an independent copy: an input applied to either network does not affect the other. The copy of an
// earlier state of a [History] accepts inputs too.
func (n *Network) Clone() *Network {
	clone := *n
	clone.undoLog = nil
	clone.isPast = false
	clone.cachedGraph = nil
	clone.indexes = New().indexes
	clone.silentHosts = slices.Clone(n.silentHosts)
	maps.Copy(clone.endpointNames, n.endpointNames)
	maps.DeleteFunc(clone.endpointNames, func(_ string, firstUsedAt events.Time) bool { return firstUsedAt > n.now })
	clone.ports = make([]port, len(n.ports))
	for portIndex := range clone.ports {
		clone.ports[portIndex] = *n.portAt(int32(portIndex))
	}
	clone.switches = make([]device, len(n.switches))
	for switchIndex := range int32(len(n.switches)) {
		d := *n.switchAt(switchIndex)
		d.ports = &portSet{sorted: slices.Clone(n.listPorts(d.ports))}
		d.trunks = &portSet{sorted: slices.DeleteFunc(slices.Clone(n.listPorts(d.trunks)), func(p namedPort) bool {
			return clone.ports[p.index].trunkIndex == none
		})}
		clone.switches[switchIndex] = d
		clone.switchByName[d.name] = switchIndex
	}
	clone.hosts = make([]host, len(n.hosts))
	for hostIndex := range int32(len(n.hosts)) {
		h := n.hostAt(hostIndex)
		clone.hosts[hostIndex] = *h
		clone.hostByName[h.name] = hostIndex
		clone.hostsByVLAN[h.vlan] = append(clone.hostsByVLAN[h.vlan], hostIndex)
		if len(h.learnedRows) > 0 {
			clone.learningTrees[h.vlan] = clone.spanningTree(h.vlan)
		}
	}
	return &clone
}

// appendDoubling is append with a growth factor of 2 at any length. That of append falls to 1.25, so a long slice is
// copied five times over, and a [History] retains each of those copies.
func appendDoubling[T any](elements []T, element T) []T {
	if len(elements) == cap(elements) {
		elements = slices.Grow(elements, max(len(elements), 8))
	}
	return append(elements, element)
}

// findSwitch returns the index of the switch with the given name, or none.
func (n *Network) findSwitch(name string) int32 {
	return findName(n.switchByName, name, len(n.switches))
}

// findName returns indexByName[name], or none if that is missing or not below count.
func findName(indexByName map[string]int32, name string, count int) int32 {
	index, found := indexByName[name]
	if !found || int(index) >= count {
		return none
	}
	return index
}

// resolveName returns indexByName[name], or an error that calls the undeclared name an elementType.
func resolveName(elementType string, indexByName map[string]int32, name string) (int32, error) {
	index, found := indexByName[name]
	if !found {
		return none, fmt.Errorf("there is no %s %s: declare it first", elementType, events.Quote(name))
	}
	return index, nil
}

// isRunning reports whether the switch at switchIndex is not crashed.
func (n *Network) isRunning(switchIndex int32) bool { return n.switchAt(switchIndex).crashedBy == none }

// listVLANHosts returns the ascending indexes of the hosts in vlan.
func (n *Network) listVLANHosts(vlan events.VLAN) []int32 {
	hostIndexes := n.hostsByVLAN[vlan]
	if !n.isPast {
		return hostIndexes
	}
	count, _ := slices.BinarySearch(hostIndexes, int32(len(n.hosts)))
	return hostIndexes[:count]
}
