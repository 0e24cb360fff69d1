// Package codec reads and writes recordings: .trace (checksummed MessagePack frames) and .jsonl (one event a line).
// docs/formats.md specifies both.
package codec

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// Reader reads a recording once, from start to end.
type Reader interface {
	// ReadHeader reads the header. It must be the first call.
	ReadHeader() (events.Header, error)
	// ReadEvent reads and validates the next event. After the end marker it returns io.EOF, unwrapped.
	ReadEvent() (events.Event, error)
	// WrapPosition adds to err the position in the file of the event last read.
	WrapPosition(err error) error
}

// ErrTruncated means that a recording has no end marker. The events before the error are intact.
var ErrTruncated = errors.New("the file is truncated: it has no end marker")

var errDataAfterEnd = errors.New("there is data after the end marker")

const (
	maxCachedValues = 1 << 16 // the number of names or facts that a reader remembers
	maxListLength   = 1 << 21 // of any one list, such as a report's facts
)

var errListTooLong = fmt.Errorf("a list has more than the limit of %d items", maxListLength)

// versions begins every recording.
type versions struct {
	Format int64 `json:"format"`
	Model  int64 `json:"model"`
}

// newVersions returns the versions with which a trace is written. It keeps the model that the trace was read with.
func newVersions(header events.Header) versions {
	return versions{events.FormatVersion, header.GetModelVersion()}
}

// copyModelTo records the model in header, unless it is this release's.
func (v versions) copyModelTo(header *events.Header) {
	if v.Model != events.ModelVersion {
		header.Model = v.Model
	}
}

func (v versions) validate() error {
	switch {
	case v.Format < 1 || v.Model < 1:
		return errors.New("it names no format and model version, so it is not a falsepath trace")
	case v.Format > events.FormatVersion:
		return fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade falsepath", v.Format, events.FormatVersion)
	case v.Model > events.ModelVersion:
		return fmt.Errorf("it has model version %d, and this release knows up to %d: upgrade falsepath", v.Model, events.ModelVersion)
	}
	return nil
}
