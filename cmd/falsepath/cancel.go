package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// The causes with which a command's context is canceled. SIGTERM cancels it without a cause.
var (
	errCtrlC  = fmt.Errorf("interrupted: %w", context.Canceled)
	errStdout = errors.New("stopped, because stdout cannot be written")
)

// cancelOnSignals calls cancel on the first SIGINT or SIGTERM, so that the command can clean up. A second signal
// terminates the process immediately.
func cancelOnSignals(cancel context.CancelCauseFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a write to a closed pipe returns EPIPE
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		first := <-signals
		signal.Stop(signals)
		if first == os.Interrupt {
			cancel(errCtrlC)
		}
		cancel(nil)
	}()
}

// cancelOnErrorWriter wraps stdout. A failed write cancels the command, so that lost output is never a success.
type cancelOnErrorWriter struct {
	io.Writer
	cancel context.CancelCauseFunc
}

func (w cancelOnErrorWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if err != nil {
		w.cancel(fmt.Errorf("%w: %w", errStdout, err))
	}
	return n, err
}
