package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

const maxStdoutBytes = 4 << 20

// ExitError means that a command exited early, or with a non-zero status.
type ExitError struct {
	Message string
	State   *os.ProcessState
}

func (e ExitError) Error() string { return fmt.Sprintf("%s (%v)", e.Message, e.State) }

// WithStdoutToStderr returns a copy of c whose stdout is part of its stderr.
func (c Command) WithStdoutToStderr() Command {
	c.Text = "exec >&2; " + c.Text
	return c
}

// Run runs command with an empty stdin until it exits or ctx is done. It returns the start of its stdout and the tail
// of its stderr. If the exit status is not zero, the error is an ExitError.
func Run(ctx context.Context, command Command) (stdout []byte, stderr string, err error) {
	p, err := Start(command)
	if err != nil {
		return nil, "", err
	}
	_ = p.Stdin.Close()
	output := make(chan []byte, 1)
	go func() {
		data, _ := io.ReadAll(io.LimitReader(p.Stdout, maxStdoutBytes))
		_, _ = io.Copy(io.Discard, p.Stdout)
		output <- data
	}()
	select {
	case <-ctx.Done():
		return nil, p.Stop(), ctx.Err()
	case <-p.Exited:
	}
	_ = p.Stdout.SetReadDeadline(time.Now().Add(killTimeout)) // a process that left the group may hold the pipe open
	stdout = <-output
	stderr = p.Stop()
	if !p.State.Success() {
		return stdout, stderr, ExitError{Message: "it failed", State: p.State}
	}
	return stdout, stderr, nil
}

// RunSetup runs command, a user's migrations, with no timeout. It does nothing if command.Text is empty.
func RunSetup(ctx context.Context, command Command) error {
	if command.Text == "" {
		return nil
	}
	_, stderr, err := Run(ctx, command.WithStdoutToStderr())
	if exit, ok := errors.AsType[ExitError](err); ok {
		return NewCommandError(fmt.Sprintf("the setup command failed (%v)", exit.State), stderr)
	}
	return err
}

// NewCommandError returns a bad-input error with message and the last lines of a command's stderr.
func NewCommandError(message, stderr string) error {
	if lines := strings.Split(strings.TrimSpace(stderr), "\n"); lines[0] != "" {
		message += "; its stderr ends: " + strings.Join(lines[max(0, len(lines)-5):], " | ")
	}
	return events.WrapBadInput(errors.New(message))
}

// NewFaultAnswer is trace.NewFaultAnswer for a process that wrote stderr. The cause of an ExitError is taken from stderr.
func NewFaultAnswer(cause error, stderr string) events.Answer {
	fault := trace.NewFaultAnswer(cause)
	fault.Stderr = stderr
	if exit, ok := errors.AsType[ExitError](cause); ok {
		fault.Cause = cmp.Or(events.FindErrorLine(stderr), exit.State.String())
	}
	return fault
}
