package files

import (
	"errors"
	"io"
	"os"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/topology"
)

// OpenTopology reads the topology file at path.
func OpenTopology(path string) (t *topology.Topology, err error) {
	err = Read(path, func(r io.Reader) error {
		t, err = topology.Read(path, r)
		return err
	})
	return t, err
}

// OpenSource opens a trace, or a topology as the trace that builds it. For a topology it also returns the notes on
// how its parts were interpreted. The trace never contains a tracer's command line.
func OpenSource(path string) (t events.Trace, notes []string, err error) {
	if !HasSupportedExtension(path) && topology.HasSupportedExtension(path) {
		network, err := OpenTopology(path)
		if err != nil {
			return t, nil, err
		}
		return collector.Trace(events.Header{}, network.Inputs), network.Notes, nil
	}
	if _, err := os.Stat(path); err == nil && !HasSupportedExtension(path) {
		return t, nil, WrapPathError(path, errors.New("its name must end in .trace, .jsonl or .scenario, or for a topology in "+topology.FormatExtensions()))
	}
	t, err = Open(path)
	return redact.RemoveCommand(t), nil, err
}
