package timeline

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/invariants"
)

// endOfTime is later than every report, so a lookup as of it returns the latest observation.
const endOfTime events.Time = math.MaxInt64 - 1

// telemetrySource provides the elements of an imported trace, from the latest observation of each row. Where switches
// disagree it has what each reports, so a host may be in two locations.
type telemetrySource struct {
	index       *invariants.ReportIndex
	inInventory map[string]bool
	seenKeys    map[string]map[events.Key]bool // by switch
	rowCount    int                            // the total size of seenKeys
	cachedRows  map[string][]events.Fact       // the LatestRows of each switch that has not reported since
}

func newTelemetrySource(inventory []string) *telemetrySource {
	s := &telemetrySource{
		index: invariants.NewReportIndex(), inInventory: map[string]bool{},
		seenKeys: map[string]map[events.Key]bool{}, cachedRows: map[string][]events.Fact{},
	}
	for _, name := range inventory {
		s.inInventory[name] = true
	}
	return s
}

func (s *telemetrySource) estimateCost() int { return len(s.seenKeys) + s.rowCount }

func (s *telemetrySource) observeEntry(e entry) bool {
	if e.Arrival == nil {
		return false
	}
	report := &e.Arrival.Report
	s.index.Add(e.Arrival)
	delete(s.cachedRows, report.Switch)
	keys := s.seenKeys[report.Switch]
	if keys == nil {
		keys = map[events.Key]bool{}
		s.seenKeys[report.Switch] = keys
	}
	previousCount := len(keys)
	for i := range report.Facts {
		keys[report.Facts[i].Key()] = true
	}
	s.rowCount += len(keys) - previousCount
	return true
}

func (s *telemetrySource) listRows(switchName string) []events.Fact {
	rows, cached := s.cachedRows[switchName]
	if !cached {
		rows = s.index.LatestRows(switchName, endOfTime)
		s.cachedRows[switchName] = rows
	}
	return rows
}

// lookupPortRow returns the row of table whose key is portName, or the zero Fact if switchName has none.
func (s *telemetrySource) lookupPortRow(switchName string, table events.Table, portName string) (events.Fact, bool) {
	row, found := s.index.LatestRow(switchName, events.Key{Table: table, Port: portName}, endOfTime)
	if !found {
		return events.Fact{}, false
	}
	return row, true
}

// isEndpoint reports whether row is an lldp row of switchName that names an edge device: a neighbor on a host port
// that is not in the inventory.
func (s *telemetrySource) isEndpoint(switchName string, row events.Fact) bool {
	if row.Table != events.LLDPTable || s.inInventory[row.Neighbor] {
		return false
	}
	port, _ := s.lookupPortRow(switchName, events.PortTable, row.Port)
	return port.IsHostPort()
}

func (s *telemetrySource) listElements(view *viewport) (elements []Element) {
	for _, name := range view.switches {
		elements = append(elements, s.newSwitch(name))
		for _, row := range s.listRows(name) {
			switch {
			case row.Table == events.MACTable && view.queriedMACs[row.MAC]:
				elements = s.appendHost(elements, view, name, row)
			case row.Table != events.LLDPTable || !view.hasSwitch[row.Neighbor] || s.isEndpoint(name, row):
			case row.NeighborIndex != 0:
				elements = s.appendSegment(elements, view, name, row.Port)
			case row.Neighbor != name:
				elements = append(elements, s.newLink(view, name, row))
			}
		}
	}
	return elements
}

// newSwitch takes the lower name of an MLAG pair for the primary, because no report says which it is.
func (s *telemetrySource) newSwitch(name string) Element {
	element := Element{Kind: events.Switch, Near: Port{Switch: name}}
	rows := s.listRows(name)
	if index := slices.IndexFunc(rows, func(row events.Fact) bool { return row.Table == events.MLAGTable }); index >= 0 {
		element.MLAGPeer = rows[index].Neighbor
		element.MLAGPrimary = name < element.MLAGPeer
	}
	return element
}

