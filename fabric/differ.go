package fabric

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// TableDiffer computes how each input changes the tables of one switch. It recomputes only the rows that the input's
// [Effect] could have changed.
type TableDiffer struct {
	network     *Network
	switchIndex int32

	// The tables as of the last call of Diff.
	portRows    []events.Fact // the port table, by port.ordinal; a missing row is the zero value
	egressPorts []int32       // the mac table, by host index
	otherRows   [events.TableCount][]events.Fact

	// Buffers for the next value of an element of otherRows, and for the result of Diff.
	rowBuffer, changes []events.Fact
}

// NewTableDiffer returns a differ that starts from the current tables of the switch at switchIndex.
func (n *Network) NewTableDiffer(switchIndex int) *TableDiffer {
	d := &TableDiffer{network: n, switchIndex: int32(switchIndex)}
	d.Diff(Effect{isGlobal: true, editedSwitches: allSwitches})
	return d
}

// Diff returns, in key order, the rows that an input added or modified and a delete for each row that it removed.
// It must be called with the effect of every input that changes the network.
func (d *TableDiffer) Diff(effect Effect) []events.Fact {
	d.changes = d.changes[:0]
	for table := range events.TableCount {
		switch {
		case table == events.MACTable:
			d.diffMACTable(&effect)
		case table != events.STPTable && !effect.editedSwitches.contains(d.switchIndex):
		case table == events.PortTable:
			d.diffPortTable(&effect)
		case effect.isGlobal:
			d.diffOtherTable(table)
		}
	}
	if len(d.changes) == 0 {
		return nil
	}
	return slices.Clone(d.changes)
}

func (d *TableDiffer) diffOtherTable(table events.Table) {
	d.rowBuffer = d.network.appendTable(d.rowBuffer[:0], d.switchIndex, table)
	previousCount := len(d.changes)
	d.changes = appendDifferences(d.changes, d.otherRows[table], d.rowBuffer)
	if len(d.changes) > previousCount {
		d.otherRows[table] = append(d.otherRows[table][:0], d.rowBuffer...)
	}
}

func (d *TableDiffer) diffPortTable(effect *Effect) {
	n := d.network
	if effect.isGlobal {
		for _, named := range n.listPorts(n.switchAt(d.switchIndex).ports) {
			d.diffPortRow(n.portAt(named.index))
		}
		return
	}
	for _, portIndex := range effect.changedPorts {
		if portIndex != none && n.portAt(portIndex).switchIndex == d.switchIndex {
			d.diffPortRow(n.portAt(portIndex))
		}
	}
	if len(d.changes) == 2 && events.ComparePorts(d.changes[0].Port, d.changes[1].Port) > 0 {
		slices.Reverse(d.changes)
	}
}

func (d *TableDiffer) diffPortRow(p *port) {
	for len(d.portRows) <= int(p.ordinal) {
		d.portRows = appendDoubling(d.portRows, events.Fact{})
	}
	previous := &d.portRows[p.ordinal]
	if !d.network.hasTables(d.switchIndex) {
		if previous.Port != "" {
			d.changes = append(d.changes, previous.Key().Delete())
			*previous = events.Fact{}
		}
		return
	}
	if row := d.network.newPortRow(p); row != *previous {
		d.changes = append(d.changes, row)
		*previous = row
	}
}

func (d *TableDiffer) diffMACTable(effect *Effect) {
	n := d.network
	for len(d.egressPorts) < len(n.hosts) {
		d.egressPorts = append(d.egressPorts, none)
	}
	if effect.isGlobal {
		n.forEachEgressPort(d.switchIndex, d.diffMACRow)
	} else if effect.changedHost != none {
		h := n.hostAt(effect.changedHost)
		d.diffMACRow(effect.changedHost, n.findEgressPort(n.spanningTree(h.vlan), d.switchIndex, h))
	}
}

func (d *TableDiffer) diffMACRow(hostIndex, egressPort int32) {
	if d.egressPorts[hostIndex] != egressPort {
		d.egressPorts[hostIndex] = egressPort
		d.changes = append(d.changes, d.network.newMACRow(hostIndex, egressPort))
	}
}

// appendDifferences appends the updates and deletes that transform before into after. All three are sorted by key.
func appendDifferences(facts, before, after []events.Fact) []events.Fact {
	for i := range after {
		if len(before) > 0 && before[0] == after[i] {
			before = before[1:]
			continue
		}
		key := after[i].Key()
		for ; len(before) > 0 && before[0].Key().Compare(key) < 0; before = before[1:] {
			facts = append(facts, before[0].Key().Delete())
		}
		if len(before) == 0 || before[0] != after[i] {
			facts = append(facts, after[i])
		}
		if len(before) > 0 && before[0].Key() == key {
			before = before[1:]
		}
	}
	for i := range before {
		facts = append(facts, before[i].Key().Delete())
	}
	return facts
}
