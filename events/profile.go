package events

import (
	"cmp"
	"slices"
	"strings"
)

// DeviceProfile is the set of ways in which a switch's SNMP agent and gNMI target deviate from the simplest encoding of
// its rows. A profile never changes the rows themselves. The zero value has no deviation.
type DeviceProfile uint16

// The deviations.
const (
	SparseIfIndexes     DeviceProfile = 1 << iota // an ifIndex differs from the bridge port number
	SparseLLDPPorts                               // an LLDP port number differs from both
	ShortPortNames                                // LLDP advertises an abbreviated port name
	DomainName                                    // the system name has a domain
	SparseFDBIDs                                  // a filtering database id differs from its VLAN id
	RenumberedIfIndexes                           // each restart changes every ifIndex
	ReplaceOnChange                               // a changed row is one notification with a delete and an update
	// AllDeviations has every deviation.
	AllDeviations DeviceProfile = 1<<iota - 1
)

// deviationNames has the name of each deviation, in order of its bit.
var deviationNames = []string{"ifindex", "lldpport", "shortnames", "domain", "fdbid", "renumber", "replace"}

const noDeviations = "none"

// ParseDeviceProfile reads "none", or a comma-separated list of deviations in any order and letter case.
func ParseDeviceProfile(text string) (DeviceProfile, error) {
	var profile DeviceProfile
	if strings.EqualFold(text, noDeviations) {
		return profile, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		name, err := parseEnum("deviation", item, deviationNames)
		if err != nil {
			return 0, err
		}
		profile |= 1 << slices.Index(deviationNames, name)
	}
	return profile, nil
}

// Has reports whether p includes deviation.
func (p DeviceProfile) Has(deviation DeviceProfile) bool { return p&deviation != 0 }

// String returns the form that ParseDeviceProfile reads.
func (p DeviceProfile) String() string {
	var names []string
	for bit, name := range deviationNames {
		if p.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ","), noDeviations)
}

// MarshalText writes the form that String returns.
func (p DeviceProfile) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the form that String returns.
func (p *DeviceProfile) UnmarshalText(text []byte) (err error) {
	*p, err = ParseDeviceProfile(string(text))
	return err
}

// Transport is how a report is encoded on the wire. Only a simulated device uses it: it changes no fact and no verdict.
type Transport struct {
	Profile DeviceProfile `json:"profile,omitzero"`
	// RestartCount is how often the switch has restarted while its profile had RenumberedIfIndexes.
	RestartCount int32 `json:"restart_count,omitzero"`
	// TimesOut means that an incomplete poll ends with no response. Otherwise it ends with an error response.
	TimesOut bool `json:"times_out,omitzero"`
}
