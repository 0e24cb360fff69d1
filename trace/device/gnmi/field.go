package gnmi

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// field is a leaf that a Decoder stores.
type field struct {
	table events.Table
	name  string // its key in leafValues
	path  schemaPath
}

// fields lists the leaves that hold a column. Some devices report the VLAN mode and the LAG as configuration only.
var fields = func() []field {
	var list []field
	addFields := func(table events.Table, parent schemaPath, names ...string) {
		for _, name := range names {
			list = append(list, field{table, name, parent.join(name)})
		}
	}
	addFields(events.PortTable, interfaceStateNode, operStatusLeaf)
	for _, parent := range []schemaPath{ethernetVLANNode, aggregationVLANNode} {
		addFields(events.PortTable, parent, interfaceModeLeaf, trunkVLANsLeaf, getConfigLeaf(interfaceModeLeaf), getConfigLeaf(trunkVLANsLeaf))
	}
	addFields(events.PortTable, stpInterfaceNode, edgePortLeaf)
	addFields(events.LLDPTable, neighborNode, systemNameLeaf, chassisIDLeaf, portIDLeaf, portDescriptionLeaf)
	addFields(events.STPTable, stpPortNode, portStateLeaf)
	addFields(events.MACTable, macEntryNode, macInterfaceLeaf)
	addFields(events.LAGTable, ethernetNode, aggregateIDLeaf, getConfigLeaf(aggregateIDLeaf))
	return list
}()

// requiredLeaves has, for each table, the leaf whose deletion deletes a row.
var requiredLeaves = [events.TableCount]string{
	events.PortTable: operStatusLeaf, events.LLDPTable: portIDLeaf, events.STPTable: portStateLeaf,
	events.MACTable: macInterfaceLeaf, events.LAGTable: aggregateIDLeaf,
}

func getConfigLeaf(stateLeaf string) string {
	return strings.Replace(stateLeaf, "state/", "config/", 1)
}

// rowID identifies a row by the key values of its path, in order. An empty value is a key that the path omits.
type rowID struct {
	table     events.Table
	keyValues [3]string
}

// matchPath reports whether path is the leaf f or an ancestor of it. isSingleRow is true if path has every key of f.
func (f *field) matchPath(path []*pb.PathElem) (id rowID, isSingleRow, matches bool) {
	if len(path) > len(f.path) {
		return id, false, false
	}
	id.table = f.table
	isSingleRow = true
	keyIndex := 0
	for i, element := range f.path {
		if i < len(path) && trimModule(path[i].GetName()) != element.name {
			return id, false, false
		}
		for _, keyName := range element.keyNames {
			if i < len(path) {
				id.keyValues[keyIndex] = path[i].GetKey()[keyName]
			}
			isSingleRow = isSingleRow && id.keyValues[keyIndex] != ""
			keyIndex++
		}
	}
	return id, isSingleRow, true
}

// includesRow reports whether other has each key value that id has.
func (id rowID) includesRow(other rowID) bool {
	for i, value := range id.keyValues {
		if value != "" && value != other.keyValues[i] {
			return false
		}
	}
	return id.table == other.table
}

// parseKey returns the key of the row, without a neighbor index. isModeled is false for a row outside VLANs 1 to 4094.
func (id rowID) parseKey() (key events.Key, isModeled bool, err error) {
	key.Table = id.table
	var vlanText string
	switch id.table {
	case events.MACTable:
		vlanText = id.keyValues[2]
		if err := key.MAC.UnmarshalText([]byte(id.keyValues[1])); err != nil {
			return key, false, err
		}
	case events.STPTable:
		vlanText = id.keyValues[0]
		key.Port = id.keyValues[1]
	default:
		key.Port = id.keyValues[0]
		return key, true, nil
	}
	vlan, err := strconv.ParseUint(vlanText, 10, 16)
	if err != nil {
		return key, false, fmt.Errorf("%.40q is not a VLAN id", vlanText)
	}
	key.VLAN = events.VLAN(vlan)
	return key, 1 <= vlan && vlan <= events.MaxVLAN, nil
}

// leafValues has the values of one row's fields. A leaf-list is in the form that events.ParseVLANSet reads.
type leafValues map[string]string

func (v leafValues) getStateOrConfig(stateLeaf string) string {
	return cmp.Or(v[stateLeaf], v[getConfigLeaf(stateLeaf)])
}

// createFact returns the row with key and these values. It is a deletion if the values do not make a row.
func (v leafValues) createFact(key events.Key) (events.Fact, error) {
	fact := key.Delete()
	required := v.getStateOrConfig(requiredLeaves[key.Table])
	if required == "" {
		return fact, nil
	}
	fact.Deleted = false
	switch key.Table {
	case events.PortTable:
		fact.Up = trimModule(required) == "UP"
		fact.Access = trimModule(v.getStateOrConfig(interfaceModeLeaf)) == "ACCESS"
		if !fact.Access {
			fact.Edge = trimModule(v[edgePortLeaf]) == "EDGE_ENABLE"
			err := events.AllowedVLANsColumn.Parse(&fact, cmp.Or(v.getStateOrConfig(trunkVLANsLeaf), "all"))
			return fact, err
		}
	case events.LLDPTable:
		fact.Neighbor = cmp.Or(strings.TrimSuffix(v[systemNameLeaf], device.DomainSuffix), v[chassisIDLeaf])
		fact.NeighborPort = required
		if description := v[portDescriptionLeaf]; device.AbbreviatePortName(description) == required {
			fact.NeighborPort = description
		}
		if fact.Neighbor == "" {
			return key.Delete(), nil
		}
	case events.STPTable:
		if trimModule(required) == "DISABLED" {
			return key.Delete(), nil
		}
		fact.Blocking = trimModule(required) != "FORWARDING"
	case events.MACTable:
		fact.Port = required
	default:
		fact.Bundle = required
	}
	return fact, nil
}

// formatLeafValue returns value, a result of decodeValue, in the form of leafValues.
func formatLeafValue(value any) string {
	switch value := value.(type) {
	case nil, map[string]any:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = strings.Replace(formatLeafValue(item), "..", "-", 1)
		}
		return cmp.Or(strings.Join(items, ","), string(events.NoVLANs))
	}
	return fmt.Sprint(value)
}
