package events

import "fmt"

// Input is an action on the network or its collectors, or a query. Its Kind determines which fields it uses.
type Input struct {
	Meta
	Kind         Kind          `json:"kind"`
	Switch       string        `json:"switch,omitzero"`
	Port         string        `json:"port,omitzero"`
	Peer         string        `json:"peer,omitzero"` // the switch at the far end of a link, or the secondary of an MLAG pair
	PeerPort     string        `json:"peer_port,omitzero"`
	LAG          string        `json:"bundle,omitzero"` // the LAG on Switch that a link is a member of
	PeerLAG      string        `json:"peer_bundle,omitzero"`
	Host         string        `json:"host,omitzero"` // in a query or a send, the source
	Dst          string        `json:"dst,omitzero"`
	VLAN         VLAN          `json:"vlan,omitzero"` // 0 if not given
	Source       Source        `json:"source,omitzero"`
	Option       Option        `json:"option,omitzero"`
	Operand      int64         `json:"n,omitzero"` // a row count for truncate, timeout and beginpoll; milliseconds for skew and at
	Expect       Verdict       `json:"expect,omitzero"`
	Endpoint     string        `json:"endpoint,omitzero"` // the name that an edge device sends in LLDP
	AllowedVLANs VLANSet       `json:"allowed_vlans,omitzero"`
	Tables       TableSet      `json:"tables,omitzero"`
	Profile      DeviceProfile `json:"profile,omitzero"`
	Dual         bool          `json:"dual,omitzero"`   // the host is attached to both peers of an MLAG pair
	Tagged       bool          `json:"tagged,omitzero"` // the host makes its port an edge trunk
	Silent       bool          `json:"silent,omitzero"` // the host has mac rows only where its frames were seen
	// ImportedQuery replaces Host and Dst in a query of an imported trace.
	ImportedQuery *ImportedQuery `json:"stated,omitzero"`
}

// AsOf returns the time that a query asks about.
func (in *Input) AsOf() Time {
	if in.Option == At {
		return Time(in.Operand)
	}
	return in.Time
}

// DeclaresManagedSwitch reports whether in declares a switch that is in the tracer's inventory.
func (in *Input) DeclaresManagedSwitch() bool { return in.Kind == Switch && in.Option != Unmanaged }

// ListSwitches returns the inventory: the names of the managed switches that inputs declare. The slice is never nil.
func ListSwitches(inputs []Input) []string {
	names := []string{}
	for i := range inputs {
		if inputs[i].DeclaresManagedSwitch() {
			names = append(names, inputs[i].Switch)
		}
	}
	return names
}

// NextMeta returns the default id and time of the input that follows previous, which is nil for the first input.
func NextMeta(previous *Input) Meta {
	if previous == nil {
		return Meta{}
	}
	return Meta{ID: ID{Input: previous.ID.Input + 1}, Time: previous.Time + Second}
}

// validate checks in against the grammar: a valid input is unchanged by formatting and parsing.
func (in *Input) validate() error {
	if in.ImportedQuery != nil {
		return in.validateImportedQuery()
	}
	parsed, err := ParseLine(in.String(), nil)
	if err != nil {
		return err
	}
	if parsed == nil || parsed.getLineFields() != in.getLineFields() {
		return fmt.Errorf("it has a field that %s does not take", Quote(string(in.Kind)))
	}
	return nil
}

// lineFields is the fields of an Input that a scenario line holds, as a comparable value.
type lineFields struct {
	names        [9]string
	kind         Kind
	source       Source
	option       Option
	expect       Verdict
	vlan         VLAN
	operand      int64
	allowedVLANs VLANSet
	tables       TableSet
	profile      DeviceProfile
	flags        [3]bool
}

func (in *Input) getLineFields() lineFields {
	names := [...]string{in.Switch, in.Port, in.Peer, in.PeerPort, in.LAG, in.PeerLAG, in.Host, in.Dst, in.Endpoint}
	flags := [...]bool{in.Dual, in.Tagged, in.Silent}
	return lineFields{names, in.Kind, in.Source, in.Option, in.Expect, in.VLAN, in.Operand, in.AllowedVLANs, in.Tables, in.Profile, flags}
}
