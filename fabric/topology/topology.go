// Package topology converts containerlab, GraphML and scenario files to the inputs that build the network they describe.
package topology

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// Topology is a network that was read from a file.
type Topology struct {
	Inputs []events.Input
	// MLAGInputs, if not nil, builds the network for a tracer that asks for MLAG: it has pairs and dual-homed hosts that
	// the file only implies.
	MLAGInputs []events.Input
	Notes      []string // messages for the user: the role given to each node, and what was omitted

	network *fabric.Network
}

// format is the reader and the size limit of one file format.
type format struct {
	read     func(t *Topology, text []byte) error
	maxBytes int
}

var formats = map[string]format{
	".graphml":  {readGraphML, 16 << 20},
	".scenario": {readScenario, 16 << 20},
	".yml":      {readContainerlab, 1 << 20},
	".yaml":     {readContainerlab, 1 << 20},
}

func findFormat(name string) format { return formats[strings.ToLower(filepath.Ext(name))] }

// maxDepth is the maximum nesting depth of the elements of a file.
const maxDepth = 100

var errTooDeep = fmt.Errorf("it nests more than %d levels deep", maxDepth)

// HasSupportedExtension reports whether the file name has the extension of a topology format.
func HasSupportedExtension(name string) bool { return findFormat(name).read != nil }

// Read reads a topology from r, in the format that the extension of name selects.
func Read(name string, r io.Reader) (*Topology, error) {
	f := findFormat(name)
	if f.read == nil {
		return nil, errors.New("a topology's name ends in " + FormatExtensions())
	}
	text, err := events.ReadText(r, f.maxBytes)
	if err != nil {
		return nil, err
	}
	t := &Topology{network: fabric.New()}
	if err := f.read(t, text); err != nil {
		return nil, err
	}
	switchCount, hostCount := t.network.Size()
	if len(events.ListSwitches(t.Inputs)) == 0 {
		return nil, errors.New(strings.Join(append([]string{"it has no switch, so there is no fabric to trace"}, t.Notes...), "; "))
	}
	t.Notes = append([]string{fmt.Sprintf("switches: %d, links: %d, hosts: %d", switchCount, len(t.network.Links()), hostCount)}, t.Notes...)
	return t, nil
}

// addInput validates in, applies it to the network and appends it to t.Inputs.
func (t *Topology) addInput(in events.Input) error {
	if inputCount := len(t.Inputs); inputCount > 0 {
		in.Meta = events.NextMeta(&t.Inputs[inputCount-1])
	}
	if err := (events.Event{Input: &in}).Validate(); err != nil {
		return errors.Unwrap(err) // omit the event ID, which does not occur in the file
	}
	if _, err := t.network.Apply(&in); err != nil {
		return err
	}
	t.Inputs = append(t.Inputs, in)
	return nil
}

// maxNoteItems is the maximum number of items listed in one note.
const maxNoteItems = 16

// addNote adds a note of description and items, unless items is empty.
func (t *Topology) addNote(description string, items []string) {
	if len(items) > maxNoteItems {
		items = append(items[:maxNoteItems:maxNoteItems], fmt.Sprintf("and %d more", len(items)-maxNoteItems))
	}
	if len(items) > 0 {
		t.Notes = append(t.Notes, description+": "+strings.Join(items, ", "))
	}
}

// FormatExtensions returns the supported file extensions, joined for use in a message.
func FormatExtensions() string { return strings.Join(slices.Sorted(maps.Keys(formats)), " or ") }

// endpoint is one end of a link, as a file names it.
type endpoint struct {
	node, port string
	line       int
}

func (e endpoint) String() string { return events.FormatEndpoint(e.node, e.port) }

// wrapLineError attributes err to line.
func wrapLineError(line int, err error) error { return &events.LineError{Line: line, Err: err} }
