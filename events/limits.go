package events

import "slices"

// Limits is what a tracer declares that it supports. It is not tested on anything else.
// The zero value supports both sources and queries about the past, and no [Capability].
type Limits struct {
	NoStream bool `json:"no_stream,omitzero"`
	NoPoll   bool `json:"no_poll,omitzero"`
	NoPast   bool `json:"no_past,omitzero"`
	// WallClock means that the tracer dates rows by their arrival in real time. It implies NoPast.
	WallClock bool `json:"wall_clock,omitzero"`
	// WireFaults asks the generator for device profiles and interrupted walks. Any tracer can replay their reports.
	WireFaults bool `json:"wire_faults,omitzero"`

	// Capabilities describes each of these.
	Reboots        bool `json:"reboots,omitzero"`
	LAG            bool `json:"lag,omitzero"`
	OneWay         bool `json:"one_way_lldp,omitzero"`
	Heartbeats     bool `json:"heartbeats,omitzero"`
	MLAG           bool `json:"mlag,omitzero"`
	AllowedVLANs   bool `json:"allowed_vlans,omitzero"`
	SharedSegments bool `json:"shared_segments,omitzero"`
	EdgeDevices    bool `json:"edge_devices,omitzero"`
	Learning       bool `json:"learning,omitzero"`
	TablePolls     bool `json:"table_polls,omitzero"`
	MemberSTP      bool `json:"member_stp,omitzero"`
}

// Capability is a feature that a tracer is tested on only if it asks for it. Its value is the key in [Limits]' JSON.
type Capability string

// The capabilities.
const (
	RebootsCapability        Capability = "reboots"
	LAGCapability            Capability = "lag"
	OneWayLLDPCapability     Capability = "one_way_lldp"
	HeartbeatsCapability     Capability = "heartbeats"
	MLAGCapability           Capability = "mlag"
	AllowedVLANsCapability   Capability = "allowed_vlans"
	SharedSegmentsCapability Capability = "shared_segments"
	EdgeDevicesCapability    Capability = "edge_devices"
	LearningCapability       Capability = "learning"
	TablePollsCapability     Capability = "table_polls"
	MemberSTPCapability      Capability = "member_stp"
)

// CapabilityInfo describes one capability.
type CapabilityInfo struct {
	Capability Capability
	Help       string
	SinceModel int64 // the first ModelVersion that has it
	field      func(*Limits) *bool
}

// Capabilities has a row for each capability.
var Capabilities = []CapabilityInfo{
	{RebootsCapability, "restarts of the tracer that keep its database", 1, func(l *Limits) *bool { return &l.Reboots }},
	{LAGCapability, "link aggregation groups", 1, func(l *Limits) *bool { return &l.LAG }},
	{OneWayLLDPCapability, "links that LLDP shows from one end or from neither", 1, func(l *Limits) *bool { return &l.OneWay }},
	{HeartbeatsCapability, "heartbeats and backdated reports", 1, func(l *Limits) *bool { return &l.Heartbeats }},
	{MLAGCapability, "MLAG pairs and dual-homed hosts", 2, func(l *Limits) *bool { return &l.MLAG }},
	{AllowedVLANsCapability, "trunks that allow only some VLANs", 2, func(l *Limits) *bool { return &l.AllowedVLANs }},
	{SharedSegmentsCapability, "unmanaged switches, which give a port several neighbors", 2, func(l *Limits) *bool { return &l.SharedSegments }},
	{EdgeDevicesCapability, "hosts on edge trunks, and LLDP neighbors that are not switches", 2, func(l *Limits) *bool { return &l.EdgeDevices }},
	{LearningCapability, "hosts that are known only where their frames were seen", 2, func(l *Limits) *bool { return &l.Learning }},
	{TablePollsCapability, "polls that cover only some tables", 2, func(l *Limits) *bool { return &l.TablePolls }},
	{MemberSTPCapability, "STP rows on LAG members that disagree with the LAG's", 2, func(l *Limits) *bool { return &l.MemberSTP }},
}

