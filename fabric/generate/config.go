// Package generate derives the inputs of a history from a seed. It is the only source of randomness in falsepath.
package generate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/falsepath/falsepath/events"
)

// Config specifies the histories to generate. Each trial draws the omitted settings from its seed, so a campaign
// covers many kinds of fabric and many distributions of faults (swarm testing).
type Config struct {
	// Inputs is the number of inputs after the initial fabric and its initial reports.
	Inputs int `toml:"inputs" json:"inputs"`
	// Grow makes Inputs an upper bound: a campaign begins with short histories on small fabrics. See [TrialTrace].
	Grow bool `toml:"-" json:"grow,omitzero"`
	// Swarm, if false, gives each omitted setting its default instead of a random value.
	Swarm      bool       `toml:"swarm"  json:"swarm"`
	Fabric     Fabric     `toml:"fabric" json:"fabric"`
	Collection Collection `toml:"collection" json:"collection,omitzero"`
	// Probability is the relative frequency of each kind of input. The values are normalized to a sum of 1. That of
	// events.Profile is instead the probability that a switch is declared with a profile.
	Probability map[events.Kind]float64 `toml:"probability" json:"probability,omitempty"`

	// Topology, if not nil, holds the inputs that build the fabric, which replace a generated one.
	Topology []events.Input `toml:"-" json:"topology,omitempty"`
	// MLAGTopology, if not nil, replaces Topology for a tracer that asks for MLAG.
	MLAGTopology []events.Input `toml:"-" json:"mlag_topology,omitempty"`
	// Limits excludes the inputs that the tracer does not support.
	Limits events.Limits `toml:"-" json:"limits,omitzero"`
}

// Fabric specifies the initial network of a history. A nil field is an omitted setting.
type Fabric struct {
	Shape          *Shape   `toml:"shape"            json:"shape,omitzero"`
	Switches       *int     `toml:"switches"         json:"switches,omitzero"`
	Hosts          *int     `toml:"hosts"            json:"hosts,omitzero"`
	VLANs          *int     `toml:"vlans"            json:"vlans,omitzero"`
	ExtraLinks     *float64 `toml:"extra_links"      json:"extra_links,omitzero"`      // the probability of a link, for each pair outside the tree
	MultiHostPorts *float64 `toml:"multi_host_ports" json:"multi_host_ports,omitzero"` // the probability that a host shares a port
	LAGs           *float64 `toml:"bundles"          json:"bundles,omitzero"`          // the probability that a link is a LAG
	Blind          *float64 `toml:"blind"            json:"blind,omitzero"`            // the fraction of switches that never report
	STP            *STP     `toml:"stp"              json:"stp,omitzero"`

	VendorNames *float64 `toml:"vendor_names" json:"vendor_names,omitzero"` // the probability that a switch has port names such as Gi1/0/24
	SparseVLANs *bool    `toml:"sparse_vlans" json:"sparse_vlans,omitzero"` // VLAN IDs are such as 10, 120 and 3999, and not 1, 2 and 3
	HubLinks    *int     `toml:"hub_links" json:"hub_links,omitzero"`       // the number of additional links of the first switch

	// Each of these applies only to a tracer that asks for the corresponding capability.
	MLAGPairs    *int     `toml:"mlag_pairs" json:"mlag_pairs,omitzero"`
	DualHosts    *float64 `toml:"dual_hosts" json:"dual_hosts,omitzero"`       // the probability that a host on a pair is dual-homed
	PrunedTrunks *float64 `toml:"pruned_trunks" json:"pruned_trunks,omitzero"` // the probability that a trunk has an allowed-VLAN list
	Segments     *int     `toml:"unmanaged" json:"unmanaged,omitzero"`         // the number of unmanaged switches
	TaggedHosts  *float64 `toml:"tagged_hosts" json:"tagged_hosts,omitzero"`   // the probability that a host is tagged
	Endpoints    *float64 `toml:"endpoints" json:"endpoints,omitzero"`         // the probability that a host's port has an LLDP endpoint
	SilentHosts  *float64 `toml:"silent_hosts" json:"silent_hosts,omitzero"`   // the probability that a host is silent
	MemberSTP    *float64 `toml:"member_stp" json:"member_stp,omitzero"`       // the probability that a switch has STP rows for LAG members
}

// Collection specifies how the switches are collected. A nil field is an omitted setting.
type Collection struct {
	ShortDelays *float64 `toml:"short_delays" json:"short_delays,omitzero"` // the probability that an input is 1 to 99 ms after the previous one
	TablePolls  *float64 `toml:"table_polls" json:"table_polls,omitzero"`   // the probability that a poll covers only some tables
}

// STP is a spanning tree mode.
type STP string

