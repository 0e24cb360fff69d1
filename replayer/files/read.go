// Package files reads and writes traces on disk, in the format that each file's extension names.
// Every read error names the file and the position in it, and matches events.ErrBadInput.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
)

// format is one encoding of a trace file.
type format struct {
	open  func(path string) (events.Trace, error)
	write func(io.Writer, events.Trace) error
}

var formatsByExtension = map[string]format{
	".trace":    {newRecordingOpener(codec.NewTraceReader), codec.WriteTrace},
	".jsonl":    {newRecordingOpener(codec.NewJSONLReader), codec.WriteJSONL},
	".scenario": {openScenario, writeScenario},
}

// HasSupportedExtension reports whether path has the extension of a trace file.
func HasSupportedExtension(path string) bool {
	_, err := findFormat(path)
	return err == nil
}

// IsRecording reports whether path names a .trace or a .jsonl, which unlike a scenario store events with their IDs.
func IsRecording(path string) bool {
	return HasSupportedExtension(path) && !strings.EqualFold(filepath.Ext(path), ".scenario")
}

func findFormat(path string) (format, error) {
	f, found := formatsByExtension[strings.ToLower(filepath.Ext(path))]
	if !found {
		return f, WrapPathError(path, errors.New("a trace's name ends in .trace, .jsonl or .scenario"))
	}
	return f, nil
}

// WrapPathError prefixes err with path, and marks it as bad input. It returns nil if err is nil.
func WrapPathError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return events.WrapBadInput(fmt.Errorf("%s: %w", path, err))
}

// Read opens the file at path and passes it to read. It applies [WrapPathError] to any error.
func Read(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return WrapPathError(path, err)
	}
	defer file.Close()
	return WrapPathError(path, read(file))
}

// Open reads the header of the trace at path. Each iteration over its events reads and validates the file again.
func Open(path string) (events.Trace, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular // a pipe could be read only once
	}
	if err != nil {
		return events.Trace{}, WrapPathError(path, err)
	}
	f, err := findFormat(path)
	if err != nil {
		return events.Trace{}, err
	}
	return f.open(path)
}

var errNotRegular = errors.New("it is a directory, a pipe or a device: name a regular file")

// newFileStream returns a stream that calls read on the file at path, from its start, for each iteration.
func newFileStream(path string, read func(io.Reader, func(events.Event, error) bool) error) events.Stream {
	return func(yield func(events.Event, error) bool) {
		if err := Read(path, func(r io.Reader) error { return read(r, yield) }); err != nil {
			yield(events.Event{}, err)
		}
	}
}
