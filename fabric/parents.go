package fabric

import "github.com/falsepath/falsepath/events"

// AddParent records that in depends on the earlier input parentID.
func AddParent(in *events.Input, parentID int32) {
	if in.Parents == nil {
		in.Parents = make([]events.ID, 0, 3)
	}
	in.Parents = append(in.Parents, events.ID{Input: parentID})
}

// ChangesSince returns the IDs, greater than afterInputID, of the inputs that determine the tables of switchIndex:
// the last to modify it and each of its ports, the last to move each host and to refresh or delete its learned rows,
// and the last to change the topology. The result is unsorted and may contain duplicates.
func (n *Network) ChangesSince(switchIndex int, afterInputID int32) []int32 {
	inputIDs := make([]int32, 0, 32)
	add := func(inputID int32) {
		if inputID > afterInputID {
			inputIDs = append(inputIDs, inputID)
		}
	}
	d := n.switchAt(int32(switchIndex))
	add(d.pairedBy)
	add(d.memberSTPBy)
	for _, named := range n.listPorts(d.ports) {
		p := n.portAt(named.index)
		if p.hostCount == 0 { // otherwise its hosts determine its row
			add(p.changedBy)
		}
		add(p.configuredBy)
	}
	add(n.topologyChangedBy)
	for hostIndex := range int32(len(n.hosts)) {
		add(n.hostAt(hostIndex).movedBy)
	}
	for _, hostIndex := range n.silentHosts {
		h := n.hostAt(hostIndex)
		add(h.flushedBy)
		if row := h.findLearnedRow(n.graph().bridgeOf[switchIndex]); row != nil {
			add(row.refreshedBy)
		}
	}
	return inputIDs
}
