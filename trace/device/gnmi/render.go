package gnmi

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

const (
	networkInstanceName = "default"
	stpTypesModule      = "openconfig-spanning-tree-types"
)

// leaf is a data path and a value of a type that encodeValue accepts.
type leaf struct {
	path  []*pb.PathElem
	value any
}

// node is a data path and the leaves at or below it.
type node struct {
	path   []*pb.PathElem
	leaves []leaf
}

func newNode(path schemaPath, keyValues ...string) *node {
	return &node{path: path.bindKeys(keyValues...)}
}

// addLeaf appends the leaf at relativePath, which has no keys, and returns n.
func (n *node) addLeaf(relativePath string, value any) *node {
	n.leaves = append(n.leaves, leaf{slices.Concat(n.path, newSchemaPath(relativePath).bindKeys()), value})
	return n
}

// message is a notification before a selection filters and encodes it.
type message struct {
	timestamp int64
	deletes   []*node
	updates   []leaf
}

func getTimestamp(deviceTime events.Time) int64 { return deviceTime.Calendar().UnixNano() }

// renderer maps the rows of one switch to leaves.
type renderer struct {
	inventory *device.Inventory
	identity  device.Identity
}

// renderSystem returns the names of the switch.
func (r *renderer) renderSystem(deviceTime events.Time, profile events.DeviceProfile) message {
	systemName := device.FormatSystemName(r.identity.Name, profile)
	system := newNode(systemStateNode).addLeaf(hostnameLeaf, systemName)
	lldp := newNode(lldpStateNode).
		addLeaf("system-name", systemName).
		addLeaf("chassis-id", r.identity.ChassisMAC.String()).
		addLeaf("chassis-id-type", "MAC_ADDRESS")
	return message{timestamp: getTimestamp(deviceTime), updates: slices.Concat(system.leaves, lldp.leaves)}
}

// renderChange returns the notification for c. It updates every leaf of a row, and not only those that differ, so that
// a row does not depend on an earlier report, which may have been lost.
func (r *renderer) renderChange(c *change) message {
	m := message{timestamp: getTimestamp(c.time)}
	if c.current.fact.Deleted {
		deleted := &c.current
		if c.previous != nil {
			deleted = c.previous
		}
		m.deletes = r.renderRow(deleted)
		return m
	}
	for _, n := range r.renderRow(&c.current) {
		m.updates = append(m.updates, n.leaves...)
	}
	if c.previous == nil {
		return m
	}
	previousNodes := r.renderRow(c.previous)
	if c.current.profile.Has(events.ReplaceOnChange) {
		m.deletes = previousNodes
		return m
	}
	for _, n := range previousNodes {
		for _, previousLeaf := range n.leaves {
			if !slices.ContainsFunc(m.updates, previousLeaf.hasSamePath) {
				m.deletes = append(m.deletes, &node{path: previousLeaf.path})
			}
		}
	}
	return m
}

func (l leaf) hasSamePath(other leaf) bool {
	return slices.EqualFunc(l.path, other.path, func(a, b *pb.PathElem) bool { return a.Name == b.Name && maps.Equal(a.Key, b.Key) })
}

// renderRow returns the nodes of source. An mlag row has none.
func (r *renderer) renderRow(source *row) []*node {
	fact := &source.fact
	switch fact.Table {
	case events.PortTable:
		return renderPort(fact, source.isLAG)
	case events.LLDPTable:
		return []*node{r.renderNeighbor(fact, source.profile)}
	case events.STPTable:
		portState := identity{stpTypesModule, "FORWARDING"}
		if fact.Blocking {
			portState.name = "BLOCKING"
		}
		return []*node{newNode(stpPortNode, strconv.Itoa(int(fact.VLAN)), fact.Port).
			addLeaf("state/name", fact.Port).
			addLeaf(portStateLeaf, portState)}
	case events.MACTable:
		return []*node{newNode(macEntryNode, networkInstanceName, fact.MAC.String(), strconv.Itoa(int(fact.VLAN))).
			addLeaf("state/mac-address", fact.MAC.String()).
			addLeaf("state/vlan", uint64(fact.VLAN)).
			addLeaf("state/entry-type", "DYNAMIC").
			addLeaf(macInterfaceLeaf, fact.Port)}
	case events.LAGTable:
		return []*node{newNode(aggregateIDNode, fact.Port).addLeaf("", fact.Bundle)}
	default:
		return nil
	}
}

func renderPort(fact *events.Fact, isLAG bool) []*node {
	interfaceType := identity{"iana-if-type", "ethernetCsmacd"}
	vlanPath := ethernetVLANNode
	if isLAG {
		interfaceType.name = "ieee8023adLag"
		vlanPath = aggregationVLANNode
	}
	operStatus := "DOWN"
	if fact.Up {
		operStatus = "UP"
	}
	interfaceState := newNode(interfaceStateNode, fact.Port).
		addLeaf("name", fact.Port).
		addLeaf("type", interfaceType).
		addLeaf(operStatusLeaf, operStatus)

	switchedVLAN := newNode(vlanPath, fact.Port)
	if fact.Access {
		switchedVLAN.addLeaf(interfaceModeLeaf, "ACCESS")
	} else {
		switchedVLAN.addLeaf(interfaceModeLeaf, "TRUNK").addLeaf(trunkVLANsLeaf, listTrunkVLANs(fact.AllowedVLANs))
	}

	edgePort := identity{stpTypesModule, "EDGE_DISABLE"}
	if fact.IsHostPort() {
		edgePort.name = "EDGE_ENABLE"
	}
	return []*node{interfaceState, switchedVLAN, newNode(stpInterfaceNode, fact.Port).addLeaf(edgePortLeaf, edgePort)}
}

// listTrunkVLANs returns the ids and ranges of vlans. OpenConfig has no value for a trunk that allows no VLAN, since
// an absent leaf-list means all; this returns an empty list for it.
func listTrunkVLANs(vlans events.VLANSet) []any {
	items := []any{}
	for first, last := range vlans.Ranges() {
		if first == last {
			items = append(items, uint64(first))
		} else {
			items = append(items, fmt.Sprintf("%d..%d", first, last))
		}
	}
	return items
}

func (r *renderer) renderNeighbor(fact *events.Fact, profile events.DeviceProfile) *node {
	id := "1"
	if fact.NeighborIndex != 0 {
		id = segmentNeighborPrefix + strconv.Itoa(int(fact.NeighborIndex))
	}
	neighbor := newNode(neighborNode, fact.Port, id).
		addLeaf("state/id", id).
		addLeaf(systemNameLeaf, device.FormatSystemName(fact.Neighbor, profile)).
		addLeaf(portIDLeaf, device.FormatLLDPPortID(fact.NeighborPort, profile)).
		addLeaf("state/port-id-type", "INTERFACE_NAME").
		addLeaf(portDescriptionLeaf, fact.NeighborPort)
	remote, isSwitch := r.inventory.FindByName(fact.Neighbor)
	if !isSwitch {
		return neighbor.addLeaf(chassisIDLeaf, fact.Neighbor).addLeaf("state/chassis-id-type", "LOCAL")
	}
	return neighbor.
		addLeaf(chassisIDLeaf, remote.ChassisMAC.String()).
		addLeaf("state/chassis-id-type", "MAC_ADDRESS").
		addLeaf("state/management-address", remote.Address.String())
}
