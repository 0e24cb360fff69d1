package fabric

import (
	"sort"

	"github.com/falsepath/falsepath/events"
)

// undoLog holds the values that inputs have overwritten in the elements of a network.
type undoLog struct {
	switches revisionLog[device]
	ports    revisionLog[port]
	hosts    revisionLog[host]
}

// revisionLog holds the earlier values of each element of a slice, by element index and then in time order.
type revisionLog[T any] [][]revision[T]

type revision[T any] struct {
	overwrittenAt events.Time
	value         *T
}

// record saves elements[index] before an input modifies it at the time now.
func (log *revisionLog[T]) record(elements []T, index int32, now events.Time) {
	for len(*log) <= int(index) {
		*log = appendDoubling(*log, nil)
	}
	revisions := (*log)[index]
	if len(revisions) == 0 || revisions[len(revisions)-1].overwrittenAt < now {
		(*log)[index] = append(revisions, revision[T]{now, new(elements[index])})
	}
}

// find returns the value that elements[index] had after the inputs whose time is at most t.
func (log revisionLog[T]) find(elements []T, index int32, t events.Time) *T {
	if int(index) < len(log) {
		revisions := log[index]
		position := sort.Search(len(revisions), func(i int) bool { return revisions[i].overwrittenAt > t })
		if position < len(revisions) {
			return revisions[position].value
		}
	}
	return &elements[index]
}

// switchAt returns the switch at index, for reading.
func (n *Network) switchAt(index int32) *device {
	if n.isPast {
		return n.findPastSwitch(index)
	}
	return &n.switches[index]
}

// portAt returns the port at index, for reading.
func (n *Network) portAt(index int32) *port {
	if n.isPast {
		return n.findPastPort(index)
	}
	return &n.ports[index]
}

// hostAt returns the host at index, for reading.
func (n *Network) hostAt(index int32) *host {
	if n.isPast {
		return n.findPastHost(index)
	}
	return &n.hosts[index]
}

// These three are not inlined, so that their callers are small enough to be.

//go:noinline
func (n *Network) findPastSwitch(index int32) *device {
	return n.undoLog.switches.find(n.switches, index, n.now)
}

//go:noinline
func (n *Network) findPastPort(index int32) *port { return n.undoLog.ports.find(n.ports, index, n.now) }

//go:noinline
func (n *Network) findPastHost(index int32) *host { return n.undoLog.hosts.find(n.hosts, index, n.now) }

// editSwitch returns the switch at index, for modification.
func (c *change) editSwitch(index int32) *device {
	if c.undoLog != nil {
		c.undoLog.switches.record(c.switches, index, c.in.Time)
	}
	return &c.switches[index]
}

// editPort returns the port at index, for modification. The pointer is valid until a port is created.
func (c *change) editPort(index int32) *port {
	if c.undoLog != nil {
		c.undoLog.ports.record(c.ports, index, c.in.Time)
	}
	c.editedSwitches.add(c.ports[index].switchIndex)
	return &c.ports[index]
}

// editHost returns the host at index, for modification.
func (c *change) editHost(index int32) *host {
	if c.undoLog != nil {
		c.undoLog.hosts.record(c.hosts, index, c.in.Time)
	}
	return &c.hosts[index]
}
