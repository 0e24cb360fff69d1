package timeline

import (
	"cmp"
	"iter"
	"math"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
)

// LearnedRow is the Kind of an element that is the mac row of the silent host Host on the port Near.
const LearnedRow events.Kind = "learned"

// Element is a switch, a link, a host or a learned row, in one state.
type Element struct {
	Kind events.Kind `json:"kind"`          // events.Switch, events.Link, events.Host or LearnedRow
	Near Port        `json:"near"`          // the switch itself, one end of the link, or the host's port
	Far  Port        `json:"far,omitzero"`  // the other end of a link, or a dual host's port on the MLAG peer
	Down bool        `json:"down,omitzero"` // a failed link, or a crashed switch

	// The fields of a switch.
	Blind       bool   `json:"blind,omitzero"`
	Unmanaged   bool   `json:"unmanaged,omitzero"`
	MemberSTP   bool   `json:"member_stp,omitzero"` // it reports each LAG member as blocking
	MLAGPeer    string `json:"mlag_peer,omitzero"`
	MLAGPrimary bool   `json:"mlag_primary,omitzero"`

	PeerLink bool `json:"peer_link,omitzero"` // the link joins the two switches of an MLAG pair

	// The fields of a host.
	Host   string      `json:"host,omitzero"` // its name or, in an imported trace, its MAC
	VLAN   events.VLAN `json:"vlan,omitzero"`
	Tagged bool        `json:"tagged,omitzero"`
	Silent bool        `json:"silent,omitzero"`
}

// Port is a port of a switch. Bit i of each mask stands for Timeline.VLANs[i].
type Port struct {
	Switch          string         `json:"switch"`
	Port            string         `json:"port,omitzero"`
	LAG             string         `json:"bundle,omitzero"`
	BlockedVLANMask uint16         `json:"blocks,omitzero"`
	PrunedVLANMask  uint16         `json:"prunes,omitzero"`        // the VLANs that AllowedVLANs lacks
	AllowedVLANs    events.VLANSet `json:"allowed_vlans,omitzero"` // of the port or, for a member, of its LAG
	OneWayLLDP      bool           `json:"muted,omitzero"`
	Suspended       bool           `json:"suspended,omitzero"` // the secondary of a split MLAG pair has taken it down
	Endpoint        string         `json:"endpoint,omitzero"`  // the LLDP name of the edge device on a host's port
}

// Interval is the steps from From up to but not including To.
type Interval struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// openEnd is the To of an interval that has not ended by the last step.
const openEnd = math.MaxInt32

// ElementVersion is an element, and the steps at which it has that state.
type ElementVersion struct {
	Element
	Interval
}

// viewport is the subset of a fabric that a timeline draws.
type viewport struct {
	switches    []string
	hasSwitch   map[string]bool
	vlans       []events.VLAN
	queriedMACs map[events.MAC]bool // hosts that are drawn regardless of the number of hosts
}

// elementSource provides the elements: from the true network, or from the telemetry of an imported trace.
type elementSource interface {
	// observeEntry processes the next entry, and reports whether the elements may have changed.
	observeEntry(entry) bool
	// estimateCost returns the approximate number of operations of listElements for one VLAN.
	estimateCost() int
	listElements(*viewport) []Element
}

// openTrace returns the entries of t, and the source that must observe each of them.
func openTrace(t events.Trace) (iter.Seq2[entry, error], elementSource) {
	if t.Imported {
		return readEntries(t.Events, nil), newTelemetrySource(t.Switches)
	}
	simulator := collector.New()
	return readEntries(t.Events, simulator), newNetworkSource(simulator.Network())
}

// withVLANMasks returns port with its masks set. isBlocking is given the name of the port or, for a member, of its LAG.
func (v *viewport) withVLANMasks(port Port, isBlocking func(portName string, vlan events.VLAN) bool) Port {
	for i, vlan := range v.vlans {
		if isBlocking(cmp.Or(port.LAG, port.Port), vlan) {
			port.BlockedVLANMask |= 1 << i
		}
		if !port.AllowedVLANs.Contains(vlan) {
			port.PrunedVLANMask |= 1 << i
		}
	}
	return port
}

// quoteName quotes name as a scenario does. An empty name stays empty.
func quoteName(name string) string {
	if name == "" {
		return ""
	}
	return events.Quote(name)
}

// quoteNames returns e with its names quoted, except for Host, which the sources format.
func (e Element) quoteNames() Element {
	for _, port := range []*Port{&e.Near, &e.Far} {
		for _, name := range []*string{&port.Switch, &port.Port, &port.LAG, &port.Endpoint} {
			*name = quoteName(*name)
		}
	}
	e.MLAGPeer = quoteName(e.MLAGPeer)
	return e
}

// elementHistory stores each element once for as long as it is unchanged, so a step adds only what it changed.
type elementHistory struct {
	versions []ElementVersion
	elements []Element // of the latest step, which may have duplicates
	current  map[Element]elementUse
}

// elementUse is the index in versions of an element of the latest step, and the number of its occurrences in that step.
type elementUse struct{ index, count int }

// recordStep makes elements the current ones from step on. It hashes only those between the first and the last change.
func (h *elementHistory) recordStep(step int, elements []Element) {
	added, removed := elements, h.elements
	h.elements = elements
	for len(added) > 0 && len(removed) > 0 && added[0] == removed[0] {
		added, removed = added[1:], removed[1:]
	}
	for len(added) > 0 && len(removed) > 0 && added[len(added)-1] == removed[len(removed)-1] {
		added, removed = added[:len(added)-1], removed[:len(removed)-1]
	}
	if h.current == nil {
		h.current = map[Element]elementUse{}
	}
	for _, element := range added {
		use, isCurrent := h.current[element]
		if !isCurrent {
			use.index = len(h.versions)
			h.versions = append(h.versions, ElementVersion{element.quoteNames(), Interval{step, openEnd}})
		}
		h.current[element] = elementUse{use.index, use.count + 1}
	}
	for _, element := range removed {
		if use := h.current[element]; use.count > 1 {
			h.current[element] = elementUse{use.index, use.count - 1}
		} else {
			h.versions[use.index].To = step
			delete(h.current, element)
		}
	}
}
