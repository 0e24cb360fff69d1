package telemetry

import (
	"bytes"
	"fmt"
	"io"
)

// rowTracker wraps the input of a parser. It tracks the line number of each row, and fails a row that exceeds
// [MaxRowBytes] before the parser buffers all of it.
type rowTracker struct {
	io.Reader
	pending   []byte // read by the parser, and not yet consumed
	offset    int64  // the input offset of pending[0]
	lineCount int    // the number of line feeds before offset
}

var errRowTooLong = fmt.Errorf("the row is longer than %d bytes: check for an unclosed quote", MaxRowBytes)

func (t *rowTracker) Read(p []byte) (int, error) {
	remaining := MaxRowBytes - len(t.pending)
	if remaining <= 0 {
		return 0, errRowTooLong
	}
	n, err := t.Reader.Read(p[:min(len(p), remaining)])
	t.pending = append(t.pending, p[:n]...)
	return n, err
}

// advanceTo records that the parser has consumed the input before offset.
func (t *rowTracker) advanceTo(offset int64) {
	consumed := offset - t.offset
	t.lineCount += bytes.Count(t.pending[:consumed], []byte("\n"))
	t.pending = t.pending[consumed:]
	t.offset = offset
}

// findNextRowLine returns the number of the line on which the next row begins.
func (t *rowTracker) findNextRowLine() int {
	separatorLength := len(t.pending) - len(bytes.TrimLeft(t.pending, ", \t\r\n"))
	return t.lineCount + bytes.Count(t.pending[:separatorLength], []byte("\n")) + 1
}
