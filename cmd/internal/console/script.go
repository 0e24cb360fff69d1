package console

import (
	"context"
	"errors"
	"io"

	"github.com/falsepath/falsepath/events"
)

// RunScript executes each line of script until its end, a quit or the first error, which has the line number.
func (c *Console) RunScript(ctx context.Context, script io.Reader) error {
	lines := events.NewLineScanner(script, events.MaxScenarioLineBytes)
	readLine := func() (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		}
		if err := lines.Err(); err != nil {
			return "", events.WrapBadInput(lines.WrapPosition(err))
		}
		return "", io.EOF
	}
	for lineNumber := 1; ; lineNumber++ {
		line, err := readWithContext(ctx, readLine)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.ExecuteLine(ctx, line); errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			return &events.LineError{Line: lineNumber, Err: err}
		}
	}
}

// readWithContext returns the result of read, or ctx.Err() if ctx ends first. The read itself cannot be canceled.
func readWithContext(ctx context.Context, read func() (string, error)) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
