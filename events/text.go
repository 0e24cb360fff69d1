package events

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader decodes r to UTF-8 from the encoding that its byte order mark names. Without one, r is UTF-8.
func NewTextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadText reads all of a text file. It returns an error if the decoded text exceeds maxBytes.
func ReadText(r io.Reader, maxBytes int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewTextReader(r), int64(maxBytes)+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d bytes", maxBytes)
	}
	return text, err
}

// LineScanner reads a text file line by line, and tracks the line number. A line ends at LF, CRLF or CR.
type LineScanner struct {
	*bufio.Scanner
	lineNumber    int
	maxLineBytes  int
	searchedBytes int // the prefix of the current line that is known to hold no line ending
}

// NewLineScanner returns a scanner of r that fails on a line longer than maxLineBytes.
func NewLineScanner(r io.Reader, maxLineBytes int) *LineScanner {
	text := NewTextReader(bufio.NewReaderSize(r, 64<<10))
	s := &LineScanner{Scanner: bufio.NewScanner(text), maxLineBytes: maxLineBytes}
	s.Buffer(nil, maxLineBytes+len("\r\n"))
	s.Split(s.splitLine)
	return s
}

// splitLine is a bufio.SplitFunc. It examines each byte once, however many reads a long line takes.
func (s *LineScanner) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	if offset := bytes.IndexAny(data[s.searchedBytes:], "\r\n"); offset >= 0 {
		end = s.searchedBytes + offset
	}
	afterLine := data[end:]
	switch {
	case end > s.maxLineBytes:
		return 0, nil, bufio.ErrTooLong
	case len(data) == 0, !atEOF && (len(afterLine) == 0 || string(afterLine) == "\r"):
		s.searchedBytes = end
		return 0, nil, nil
	case bytes.HasPrefix(afterLine, []byte("\r\n")):
		advance = end + 2
	default:
		advance = min(end+1, len(data))
	}
	s.searchedBytes = 0
	return advance, data[:end], nil
}

// Scan advances to the next line, and reports whether there is one.
func (s *LineScanner) Scan() bool {
	s.lineNumber++
	return s.Scanner.Scan()
}

// WrapPosition returns err as a [LineError] at the current line.
func (s *LineScanner) WrapPosition(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("the line is longer than the limit of %d bytes", s.maxLineBytes)
	}
	return &LineError{s.lineNumber, err}
}
