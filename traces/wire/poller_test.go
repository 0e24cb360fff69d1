package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/fleet"
)

// The poller shares no code with the agent, not even these OIDs.
const (
	sysUpTime                  = ".1.3.6.1.2.1.1.3.0"
	ifOperStatus               = ".1.3.6.1.2.1.2.2.1.8"
	ifName                     = ".1.3.6.1.2.1.31.1.1.1.1"
	dot1dBasePortIfIndex       = ".1.3.6.1.2.1.17.1.4.1.2"
	dot1dStpPortOperEdgePort   = ".1.3.6.1.2.1.17.2.19.1.3"
	dot1qTpFdbPort             = ".1.3.6.1.2.1.17.7.1.2.2.1.2"
	dot1qVlanFdbID             = ".1.3.6.1.2.1.17.7.1.4.2.1.3"
	vlanTrunkPortDynamicStatus = ".1.3.6.1.4.1.9.9.46.1.6.1.1.14"
	lldpPortConfigAdminStatus  = ".1.0.8802.1.1.2.1.1.6.1.2"
	lldpLocPortDesc            = ".1.0.8802.1.1.2.1.3.7.1.4"
	lldpRemPortID              = ".1.0.8802.1.1.2.1.4.1.1.7"
	lldpRemPortDesc            = ".1.0.8802.1.1.2.1.4.1.1.8"
	lldpRemSysName             = ".1.0.8802.1.1.2.1.4.1.1.9"
	dot3adAggPortAttachedAggID = ".1.2.840.10006.300.43.1.2.1.1.13"
	ieee8021MstpPortState      = ".1.3.111.2.802.1.1.6.1.4.1.5"
)

// poller reads one switch.
type poller struct {
	bug           bug
	client, probe *gosnmp.GoSNMP
	names         map[int]string // by ifIndex

	isComplete bool  // every walk of the current poll has reached its end
	err        error // the first unexpected error
}

func newPoller(endpoint fleet.Endpoint, b bug) (*poller, error) {
	p := &poller{bug: b, names: map[int]string{}}
	for _, client := range []**gosnmp.GoSNMP{&p.client, &p.probe} {
		*client = &gosnmp.GoSNMP{
			Target: endpoint.Address.String(), Port: endpoint.SNMPPort, Community: endpoint.Community,
			Version: gosnmp.Version2c, Timeout: time.Minute,
		}
		if err := (*client).Connect(); err != nil {
			return nil, err
		}
	}
	p.client.Conn = probingConn{p.client.Conn, p.probe}
	return p, nil
}

func (p *poller) close() {
	_ = p.client.Conn.Close()
	_ = p.probe.Conn.Close()
}

var errNoResponse = errors.New("the agent sent no response")

// probingConn detects that a request has no response, without a timeout that a busy machine could exceed. An agent
// handles requests in order, so once it has answered a later request of probe, no response is still to come.
type probingConn struct {
	net.Conn
	probe *gosnmp.GoSNMP
}

