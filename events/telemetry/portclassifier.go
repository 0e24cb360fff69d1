package telemetry

import (
	"cmp"
	"regexp"

	"github.com/falsepath/falsepath/events"
)

// portClassifier joins the three SuzieQ tables to determine which ports bridge frames, and which of those are trunks.
// It ignores timestamps, so a port has one role for the whole import.
type portClassifier struct {
	listedPorts   map[endpoint]bool   // ports that have an interfaces row
	listedDevices map[string]bool     // devices that have an interfaces row
	lagByMember   map[endpoint]string // the name of each member port's LAG
	switchedPorts map[endpoint]bool   // ports and LAGs that bridge frames
	switches      map[string]bool     // devices that have a switched port
	trunks        map[endpoint]bool   // ports and LAGs that connect to another switch
	portModes     map[endpoint]string // the portmode column, which an export with the default columns lacks
	portsWithFact map[endpoint]bool   // ports for which buildFacts has returned a port fact
}

func newPortClassifier(rows []suzieQRow) *portClassifier {
	c := &portClassifier{
		listedPorts:   map[endpoint]bool{},
		listedDevices: map[string]bool{},
		lagByMember:   map[endpoint]string{},
		switchedPorts: map[endpoint]bool{},
		switches:      map[string]bool{},
		trunks:        map[endpoint]bool{},
		portModes:     map[endpoint]string{},
		portsWithFact: map[endpoint]bool{},
	}
	for i := range rows {
		c.recordPort(&rows[i])
	}
	for i := range rows { // a second pass, because recordTrunk needs all switches and LAGs
		c.recordTrunk(&rows[i])
	}
	return c
}

var bridgeNamePattern = regexp.MustCompile(`^(bridge|br_default|Bridge)$`)

func (row *suzieQRow) isTunnel() bool {
	return row.flags == "remote" || row.remoteVTEP != "" && row.remoteVTEP != "-" ||
		tunnelNamePattern.MatchString(row.interfaceType) || tunnelNamePattern.MatchString(row.port)
}

func (row *suzieQRow) isLAGMember() bool {
	return row.interfaceType == "bond_slave" && row.master != ""
}

// recordPort records whether the port of row is listed, is a LAG member, and bridges frames.
func (c *portClassifier) recordPort(row *suzieQRow) {
	isSwitched := row.table == macsTable && row.findNonHostReason() == "" && row.flags != "static" && !row.isTunnel()
	if row.table == interfacesTable {
		c.listedPorts[row.endpoint] = true
		c.listedDevices[row.device] = true
		c.portModes[row.endpoint] = row.portMode
		if row.isLAGMember() {
			c.lagByMember[row.endpoint] = row.master
			return
		}
		isBridgePort := bridgeNamePattern.MatchString(row.master) || row.portMode == "access" || row.portMode == "trunk"
		isSwitched = isBridgePort && !row.isTunnel() && row.interfaceType != "vlan"
	}
	if isSwitched {
		c.switchedPorts[row.endpoint] = true
		c.switches[row.device] = true
	}
}

// recordTrunk marks both endpoints of an LLDP row between switches as trunks, unless the neighbor is an unknown
// device on an access port, such as a phone.
func (c *portClassifier) recordTrunk(row *suzieQRow) {
	isEndpoint := c.portModes[c.getLogicalPort(row.endpoint)] == "access" && !c.switches[row.peer.device]
	if !isEndpoint && row.table == lldpTable && c.mayBeSwitch(row.device) && c.mayBeSwitch(row.peer.device) {
		c.trunks[c.getLogicalPort(row.endpoint)] = true
		c.trunks[c.getLogicalPort(row.peer)] = true
	}
}

// getLogicalPort returns the LAG of e if e is a member, and otherwise e.
func (c *portClassifier) getLogicalPort(e endpoint) endpoint {
	return endpoint{e.device, cmp.Or(c.lagByMember[e], e.port)}
}

// mayBeSwitch reports whether device has a switched port, or is absent from the interfaces table.
func (c *portClassifier) mayBeSwitch(device string) bool {
	return c.switches[device] || !c.listedDevices[device]
}

// findNonHostReason returns why a macs row does not locate a host on a port, or "" if it does.
func (row *suzieQRow) findNonHostReason() string {
	const multicastBit = 1 << 40
	switch {
	case row.vlan == 0:
		return "in VLAN 0 or no VLAN"
	case row.flags == "router" || row.flags == "permanent":
		return "of router MACs, the device's own"
	case row.mac&multicastBit != 0:
		return "of multicast MACs"
	case row.port == "":
		return "with no port"
	}
	return ""
}

// findSkipReason returns why row is irrelevant to layer-2 paths, or "" if it is relevant.
func (c *portClassifier) findSkipReason(row *suzieQRow) string {
	isSwitched := c.switchedPorts[c.getLogicalPort(row.endpoint)]
	switch {
	case row.table == macsTable && row.findNonHostReason() == "" && !row.isTunnel() && row.flags == "static" && (!isSwitched || c.trunks[row.endpoint]):
		return "of router MACs, static and not on an access port, such as an MLAG peer's"
	case row.table == macsTable:
		return row.findNonHostReason()
	case row.table == interfacesTable && row.isTunnel():
		return "of VXLAN tunnels, which are not modelled"
	case !c.mayBeSwitch(row.device):
		return "of devices that bridge on no port: servers and routers"
	case !isSwitched && c.listedDevices[row.device]:
		return "of routed, virtual or unused ports"
	case row.table == lldpTable && (row.peer.device == "" || row.peer.port == "" || row.peer.port == "-"):
		return "with no neighbor or no neighbor port"
	case row.table == lldpTable && !c.mayBeSwitch(row.peer.device):
		return "whose neighbor is a server or a router"
	}
	return ""
}

// hasImpliedHostPort reports whether row is a macs row on a port that is assumed to be an access port.
func (c *portClassifier) hasImpliedHostPort(row *suzieQRow) bool {
	return row.table == macsTable && !row.isDeleted && !row.isTunnel() && !c.trunks[row.endpoint] && !c.listedPorts[row.endpoint]
}

// buildFacts returns the facts of a row that is not skipped. The first row that refers to an unlisted port also
// yields a port fact, in which the port is up.
func (c *portClassifier) buildFacts(row *suzieQRow) []events.Fact {
	var facts []events.Fact
	needsImpliedPort := !c.listedPorts[row.endpoint] && !c.portsWithFact[row.endpoint] && !row.isDeleted && !row.isTunnel()
	if row.table == interfacesTable || needsImpliedPort {
		logicalPort := c.getLogicalPort(row.endpoint)
		isTrunk := c.trunks[logicalPort] || c.portModes[logicalPort] == "trunk"
		facts = append(facts, events.Fact{Table: events.PortTable, Port: row.port, Access: !isTrunk, Up: row.isUp || row.table != interfacesTable})
		c.portsWithFact[row.endpoint] = true
	}
	switch {
	case row.table == macsTable:
		return append(facts, events.Fact{Table: events.MACTable, VLAN: row.vlan, MAC: row.mac, Port: row.port})
	case row.table == lldpTable:
		return append(facts, events.Fact{Table: events.LLDPTable, Port: row.port, Neighbor: row.peer.device, NeighborPort: row.peer.port})
	case row.isLAGMember():
		return append(facts, events.Fact{Table: events.LAGTable, Port: row.port, Bundle: row.master})
	}
	return facts
}
