package fabric

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Tables returns all rows of the switch at switchIndex, in key order. A crashed or unmanaged switch has no rows.
func (n *Network) Tables(switchIndex int) []events.Fact {
	return n.SelectTables(switchIndex, events.AllTables)
}

// SelectTables returns the rows that the switch at switchIndex has in tables, in key order.
func (n *Network) SelectTables(switchIndex int, tables events.TableSet) []events.Fact {
	index := int32(switchIndex)
	facts := make([]events.Fact, 0, n.estimateRowCount(index, tables))
	for table := range events.TableCount {
		if tables.Contains(table) {
			facts = n.appendTable(facts, index, table)
		}
	}
	if len(facts) < cap(facts)/2 { // a report retains the slice
		return slices.Clone(facts)
	}
	return facts
}

// hasTables reports whether the switch at switchIndex is managed and running.
func (n *Network) hasTables(switchIndex int32) bool {
	d := n.switchAt(switchIndex)
	return d.crashedBy == none && !d.isUnmanaged
}

// estimateRowCount returns the number of rows that switchIndex has in tables if it reaches every host, allows every
// VLAN, and has neither an MLAG peer nor more than one neighbor on a port.
func (n *Network) estimateRowCount(switchIndex int32, tables events.TableSet) int {
	if !n.hasTables(switchIndex) {
		return 0
	}
	d := n.switchAt(switchIndex)
	g := n.graph()
	counts := [events.TableCount]int{events.PortTable: int(d.portCount), events.MACTable: len(n.hosts)}
	for _, trunk := range n.listPorts(d.trunks) {
		p := n.portAt(trunk.index)
		if p.peer != none && p.downedBy == none {
			counts[events.LLDPTable]++
		}
		if p.lag != none {
			counts[events.LAGTable]++
		}
		if g.findLogicalPort(p) != none {
			counts[events.STPTable] += len(n.vlans)
		}
	}
	rowCount := 0
	for table := range events.TableCount {
		if tables.Contains(table) {
			rowCount += counts[table]
		}
	}
	return rowCount
}

// appendTable appends the rows that switchIndex has in table, in key order.
func (n *Network) appendTable(facts []events.Fact, switchIndex int32, table events.Table) []events.Fact {
	if !n.hasTables(switchIndex) {
		return facts
	}
	d := n.switchAt(switchIndex)
	ports := d.ports
	switch {
	case table == events.STPTable:
		return n.appendSTPTable(facts, d)
	case table == events.MACTable:
		return n.appendMACTable(facts, switchIndex)
	case table == events.MLAGTable && d.mlagPeer == none:
		return facts
	case table == events.LAGTable, table == events.LLDPTable && len(n.endpointNames) == 0:
		ports = d.trunks
	}
	for _, named := range n.listPorts(ports) {
		facts = n.appendRowsOfPort(facts, n.portAt(named.index), table)
	}
	return facts
}

// appendRowsOfPort appends the rows of p in table, which is not the stp or the mac table.
func (n *Network) appendRowsOfPort(facts []events.Fact, p *port, table events.Table) []events.Fact {
	switch {
	case table == events.PortTable:
		return append(facts, n.newPortRow(p))
	case table == events.LLDPTable:
		return n.appendLLDPRows(facts, p)
	case table == events.LAGTable && p.lag != none:
		return append(facts, events.Fact{Table: events.LAGTable, Port: p.name, Bundle: n.portAt(p.lag).name})
	case table == events.MLAGTable:
		return n.appendMLAGRow(facts, p)
	}
	return facts
}

func (n *Network) newPortRow(p *port) events.Fact {
	return events.Fact{
		Table: events.PortTable, Port: p.name,
		Access: p.role == accessRole, Edge: p.role == edgeRole, Up: n.isPortUp(p), AllowedVLANs: p.allowedVLANs,
	}
}

