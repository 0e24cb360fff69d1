package status

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// captureUpdates sets a status every 50 ms for 10 s of virtual time, on a terminal of the given width (0 for none).
// It then writes a result line, and returns all the output.
func captureUpdates(t *testing.T, width int) string {
	var output strings.Builder
	synctest.Test(t, func(*testing.T) {
		line := newLine(&output, func() int { return width })
		for i := range 201 {
			line.Set(fmt.Sprintf("%d trials", i))
			time.Sleep(50 * time.Millisecond)
		}
		fmt.Fprintln(line.WrapWriter(&output), "result")
	})
	return output.String()
}

func TestNonTerminalGetsPeriodicLogLines(t *testing.T) {
	if got, expected := captureUpdates(t, 0), "100 trials\n200 trials\nresult\n"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestTerminalGetsOneTruncatedLine(t *testing.T) {
	got := captureUpdates(t, 8)
	if !strings.HasSuffix(got, eraseLine+"198 tri"+eraseLine+"200 tri"+eraseLine+"result\n") || strings.Count(got, "\n") != 1 {
		t.Errorf("got %q", got)
	}
}