func (c probingConn) Read(buffer []byte) (length int, err error) {
	_ = c.SetReadDeadline(time.Now().Add(5 * time.Millisecond))
	length, err = c.Conn.Read(buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return length, err
	}
	if _, err := c.probe.Get([]string{sysUpTime}); err != nil {
		return 0, err
	}
	raw, err := c.Conn.(*net.UDPConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	_ = raw.Control(func(fd uintptr) { length, err = syscall.Read(int(fd), buffer) }) // the socket is open and non-blocking
	if errors.Is(err, syscall.EAGAIN) {
		return 0, errNoResponse
	}
	return length, err
}

// cell is the value of one column in one row.
type cell struct {
	index  []int
	number int
	text   string
}

// walkColumn returns the cells of column that the agent serves. It does not use gosnmp's BulkWalk, which takes an error
// for the end of the walk.
func (p *poller) walkColumn(column string) (cells []cell) {
	const maxRepetitions = 16
	for cursor := column; ; {
		response, err := p.client.GetBulk([]string{cursor}, 0, maxRepetitions)
		switch {
		case errors.Is(err, errNoResponse):
			p.isComplete = p.isComplete && p.bug == timeoutEndsWalk
			return cells
		case err != nil:
			p.err = errors.Join(p.err, fmt.Errorf("after %s: %w", cursor, err))
			return cells
		case response.Error != gosnmp.NoError:
			p.isComplete = p.isComplete && p.bug == errorEndsWalk
			return cells
		}
		for _, varbind := range response.Variables {
			index, isInColumn := strings.CutPrefix(varbind.Name, column+".")
			if !isInColumn || varbind.Type == gosnmp.EndOfMibView {
				return cells
			}
			cells = append(cells, newCell(index, varbind.Value))
			cursor = varbind.Name
		}
	}
}

func newCell(index string, value any) (c cell) {
	for arc := range strings.SplitSeq(index, ".") {
		number, _ := strconv.Atoi(arc) // gosnmp has parsed the OID
		c.index = append(c.index, number)
	}
	if octets, isText := value.([]byte); isText {
		c.text = string(octets)
	} else {
		c.number = int(gosnmp.ToBigInt(value).Int64())
	}
	return c
}

// readColumn returns the cells of column by their index, which has one arc.
func (p *poller) readColumn(column string) map[int]cell {
	cells := map[int]cell{}
	for _, c := range p.walkColumn(column) {
		cells[c.index[0]] = c
	}
	return cells
}

// pollSwitch reads tables.
func (p *poller) pollSwitch(tables events.TableSet) (*events.Report, error) {
	p.isComplete = true
	if p.bug != ifIndexCached {
		clear(p.names)
	}
	for _, c := range p.walkColumn(ifName) {
		if p.names[c.index[0]] == "" {
			p.names[c.index[0]] = c.text
		}
	}
	ifIndexes := map[int]int{} // by bridge port
	for _, c := range p.walkColumn(dot1dBasePortIfIndex) {
		ifIndexes[c.index[0]] = c.number
		if p.bug == ifIndexAsBridgePort {
			ifIndexes[c.index[0]] = c.index[0]
		}
	}
	report := &events.Report{Source: events.Polled, Tables: tables}
	for table, readTable := range []func(map[int]int) []events.Fact{
		events.PortTable: p.readPorts, events.LLDPTable: p.readNeighbors, events.STPTable: p.readPortStates,
		events.MACTable: p.readForwardingEntries, events.LAGTable: p.readLAGMembers,
	} {
		if !tables.Contains(events.Table(table)) {
			continue
		}
		for _, fact := range readTable(ifIndexes) {
			fact.Table = events.Table(table)
			if fact.Port != "" {
				report.Facts = append(report.Facts, fact)
			}
		}
	}
	report.Complete = p.isComplete
	return report, p.err
}

func (p *poller) readPorts(ifIndexes map[int]int) (facts []events.Fact) {
	const up, notTrunking, isTrue = 1, 2, 1
	statuses := p.readColumn(ifOperStatus)
	modes := p.readColumn(vlanTrunkPortDynamicStatus)
	for _, edge := range p.walkColumn(dot1dStpPortOperEdgePort) {
		ifIndex := ifIndexes[edge.index[0]]
		isAccess := modes[ifIndex].number == notTrunking
		facts = append(facts, events.Fact{Port: p.names[ifIndex], Up: statuses[ifIndex].number == up, Access: isAccess, Edge: !isAccess && edge.number == isTrue})
	}
	return facts
}

func (p *poller) readNeighbors(map[int]int) (facts []events.Fact) {
	const receiveOnly = 2
	localPorts := p.readColumn(lldpLocPortDesc)
	statuses := p.readColumn(lldpPortConfigAdminStatus)
	portColumn := lldpRemPortDesc
	if p.bug == shortNameKept {
		portColumn = lldpRemPortID
	}
	remotePorts := p.walkColumn(portColumn)
	for i, name := range p.walkColumn(lldpRemSysName) {
		portNumber := name.index[1]
		fact := events.Fact{
			Port: localPorts[portNumber].text, NeighborIndex: uint16(name.index[2] - 1),
			Neighbor: name.text, NeighborPort: remotePorts[i].text, OneWay: statuses[portNumber].number == receiveOnly,
		}
		if p.bug == lldpPortAsIfIndex {
			fact.Port = p.names[portNumber]
		}
		facts = append(facts, fact)
	}
	return facts
}

func (p *poller) readPortStates(ifIndexes map[int]int) (facts []events.Fact) {
	const forwarding = 4
	for _, c := range p.walkColumn(ieee8021MstpPortState) {
		facts = append(facts, events.Fact{VLAN: events.VLAN(c.index[1]), Port: p.names[ifIndexes[c.index[2]]], Blocking: c.number != forwarding})
	}
	return facts
}

func (p *poller) readForwardingEntries(ifIndexes map[int]int) (facts []events.Fact) {
	vlans := map[int]int{} // by FDB id
	for _, c := range p.walkColumn(dot1qVlanFdbID) {
		vlans[c.number] = c.index[1]
	}
	for _, c := range p.walkColumn(dot1qTpFdbPort) {
		fact := events.Fact{VLAN: events.VLAN(vlans[c.index[0]]), Port: p.names[ifIndexes[c.number]]}
		if p.bug == fdbIDAsVLAN {
			fact.VLAN = events.VLAN(c.index[0])
		}
		for _, octet := range c.index[1:] {
			fact.MAC = fact.MAC<<8 | events.MAC(octet)
		}
		facts = append(facts, fact)
	}
	return facts
}

func (p *poller) readLAGMembers(map[int]int) (facts []events.Fact) {
	for _, c := range p.walkColumn(dot3adAggPortAttachedAggID) {
		facts = append(facts, events.Fact{Port: p.names[c.index[0]], Bundle: p.names[c.number]})
	}
	return facts
}