// appendHost appends the host of macRow if the row is on a host port. Both peers of a pair append the same element for
// a host on a shared port.
func (s *telemetrySource) appendHost(elements []Element, view *viewport, switchName string, macRow events.Fact) []Element {
	port, _ := s.lookupPortRow(switchName, events.PortTable, macRow.Port)
	if !port.IsHostPort() {
		return elements
	}
	host := Element{Kind: events.Host, Host: macRow.MAC.String(), VLAN: macRow.VLAN, Tagged: port.Edge, Near: s.newHostPort(switchName, macRow.Port)}
	if mlag, found := s.lookupPortRow(switchName, events.MLAGTable, macRow.Port); found && !mlag.PeerLink && view.hasSwitch[mlag.Neighbor] {
		host.Far = s.newHostPort(mlag.Neighbor, macRow.Port)
		host = sortEnds(host)
	}
	return append(elements, host)
}

func (s *telemetrySource) newHostPort(switchName, portName string) Port {
	port := Port{Switch: switchName, Port: portName}
	if lldp, found := s.lookupPortRow(switchName, events.LLDPTable, portName); found && s.isEndpoint(switchName, lldp) {
		port.Endpoint = lldp.Neighbor
	}
	return port
}

// sortEnds orders the two ports of element by switch name, so that it is the same whichever switch reports it.
func sortEnds(element Element) Element {
	if element.Near.Switch > element.Far.Switch {
		element.Near, element.Far = element.Far, element.Near
	}
	return element
}

func (s *telemetrySource) newLink(view *viewport, switchName string, lldpRow events.Fact) Element {
	link := Element{Kind: events.Link, Near: s.newLinkEnd(view, switchName, lldpRow.Port), Far: s.newLinkEnd(view, lldpRow.Neighbor, lldpRow.NeighborPort)}
	for _, end := range []Port{link.Near, link.Far} {
		mlag, _ := s.lookupPortRow(end.Switch, events.MLAGTable, cmp.Or(end.LAG, end.Port))
		link.PeerLink = link.PeerLink || mlag.PeerLink
		link.Down = link.Down || s.isDown(end)
	}
	return sortEnds(link)
}

// appendSegment appends the shared segment on switchName:portName as an unmanaged switch, with a link to each of its
// ports. It is named after the lowest of them, so all ports that report the same neighbors append the same elements.
func (s *telemetrySource) appendSegment(elements []Element, view *viewport, switchName, portName string) []Element {
	ends := []Port{s.newLinkEnd(view, switchName, portName)}
	for _, row := range s.listRows(switchName) {
		if row.Table == events.LLDPTable && row.Port == portName && view.hasSwitch[row.Neighbor] {
			ends = append(ends, s.newLinkEnd(view, row.Neighbor, row.NeighborPort))
		}
	}
	slices.SortFunc(ends, func(a, b Port) int {
		return cmp.Or(cmp.Compare(a.Switch, b.Switch), events.ComparePorts(a.Port, b.Port))
	})
	segment := "segment@" + ends[0].Switch + "/" + ends[0].Port
	elements = append(elements, Element{Kind: events.Switch, Near: Port{Switch: segment}, Unmanaged: true})
	for i, end := range ends {
		elements = append(elements, Element{Kind: events.Link, Near: end, Far: Port{Switch: segment, Port: strconv.Itoa(i + 1)}, Down: s.isDown(end)})
	}
	return elements
}

func (s *telemetrySource) isDown(end Port) bool {
	port, found := s.lookupPortRow(end.Switch, events.PortTable, end.Port)
	return found && !port.Up
}

func (s *telemetrySource) newLinkEnd(view *viewport, switchName, portName string) Port {
	lag, _ := s.lookupPortRow(switchName, events.LAGTable, portName)
	lldp, _ := s.lookupPortRow(switchName, events.LLDPTable, portName)
	trunk, _ := s.lookupPortRow(switchName, events.PortTable, cmp.Or(lag.Bundle, portName))
	end := Port{Switch: switchName, Port: portName, LAG: lag.Bundle, OneWayLLDP: lldp.OneWay, AllowedVLANs: trunk.AllowedVLANs}
	return view.withVLANMasks(end, func(portName string, vlan events.VLAN) bool {
		stp, found := s.index.LatestRow(switchName, events.Key{Table: events.STPTable, VLAN: vlan, Port: portName}, endOfTime)
		return found && stp.Blocking
	})
}
