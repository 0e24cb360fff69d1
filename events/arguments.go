package events

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// argument converts between one token of a scenario line and fields of an Input.
type argument struct {
	usage  string // the placeholder in help text, such as "SWITCH"
	parse  func(*Input, token) error
	format func(*Input) string
}

// clause is a keyword that may follow a verb's arguments, such as "vlan 10" or "reversed".
type clause struct {
	keyword    string
	value      argument           // the zero value if the keyword takes none
	option     Option             // what the keyword sets Input.Option to, or ""
	flag       func(*Input) *bool // the field that the keyword sets to true, or nil
	isPresent  func(*Input) bool
	capability Capability // what a tracer must ask for before it is tested on this clause
}

var (
	switchArgument      = newNameArgument("SWITCH", func(in *Input) *string { return &in.Switch })
	hostArgument        = newNameArgument("HOST", func(in *Input) *string { return &in.Host })
	destinationArgument = newNameArgument("HOST", func(in *Input) *string { return &in.Dst })
	nearEndArgument     = newEndpointArgument(func(in *Input) (switchName, port *string) { return &in.Switch, &in.Port })
	farEndArgument      = newEndpointArgument(func(in *Input) (switchName, port *string) { return &in.Peer, &in.PeerPort })

	endpointNameArgument = newNameArgument("NAME", func(in *Input) *string { return &in.Endpoint })
	peerArgument         = newNameArgument("SWITCH", func(in *Input) *string { return &in.Peer })

	portArgument = argument{usage: "SWITCH:PORT", format: nearEndArgument.format, parse: func(in *Input, t token) error {
		if t.port == "" {
			return fmt.Errorf("%v needs a port here: write SWITCH:PORT", t)
		}
		return nearEndArgument.parse(in, t)
	}}

	vlanSetArgument = newPlainArgument("all|none|VLANS",
		func(in *Input, text string) (err error) {
			in.AllowedVLANs, err = ParseVLANSet(text)
			return err
		},
		func(in *Input) string { return in.AllowedVLANs.String() })

	profileArgument = newPlainArgument("none|DEVIATIONS",
		func(in *Input, text string) error { return in.Profile.UnmarshalText([]byte(text)) },
		func(in *Input) string { return in.Profile.String() })

	sourceArgument = newPlainArgument("stream|poll",
		func(in *Input, text string) (err error) {
			in.Source, err = ParseSource(text)
			return err
		},
		func(in *Input) string { return string(in.Source) })

	countArgument = newPlainArgument("N",
		func(in *Input, text string) (err error) {
			in.Operand, err = parseInteger("a count", text, 0, math.MaxInt32)
			return err
		},
		func(in *Input) string { return strconv.FormatInt(in.Operand, 10) })

	vlanClause = clause{
		keyword:   "vlan",
		isPresent: func(in *Input) bool { return in.VLAN != 0 },
		value: newPlainArgument("N",
			func(in *Input, text string) error {
				vlan, err := parseInteger("a VLAN", text, 1, MaxVLAN)
				in.VLAN = VLAN(vlan)
				return err
			},
			func(in *Input) string { return strconv.Itoa(int(in.VLAN)) }),
	}

	lagClause = clause{
		keyword:    "lag",
		isPresent:  func(in *Input) bool { return in.LAG != "" },
		capability: LAGCapability,
		value:      argument{usage: "BUNDLE[:BUNDLE]", parse: parseLAGNames, format: formatLAGNames},
	}

	dualClause   = newFlagClause("dual", MLAGCapability, func(in *Input) *bool { return &in.Dual })
	taggedClause = newFlagClause("tagged", EdgeDevicesCapability, func(in *Input) *bool { return &in.Tagged })
	silentClause = newFlagClause("silent", LearningCapability, func(in *Input) *bool { return &in.Silent })

	unmanagedClause = newOptionClause(Unmanaged).requiring(SharedSegmentsCapability)

	tablesClause = clause{
		keyword:    "tables",
		isPresent:  func(in *Input) bool { return in.Tables != AllTables },
		capability: TablePollsCapability,
		value: newPlainArgument("TABLES",
			func(in *Input, text string) (err error) {
				in.Tables, err = ParseTableSet(text)
				return err
			},
			func(in *Input) string { return in.Tables.String() }),
	}

	expectClause = clause{
		keyword:   "expect",
		isPresent: func(in *Input) bool { return in.Expect != "" },
		value: newPlainArgument("VERDICT",
			func(in *Input, text string) (err error) {
				in.Expect, err = ParseVerdict(text)
				return err
			},
			func(in *Input) string { return string(in.Expect) }),
	}
)

// parseLAGNames reads NAME or NAME:PEER_NAME. One name serves both ends of the link.
func parseLAGNames(in *Input, names token) error {
	in.LAG, in.PeerLAG = names.text, cmp.Or(names.port, names.text)
	return nil
}

func formatLAGNames(in *Input) string {
	if in.PeerLAG == in.LAG {
		return Quote(in.LAG)
	}
	return FormatEndpoint(in.LAG, in.PeerLAG)
}

// requiring returns c for tracers that ask for capability only.
func (c clause) requiring(capability Capability) clause {
	c.capability = capability
	return c
}

// newFlagClause returns a clause with no value that sets a field of its own, so it combines with any other clause.
func newFlagClause(keyword string, capability Capability, flag func(*Input) *bool) clause {
	return clause{keyword: keyword, capability: capability, flag: flag, isPresent: func(in *Input) bool { return *flag(in) }}
}

// newOptionClause returns a clause with no value that sets Input.Option. An input has at most one option.
func newOptionClause(option Option) clause { return newValuedOptionClause(option, argument{}) }

func newValuedOptionClause(option Option, value argument) clause {
	return clause{keyword: string(option), value: value, option: option, isPresent: func(in *Input) bool { return in.Option == option }}
}

// newPlainArgument returns an argument whose token has no port.
func newPlainArgument(usage string, parse func(*Input, string) error, format func(*Input) string) argument {
	return argument{usage: usage, format: format, parse: func(in *Input, t token) error {
		if t.port != "" {
			return fmt.Errorf("%v takes no port here; a name with a colon goes in double quotes", t)
		}
		return parse(in, t.text)
	}}
}

func newNameArgument(usage string, field func(*Input) *string) argument {
	return newPlainArgument(usage,
		func(in *Input, text string) error {
			*field(in) = text
			return nil
		},
		func(in *Input) string { return Quote(*field(in)) })
}

func newEndpointArgument(fields func(*Input) (switchName, port *string)) argument {
	return argument{
		usage: "SWITCH[:PORT]",
		parse: func(in *Input, t token) error {
			switchName, port := fields(in)
			*switchName, *port = t.text, t.port
			return nil
		},
		format: func(in *Input) string {
			switchName, port := fields(in)
			return FormatEndpoint(*switchName, *port)
		},
	}
}

func newTimeArgument(usage string) argument {
	return newPlainArgument(usage,
		func(in *Input, text string) error {
			time, err := ParseTime(strings.ToLower(text))
			in.Operand = int64(time)
			return err
		},
		func(in *Input) string { return Time(in.Operand).String() })
}

// parseInteger reads a decimal from minValue to maxValue. description names the value in the error.
func parseInteger(description, text string, minValue, maxValue int64) (int64, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < minValue || value > maxValue {
		return 0, fmt.Errorf("%s is a number from %d to %d, not %q", description, minValue, maxValue, text)
	}
	return value, nil
}
