package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/falsepath/falsepath/cmd/internal/console"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
)

// offerConsole offers to open the console on t, the current trial of fuzz, after Ctrl-C. It does nothing unless the
// process is in the foreground.
func (a *app) offerConsole(ctx context.Context, lab *campaign.Lab, t events.Trace) {
	if !errors.Is(context.Cause(ctx), errCtrlC) || !isInForeground() {
		return
	}
	if !console.PromptYesNo(a.stdout, fmt.Sprintf("\nEnter opens the console on the current trial (seed %d). Ctrl-C again exits. ", t.Seed)) {
		return
	}
	if err := a.runConsole(context.WithoutCancel(ctx), lab, t, false); err != nil && !errors.Is(err, exitCode(exitInterrupted)) {
		printError(err)
	}
}

// isInForeground reports whether this process is in the foreground process group of stdin's terminal, and stdout is a terminal.
func isInForeground() bool {
	foregroundGroup, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foregroundGroup == unix.Getpgrp() && term.IsTerminal(int(os.Stdout.Fd()))
}