func (n *Network) appendLLDPRows(facts []events.Fact, p *port) []events.Fact {
	if p.endpoint != "" && n.isPortUp(p) {
		return append(facts, events.Fact{Table: events.LLDPTable, Port: p.name, Neighbor: p.endpoint, NeighborPort: endpointPortName})
	}
	if !n.isLinkUp(p) || n.portAt(p.peer).mutedBy != none {
		return facts
	}
	if segmentIndex := n.findSegment(p); segmentIndex != none {
		return n.appendSegmentLLDPRows(facts, p, segmentIndex)
	}
	return append(facts, n.newLLDPRow(p, n.portAt(p.peer)))
}

func (n *Network) newLLDPRow(near, far *port) events.Fact {
	return events.Fact{
		Table: events.LLDPTable, Port: near.name,
		Neighbor: n.switchAt(far.switchIndex).name, NeighborPort: far.name, OneWay: near.mutedBy != none,
	}
}

// stpSource determines the stp rows of one port.
type stpSource struct {
	portName    string
	logicalPort int32 // or none, or peerLinkPort
	isMember    bool  // the port is a LAG member, and blocks in each VLAN in which logicalPort has a state
}

func (n *Network) findSTPSource(g *graph, p *port) stpSource {
	if p.lag != none && n.switchAt(p.switchIndex).memberSTPBy != none && n.isLinkUp(p) {
		return stpSource{p.name, g.findLogicalPort(n.portAt(p.lag)), true}
	}
	return stpSource{p.name, g.findLogicalPort(p), false}
}

// appendRow appends the row of s in vlan, whose tree is t, if it has one.
func (s *stpSource) appendRow(facts []events.Fact, t *tree, vlan events.VLAN) []events.Fact {
	state := t.findState(s.logicalPort)
	if state == noState {
		return facts
	}
	return append(facts, events.Fact{Table: events.STPTable, VLAN: vlan, Port: s.portName, Blocking: s.isMember || state == blocking})
}

func (n *Network) appendSTPTable(facts []events.Fact, d *device) []events.Fact {
	g := n.graph()
	sources := make([]stpSource, 0, 16)
	for _, trunk := range n.listPorts(d.trunks) {
		if source := n.findSTPSource(g, n.portAt(trunk.index)); source.logicalPort != none {
			sources = append(sources, source)
		}
	}
	for position, vlan := range n.vlans {
		for i := range sources {
			facts = sources[i].appendRow(facts, g.treeAt(position), vlan)
		}
	}
	return facts
}

func (n *Network) appendMACTable(facts []events.Fact, switchIndex int32) []events.Fact {
	n.forEachEgressPort(switchIndex, func(hostIndex, egressPort int32) {
		if egressPort != none {
			facts = append(facts, n.newMACRow(hostIndex, egressPort))
		}
	})
	return facts
}

// newMACRow returns the MAC row of hostIndex on egressPort, or the delete of that row if egressPort is none.
func (n *Network) newMACRow(hostIndex, egressPort int32) events.Fact {
	row := events.Fact{Table: events.MACTable, VLAN: n.hostAt(hostIndex).vlan, MAC: hostMAC(int(hostIndex)), Deleted: egressPort == none}
	if egressPort != none {
		row.Port = n.portAt(egressPort).name
	}
	return row
}

// HasRow reports whether the tables of switchName contain row, with the same key and value.
func (n *Network) HasRow(switchName string, row events.Fact) bool {
	portIndex := n.findRunningPort(switchName, row.Port)
	if portIndex == none || !n.hasTables(n.portAt(portIndex).switchIndex) {
		return false
	}
	p := n.portAt(portIndex)
	var buffer [1]events.Fact
	switch row.Table {
	case events.MACTable:
		h := n.findHost(row.VLAN, row.MAC)
		return h != nil && n.findEgressPort(n.spanningTree(row.VLAN), p.switchIndex, h) == portIndex
	case events.STPTable:
		position, found := slices.BinarySearch(n.vlans, row.VLAN)
		source := n.findSTPSource(n.graph(), p)
		return found && slices.Contains(source.appendRow(buffer[:0], n.graph().treeAt(position), row.VLAN), row)
	default:
		return slices.Contains(n.appendRowsOfPort(buffer[:0], p, row.Table), row)
	}
}