// NewModelLimits returns the limits of a tracer that asks for every capability of the given model version.
func NewModelLimits(modelVersion int64) Limits {
	var limits Limits
	for _, info := range Capabilities {
		*info.field(&limits) = info.SinceModel <= modelVersion
	}
	return limits
}

// Has reports whether l asks for capability. Every tracer has the empty capability.
func (l Limits) Has(capability Capability) bool {
	return capability == "" || *getCapabilityField(new(l), capability)
}

// With returns a copy of l in which capability is enabled or disabled.
func (l Limits) With(capability Capability, enabled bool) Limits {
	*getCapabilityField(&l, capability) = enabled
	return l
}

// Intersect returns the limits of the histories that a tracer with l and one with other both support.
func (l Limits) Intersect(other Limits) Limits {
	common := Limits{
		NoStream: l.NoStream || other.NoStream, NoPoll: l.NoPoll || other.NoPoll, NoPast: l.NoPast || other.NoPast,
		WallClock: l.WallClock || other.WallClock, WireFaults: l.WireFaults && other.WireFaults,
	}
	for _, info := range Capabilities {
		*info.field(&common) = *info.field(&l) && *info.field(&other)
	}
	return common
}

// ListMissing returns the keys by which l supports less than other.
func (l Limits) ListMissing(other Limits) (keys []string) {
	for _, limit := range []struct {
		key       string
		isMissing bool
	}{
		{"no_stream", l.NoStream && !other.NoStream}, {"no_poll", l.NoPoll && !other.NoPoll}, {"no_past", l.NoPast && !other.NoPast},
		{"wall_clock", l.WallClock && !other.WallClock}, {"wire_faults", !l.WireFaults && other.WireFaults},
	} {
		if limit.isMissing {
			keys = append(keys, limit.key)
		}
	}
	for _, info := range Capabilities {
		if other.Has(info.Capability) && !l.Has(info.Capability) {
			keys = append(keys, string(info.Capability))
		}
	}
	return keys
}

func getCapabilityField(limits *Limits, capability Capability) *bool {
	index := slices.IndexFunc(Capabilities, func(info CapabilityInfo) bool { return info.Capability == capability })
	return Capabilities[index].field(limits)
}

// SupportsInput reports whether a tracer with these limits can be tested on in.
func (l Limits) SupportsInput(in *Input) bool {
	verb := in.Kind.Verb()
	switch {
	case verb == nil || !l.Has(verb.Capability) || l.MissingCapability(in) != "":
		return false
	case !l.WireFaults && (in.Kind == Profile || in.Kind == BeginPoll || in.Option == TimesOut):
		return false
	case l.WallClock && in.NeedsVirtualTime():
		return false
	case verb.Source != "":
		return l.SupportsSource(verb.Source)
	case in.Source != "":
		return l.SupportsSource(in.Source)
	}
	return !l.NoPast || in.AsOf() == in.Time
}

// NeedsVirtualTime reports whether in delays or misdates reports, or asks about the past. A tracer that dates rows by
// the wall clock could not distinguish such a report from a current one.
func (in *Input) NeedsVirtualTime() bool {
	return in.Kind == Hold || in.Kind == Skew || in.Kind == Backdate || in.AsOf() != in.Time
}

// MissingCapability returns a capability that l lacks and that the reports after in depend on, or "" if there is none.
// An input of [TracerCategory] changes no report, so a replay can omit it.
func (l Limits) MissingCapability(in *Input) Capability {
	verb := in.Kind.Verb()
	if verb == nil || verb.Category == TracerCategory {
		return ""
	}
	if !l.Has(verb.Capability) {
		return verb.Capability
	}
	for i := range verb.clauses {
		clause := &verb.clauses[i]
		if clause.capability != "" && clause.isPresent(in) && !l.Has(clause.capability) {
			return clause.capability
		}
	}
	return ""
}

// SupportsSource reports whether a tracer with these limits ingests the reports of source.
func (l Limits) SupportsSource(source Source) bool {
	return source == Streamed && !l.NoStream || source == Polled && !l.NoPoll
}
