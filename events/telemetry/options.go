package telemetry

import (
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// Options configures a [Reader]. The zero value reads the output of [WriteCSV] and [WriteJSONL].
type Options struct {
	Columns   map[string]string // maps a field name to the input column that holds it
	Defaults  map[string]string // maps a field name to the value for rows in which it is empty
	Complete  []events.Source   // sources whose reports are complete dumps, unless their rows set the complete field
	Namespace string            // the SuzieQ namespace to import
	Formats   []Format          // other file formats to detect
	TimeParser

	// Aliases maps the name of a switch, of a port on any switch, or SWITCH:PORT to the name that it denotes.
	// A name that maps to itself is joined with no other.
	Aliases       map[string]string
	MLAGPairs     [][2]string  // pairs of switches, in addition to the inferred ones
	OriginalNames bool         // the reports keep their spellings, and Summary.Aliases resolves them
	Verbatim      bool         // join no names and infer no topology, other than what Aliases and MLAGPairs state
	QueryTime     *events.Time // a time at which SuzieQ's stable rows must be fresh; may be nil
}

// Option identifies a caller-supplied setting by its Go name. A user interface maps it to its own name for the
// setting, such as a flag.
type Option string

// The fields of [Options].
const (
	OptionColumns       Option = "Options.Columns"
	OptionDefaults      Option = "Options.Defaults"
	OptionComplete      Option = "Options.Complete"
	OptionNamespace     Option = "Options.Namespace"
	OptionAliases       Option = "Options.Aliases"
	OptionMLAGPairs     Option = "Options.MLAGPairs"
	OptionOriginalNames Option = "Options.OriginalNames"
	OptionZone          Option = "Options.Zone"
	OptionOrder         Option = "Options.Order"
)

// Hint names the option that resolves an error or a [Note].
type Hint struct {
	Option  Option
	Example string // a value or a template such as time=NAME; empty if there is none to suggest
}

// OptionError is an error that the caller can resolve by setting or correcting an option.
type OptionError struct {
	Err   error
	Hints []Hint // hints with an Example are alternatives
}

// NewOptionError returns err with the hints that resolve it.
func NewOptionError(err error, hints ...Hint) error { return &OptionError{Err: err, Hints: hints} }

func (e *OptionError) Error() string { return e.Err.Error() }
func (e *OptionError) Unwrap() error { return e.Err }

// newColumnHint suggests mapping f to an input column.
func newColumnHint(f field) Hint {
	return Hint{Option: OptionColumns, Example: fmt.Sprintf("%v=NAME", f)}
}

// newDefaultHint suggests a default value for f.
func newDefaultHint(f field) Hint {
	return Hint{Option: OptionDefaults, Example: fmt.Sprintf("%v=VALUE", f)}
}
