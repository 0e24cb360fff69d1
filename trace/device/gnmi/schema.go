package gnmi

import (
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"
)

// MarkerPath is the leaf that [Target.SendMarker] sets, to a decimal number in a string.
const MarkerPath = "/system/state/motd-banner"

var markerElements = newSchemaPath(MarkerPath).bindKeys()

// models lists the YANG modules that define the leaves.
var models = []struct{ name, version string }{
	{"openconfig-interfaces", "3.8.1"},
	{"openconfig-if-ethernet", "2.18.0"},
	{"openconfig-if-aggregate", "2.4.6"},
	{"openconfig-vlan", "3.2.2"},
	{"openconfig-lldp", "1.1.0"},
	{"openconfig-spanning-tree", "0.3.1"},
	{"openconfig-network-instance", "4.7.0"},
	{"openconfig-system", "3.1.0"},
}

// The nodes that hold the rows. Each is deleted as a whole, and no two rows share one.
var (
	interfaceStateNode  = newSchemaPath("/interfaces/interface[name]/state")
	ethernetVLANNode    = newSchemaPath("/interfaces/interface[name]/ethernet/switched-vlan")
	aggregationVLANNode = newSchemaPath("/interfaces/interface[name]/aggregation/switched-vlan")
	stpInterfaceNode    = newSchemaPath("/stp/interfaces/interface[name]")
	neighborNode        = newSchemaPath("/lldp/interfaces/interface[name]/neighbors/neighbor[id]")
	stpPortNode         = newSchemaPath("/stp/rapid-pvst/vlan[vlan-id]/interfaces/interface[name]")
	macEntryNode        = newSchemaPath("/network-instances/network-instance[name]/fdb/mac-table/entries/entry[mac-address,vlan]")
	ethernetNode        = newSchemaPath("/interfaces/interface[name]/ethernet")
	aggregateIDNode     = ethernetNode.join(aggregateIDLeaf)
	systemStateNode     = newSchemaPath("/system/state")
	lldpStateNode       = newSchemaPath("/lldp/state")
)

// The leaves that hold the columns, relative to their nodes.
const (
	hostnameLeaf        = "hostname"
	operStatusLeaf      = "oper-status"
	interfaceModeLeaf   = "state/interface-mode"
	trunkVLANsLeaf      = "state/trunk-vlans"
	edgePortLeaf        = "state/edge-port"
	systemNameLeaf      = "state/system-name"
	chassisIDLeaf       = "state/chassis-id"
	portIDLeaf          = "state/port-id"
	portDescriptionLeaf = "state/port-description"
	portStateLeaf       = "state/port-state"
	macInterfaceLeaf    = "interface/interface-ref/state/interface"
	aggregateIDLeaf     = "state/aggregate-id"
)

// segmentNeighborPrefix precedes the neighbor index in the id of an LLDP neighbor on a shared segment.
const segmentNeighborPrefix = "shared-"

// schemaPath is a path whose keys have names but no values.
type schemaPath []schemaElement

type schemaElement struct {
	name     string
	keyNames []string
}

// newSchemaPath parses text such as "/a/b[key1,key2]/c".
func newSchemaPath(text string) schemaPath {
	var path schemaPath
	for segment := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		name, keyList, hasKeys := strings.Cut(strings.TrimSuffix(segment, "]"), "[")
		element := schemaElement{name: name}
		if hasKeys {
			element.keyNames = strings.Split(keyList, ",")
		}
		path = append(path, element)
	}
	return path
}

// join returns p followed by relativePath.
func (p schemaPath) join(relativePath string) schemaPath {
	return append(p[:len(p):len(p)], newSchemaPath(relativePath)...)
}

// bindKeys returns the data path in which the keys of p have keyValues, in order.
func (p schemaPath) bindKeys(keyValues ...string) []*pb.PathElem {
	elements := make([]*pb.PathElem, len(p))
	for i, element := range p {
		elements[i] = &pb.PathElem{Name: element.name}
		if len(element.keyNames) > 0 {
			elements[i].Key = make(map[string]string, len(element.keyNames))
		}
		for _, keyName := range element.keyNames {
			elements[i].Key[keyName] = keyValues[0]
			keyValues = keyValues[1:]
		}
	}
	return elements
}

// trimModule removes the module prefix of a node name or an identity, as in "openconfig-lldp:lldp".
func trimModule(name string) string { return name[strings.IndexByte(name, ':')+1:] }
