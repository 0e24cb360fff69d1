// Package status shows progress on stderr: on a terminal as one line that is redrawn, and otherwise as periodic log lines.
package status

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	eraseLine      = "\r\x1b[K"
	redrawInterval = 100 * time.Millisecond
	logInterval    = 5 * time.Second
	defaultWidth   = 80 // for a terminal that reports no size
)

// Line is a status line. It is safe for concurrent use.
type Line struct {
	mutex      sync.Mutex
	out        io.Writer
	getWidth   func() int // returns the column count of the terminal, or 0 if out is not one
	visible    bool       // whether the line is on the terminal
	lastUpdate time.Time
}

// New returns an empty status line on stderr.
func New() *Line { return newLine(os.Stderr, getTerminalWidth) }

func newLine(out io.Writer, getWidth func() int) *Line {
	return &Line{out: out, getWidth: getWidth, lastUpdate: time.Now()}
}

func getTerminalWidth() int {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return 0
	}
	return cmp.Or(width, defaultWidth)
}

// Set shows text, truncated to the width of a terminal. It drops text if the last update was less than
// redrawInterval ago or, without a terminal, less than logInterval ago.
func (l *Line) Set(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	elapsed := time.Since(l.lastUpdate)
	if elapsed < redrawInterval {
		return
	}
	if width := l.getWidth(); width > 0 {
		fmt.Fprint(l.out, eraseLine, text[:min(len(text), width-1)])
		l.visible = true
		l.lastUpdate = time.Now()
	} else if elapsed >= logInterval {
		fmt.Fprintln(l.out, text)
		l.lastUpdate = time.Now()
	}
}

// Clear erases the line from the terminal.
func (l *Line) Clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.visible {
		fmt.Fprint(l.out, eraseLine)
		l.visible = false
	}
}

// WrapWriter returns a writer that erases the line before each write to w.
func (l *Line) WrapWriter(w io.Writer) io.Writer { return clearingWriter{l, w} }

type clearingWriter struct {
	line *Line
	w    io.Writer
}

func (c clearingWriter) Write(data []byte) (int, error) {
	c.line.Clear()
	return c.w.Write(data)
}
