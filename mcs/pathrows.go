package mcs

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// rowRole is what a tracer reads a row for.
type rowRole uint8

const (
	srcRole      rowRole = iota // the source's mac row on the first switch
	dstRole                     // the destination's mac row on the last switch
	macRole                     // the destination's mac row on another switch of the path
	hostPortRole                // the port row of either host
	nearLLDPRole                // an lldp row of an out port
	lagRole
	mlagRole
	otherSrcRole // the source's mac row on another switch that has had it on a host port
	otherDstRole
	farLLDPRole // an lldp row of an in port
	trunkRole   // the port row of either end of a link
	nearSTPRole
	farSTPRole
	pathRole // no row: the path as a whole
)

// isOptional reports whether a tracer can find a path without rows of role r, which only validate a link.
func (r rowRole) isOptional() bool { return r >= farLLDPRole }

// pathRow is a row that a tracer may read to decide on a path.
type pathRow struct {
	role       rowRole
	hopIndex   int // the hop that the frame is about to leave when the row is read; -1 for the source
	switchName string
	key        events.Key
	agrees     func(*events.Fact) bool // whether a value of the row, or its delete, is consistent with the path
}

// rowLister collects the rows of one path.
type rowLister struct {
	*reportLog
	rows     []pathRow
	hopIndex int
}

// listPathRows returns the rows of path.
func (l *reportLog) listPathRows(path events.Path) []pathRow {
	if len(path) == 0 {
		return nil
	}
	lister := rowLister{reportLog: l, hopIndex: -1}
	lister.addHost(srcRole, otherSrcRole, l.question.Src, path[0].Switch, path[0].In)
	for i, hop := range path {
		lister.hopIndex = i
		if i == len(path)-1 && hop.Out == "" {
			break
		}
		if i == len(path)-1 {
			lister.addHost(dstRole, otherDstRole, l.question.Dst, hop.Switch, hop.Out)
			break
		}
		next := path[i+1]
		lister.addMAC(macRole, l.question.Dst, hop.Switch, hop.Out)
		lister.addLinkEnd(nearLLDPRole, nearSTPRole, hop.Switch, hop.Out, next.Switch)
		lister.addLinkEnd(farLLDPRole, farSTPRole, next.Switch, next.In, hop.Switch)
	}
	return lister.rows
}

// add adds a row that agrees with the path if it exists and satisfies predicate.
func (l *rowLister) add(role rowRole, switchName string, key events.Key, predicate func(*events.Fact) bool) {
	l.rows = append(l.rows, pathRow{role, l.hopIndex, switchName, key, func(fact *events.Fact) bool { return !fact.Deleted && predicate(fact) }})
}

func (l *rowLister) newMACKey(mac events.MAC) events.Key {
	return events.Key{Table: events.MACTable, VLAN: l.question.VLAN, MAC: mac}
}

func (l *rowLister) addMAC(role rowRole, mac events.MAC, switchName, port string) {
	l.add(role, switchName, l.newMACKey(mac), func(fact *events.Fact) bool { return fact.Port == port })
}

// addHost adds the rows that locate mac on port of switchName, and those that have ever located it on another switch.
func (l *rowLister) addHost(role, otherRole rowRole, mac events.MAC, switchName, port string) {
	l.addMAC(role, mac, switchName, port)
	l.add(hostPortRole, switchName, events.Key{Table: events.PortTable, Port: port}, func(fact *events.Fact) bool { return fact.Up && fact.IsHostPort() })
	l.addMLAG(switchName, port)
	for _, otherName := range l.switchNames {
		isHostPort := func(otherPort string) bool { return l.wasHostPort(otherName, otherPort) }
		if otherName != switchName && slices.ContainsFunc(l.listMACPorts(otherName, mac), isHostPort) {
			isAbsent := func(fact *events.Fact) bool { return fact.Deleted || !isHostPort(fact.Port) }
			l.rows = append(l.rows, pathRow{otherRole, l.hopIndex, otherName, l.newMACKey(mac), isAbsent})
		}
	}
}

// addLinkEnd adds the rows of port of switchName, which the path links to peerName.
func (l *rowLister) addLinkEnd(lldpRole, stpRole rowRole, switchName, port, peerName string) {
	vlan := l.question.VLAN
	l.add(trunkRole, switchName, events.Key{Table: events.PortTable, Port: port}, func(fact *events.Fact) bool {
		return fact.Up && !fact.IsHostPort() && fact.AllowedVLANs.Contains(vlan)
	})
	l.add(stpRole, switchName, events.Key{Table: events.STPTable, VLAN: vlan, Port: port}, func(fact *events.Fact) bool { return !fact.Blocking })
	l.addMLAG(switchName, port)
	for _, member := range l.listMembers(switchName, port) {
		l.add(lagRole, switchName, events.Key{Table: events.LAGTable, Port: member}, func(fact *events.Fact) bool { return fact.Bundle == port })
	}
	namesPeer := func(fact *events.Fact) bool { return fact.Neighbor == peerName }
	rowCount := len(l.rows)
	for _, fact := range l.listLLDPFacts(switchName, port) {
		if namesPeer(&fact) {
			l.add(lldpRole, switchName, fact.Key(), namesPeer)
		}
	}
	if len(l.rows) == rowCount {
		l.add(lldpRole, switchName, events.Key{Table: events.LLDPTable, Port: port}, namesPeer)
	}
}

// addMLAG adds the mlag row of port, if switchName has ever reported one.
func (l *rowLister) addMLAG(switchName, port string) {
	if slices.ContainsFunc(l.listFacts(switchName, events.MLAGTable), func(fact events.Fact) bool { return fact.Port == port }) {
		l.add(mlagRole, switchName, events.Key{Table: events.MLAGTable, Port: port}, func(*events.Fact) bool { return true })
	}
}
