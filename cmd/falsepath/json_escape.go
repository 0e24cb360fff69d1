package main

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
)

// controlEscapingWriter escapes the control characters that JSON allows in a string, but that a terminal would
// interpret. Each write must consist of whole characters, as a JSON encoder's do.
type controlEscapingWriter struct{ w io.Writer }

var unescapedControlPattern = regexp.MustCompile(`[\x7f-\x9f]`)

func (e controlEscapingWriter) Write(text []byte) (int, error) {
	escaped := text
	if bytes.IndexByte(text, 0x7f) >= 0 || bytes.IndexByte(text, 0xc2) >= 0 { // much faster than the regexp
		escaped = unescapedControlPattern.ReplaceAllFunc(text, func(control []byte) []byte {
			return fmt.Appendf(nil, `\u%04x`, control[len(control)-1])
		})
	}
	_, err := e.w.Write(escaped)
	return len(text), err
}