// The modes of spanning tree.
const (
	PVST STP = "pvst" // a tree for each VLAN, whose roots rotate over the switches
	CST  STP = "cst"  // one common tree
)

// DefaultConfig returns the configuration for swarm testing with histories of 1,000 inputs.
func DefaultConfig() Config { return Config{Inputs: defaultInputCount, Swarm: true} }

const defaultInputCount = 1000

// GrowingConfig returns [DefaultConfig] with Grow set, which finds a first failure with less work for the tracer.
func GrowingConfig() Config {
	c := DefaultConfig()
	c.Grow = true
	return c
}

// Upper bounds on a configuration, far above practical values.
const (
	maxConfigBytes = 64 << 10 // bytes
	maxInputs      = 100_000_000
	maxLinks       = 2_000_000
	maxRows        = 100_000_000
	maxHubLinks    = 4096
	maxSegments    = 64
	maxMLAGPairs   = 4 // each pair on a path multiplies the number of true paths by up to 3
)

var errTypeMismatch = errors.New("the value is of the wrong type: a count is an integer, a probability is a number such as 0.5, and a string is in quotes")

// Read overwrites the settings of c that the TOML document in r contains, and validates the result. A document
// that sets inputs fixes the size, so it clears c.Grow.
func (c *Config) Read(r io.Reader) error {
	text, err := events.ReadText(r, maxConfigBytes)
	if err != nil {
		return err
	}
	// The library has one error type for syntax errors and type mismatches. Decoding into a map first finds all of
	// the former, so any DecodeError of the second pass is a mismatch, whose own message names Go types.
	var document map[string]any
	err = toml.Unmarshal(text, &document)
	if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntaxErr.Position()
		return &events.LineError{Line: line, Err: err}
	}
	if err != nil {
		return err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return &events.LineError{Line: line, Err: fmt.Errorf("unknown setting %q", strings.Join(unknown.Errors[0].Key(), "."))}
	}
	if mismatch, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := mismatch.Position()
		return &events.LineError{Line: line, Err: errTypeMismatch}
	}
	if err != nil {
		return err
	}
	for key := range document {
		if strings.EqualFold(key, "inputs") { // the decoder ignores letter case
			c.Grow = false
		}
	}
	return c.Validate()
}

// Validate returns an error for the first setting that is out of range.
func (c *Config) Validate() error {
	f := c.Fabric
	errs := []error{
		checkRange("inputs", &c.Inputs, 0, maxInputs),
		checkRange("switches", f.Switches, 1, events.MaxSwitches), checkRange("hosts", f.Hosts, 2, events.MaxHosts),
		checkRange("vlans", f.VLANs, 1, events.MaxVLAN), checkRange("extra_links", f.ExtraLinks, 0, 1),
		checkRange("multi_host_ports", f.MultiHostPorts, 0, 1), checkRange("bundles", f.LAGs, 0, 1), checkRange("blind", f.Blind, 0, 1),
		checkOneOf("shape", f.Shape, slices.Sorted(maps.Keys(shapeBuilders))), checkOneOf("stp", f.STP, []STP{PVST, CST}),
		checkRange("vendor_names", f.VendorNames, 0, 1), checkRange("hub_links", f.HubLinks, 0, maxHubLinks),
		checkRange("mlag_pairs", f.MLAGPairs, 0, maxMLAGPairs), checkRange("dual_hosts", f.DualHosts, 0, 1),
		checkRange("pruned_trunks", f.PrunedTrunks, 0, 1), checkRange("unmanaged", f.Segments, 0, maxSegments),
		checkRange("tagged_hosts", f.TaggedHosts, 0, 1), checkRange("endpoints", f.Endpoints, 0, 1),
		checkRange("silent_hosts", f.SilentHosts, 0, 1), checkRange("member_stp", f.MemberSTP, 0, 1),
		checkRange("short_delays", c.Collection.ShortDelays, 0, 1), checkRange("table_polls", c.Collection.TablePolls, 0, 1),
		c.checkSize(),
	}
	for _, kind := range slices.Sorted(maps.Keys(c.Probability)) {
		errs = append(errs, checkOneOf("a kind of input", &kind, events.Kinds()), checkRange(string(kind), new(c.Probability[kind]), 0, 1))
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkRange[T int | float64](name string, value *T, minimum, maximum T) error {
	if value == nil || *value >= minimum && *value <= maximum {
		return nil
	}
	return fmt.Errorf("%s is %v, and must be from %v to %v", name, *value, minimum, maximum)
}

func checkOneOf[T ~string](name string, value *T, allowed []T) error {
	if value == nil || slices.Contains(allowed, *value) {
		return nil
	}
	return fmt.Errorf("%s is %q, and must be one of %s", name, *value, events.Join(allowed, ", "))
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
