package events

import (
	"io"
	"iter"
)

// MaxScenarioLineBytes is the maximum length of one line of a scenario.
const MaxScenarioLineBytes = 64 << 10

// ScenarioReader parses a .scenario. It checks syntax only: package fabric checks that names are declared.
type ScenarioReader struct {
	// Header holds the settings from the comments above the first input, once that input has been read.
	Header Header
	lines  *LineScanner
}

// NewScenarioReader returns a reader of the scenario in r.
func NewScenarioReader(r io.Reader) *ScenarioReader {
	return &ScenarioReader{lines: NewLineScanner(r, MaxScenarioLineBytes)}
}

// WrapPosition adds to err the line of the input last read.
func (s *ScenarioReader) WrapPosition(err error) error { return s.lines.WrapPosition(err) }

// Inputs yields the inputs, with ids from 0. It ends after an error.
func (s *ScenarioReader) Inputs() iter.Seq2[*Input, error] {
	return func(yield func(*Input, error) bool) {
		var previous *Input
		for s.lines.Scan() {
			in, err := ParseLine(s.lines.Text(), previous)
			if err == nil && in == nil && previous == nil {
				err = s.Header.parseComment(s.lines.Text())
			}
			if err != nil {
				yield(nil, s.WrapPosition(err))
				return
			}
			if in == nil {
				continue
			}
			previous = in
			if !yield(in, nil) {
				return
			}
		}
		if err := s.lines.Err(); err != nil {
			yield(nil, s.WrapPosition(err))
		}
	}
}
