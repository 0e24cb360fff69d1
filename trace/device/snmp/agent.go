// Package snmp maps between reports and SNMP. An [Agent] serves a report as the MIBs of a switch over SNMPv2c, and
// [DecodeWalk] reads varbinds, from an Agent or from a real device, back into facts.
package snmp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

// The defaults of Config.
const (
	DefaultCommunity = "public"
	// DefaultObjectID is below the enterprise number that RFC 5612 reserves for examples.
	DefaultObjectID = "1.3.6.1.4.1.32473.1"
)

// maxCommunityBytes leaves space for "@4094" in the 127 octets that gosnmp can encode.
const maxCommunityBytes = 122

// UnsupportedCapabilities lists what no standard MIB can represent. An Agent omits mlag rows.
var UnsupportedCapabilities = []events.Capability{events.MLAGCapability}

// Config describes the switch that an Agent simulates.
type Config struct {
	Inventory *device.Inventory
	Switch    string // a name in Inventory
	Community string // DefaultCommunity if empty
	// ObjectID is sysObjectID, or DefaultObjectID if empty. Collectors select vendor-specific behavior by it: NAV reads
	// STP states with COMMUNITY@VLAN only if it is below Cisco's 1.3.6.1.4.1.9 or Aruba's 1.3.6.1.4.1.14823.
	ObjectID string
}

// Counters counts the packets that an Agent has received since the last call of SetReport.
type Counters struct {
	RequestCount int // requests that the report answered, including those in FailureCount
	FailureCount int // requests that read beyond the report's facts, and got genErr or no response
	IgnoredCount int // packets that were malformed, were not SNMPv2c requests, or had a wrong community
}

// Agent is the SNMPv2c agent of one switch. Its methods are safe for concurrent use.
type Agent struct {
	mutex    sync.Mutex
	state    switchState
	snapshot *snapshot // nil if there is no report
	counters Counters
	decoder  gosnmp.GoSNMP
}

// NewAgent returns an agent that has no report, and so does not answer.
func NewAgent(config Config) (*Agent, error) {
	identity, found := config.Inventory.FindByName(config.Switch)
	if !found {
		return nil, fmt.Errorf("switch %s is not in the inventory", events.Quote(config.Switch))
	}
	config.Community = cmp.Or(config.Community, DefaultCommunity)
	if len(config.Community) > maxCommunityBytes {
		return nil, fmt.Errorf("the community has %d bytes, and the limit is %d", len(config.Community), maxCommunityBytes)
	}
	config.ObjectID = cmp.Or(config.ObjectID, DefaultObjectID)
	objectID, err := parseOID(config.ObjectID)
	if err != nil || !objectID.hasPrefix(oid{1, 3}) || len(objectID) > 128 {
		return nil, fmt.Errorf("sysObjectID is %.80q, expected a numeric OID such as %s", config.ObjectID, DefaultObjectID)
	}
	return &Agent{state: newSwitchState(config, identity), decoder: gosnmp.GoSNMP{Version: gosnmp.Version2c}}, nil
}

// SetReport makes report the source of all later responses, and zeroes the counters. If report is nil, the agent stops
// answering. A port keeps its numbers from one report to the next, unless Report.Transport changes them.
func (a *Agent) SetReport(report *events.Report) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.counters = Counters{}
	a.snapshot = nil
	if report != nil {
		a.state.update(report)
		a.snapshot = newSnapshot(&a.state, report)
	}
}

// GetCounters returns the current counters.
func (a *Agent) GetCounters() Counters {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.counters
}

// Serve answers the requests that arrive on conn. It returns nil when the caller closes conn.
func (a *Agent) Serve(conn net.PacketConn) error {
	buffer := make([]byte, 1<<16)
	for {
		length, sender, err := conn.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading an SNMP request on %v: %w", conn.LocalAddr(), err)
		}
		if response := a.HandlePacket(buffer[:length]); response != nil {
			_, _ = conn.WriteTo(response, sender) // as with any lost datagram, the collector retries or times out
		}
	}
}

// HandlePacket returns the response to one datagram, or nil if the agent sends none.
func (a *Agent) HandlePacket(packet []byte) []byte {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.snapshot == nil {
		return nil
	}
	request := decodeRequest(&a.decoder, packet)
	if request == nil {
		a.counters.IgnoredCount++
		return nil
	}
	selected := a.selectView(request.Community)
	if selected == nil {
		a.counters.IgnoredCount++
		return nil
	}
	a.counters.RequestCount++
	response := selected.makeResponse(request)
	if response.Error == gosnmp.GenErr {
		a.counters.FailureCount++
		if a.snapshot.report.Transport.TimesOut {
			return nil
		}
	}
	encoded, err := encodeResponse(response, request.PDUType)
	if err != nil { // the request has an OID or a value that is invalid, and cannot be echoed
		return nil
	}
	return encoded
}

// selectView returns the view of COMMUNITY or of COMMUNITY@VLAN, or nil if community is neither.
func (a *Agent) selectView(community string) view {
	if community == a.state.config.Community {
		return a.snapshot.getView(anyVLAN)
	}
	vlanText, hasPrefix := strings.CutPrefix(community, a.state.config.Community+"@")
	vlan, err := strconv.ParseUint(vlanText, 10, 16)
	if !hasPrefix || err != nil || vlanText[0] == '0' || !a.state.vlans[events.VLAN(vlan)] {
		return nil
	}
	return a.snapshot.getView(events.VLAN(vlan))
}
