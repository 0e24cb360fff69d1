package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/peterh/liner"

	"github.com/falsepath/falsepath/events"
)

// ErrInterrupted means that the user exited with Ctrl-C, or that the process received a termination signal.
var ErrInterrupted = errors.New("interrupted")

// RunTerminal reads lines from the terminal, with history and completion, until the user exits. It handles signals
// itself: Ctrl-C stops the command that is running, and only two in a row at the prompt end the session.
func (c *Console) RunTerminal(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	_, release := signal.NotifyContext(ctx, os.Interrupt) // so that a SIGINT between two commands does not end the process
	defer release()
	t := terminal{Console: c, editor: liner.NewLiner()}
	defer t.editor.Close()
	t.editor.SetCtrlCAborts(true)
	t.editor.SetTabCompletionStyle(liner.TabPrints)
	t.editor.SetWordCompleter(c.completeLine)
	loadLineHistory(t.editor)
	c.printIntroduction()
	for {
		if done, err := t.readAndExecuteLine(ctx); done {
			return err
		}
	}
}

type terminal struct {
	*Console
	editor        *liner.State
	exitRequested bool // the previous line was an attempt to exit
}

func (c *Console) printIntroduction() {
	if len(c.entries) == 0 {
		c.printLine("Type scenario lines, such as `switch a`, to build a network. help lists the rest, and Tab completes.")
	} else {
		c.printLine("This is %s. Try next, fail or help; Tab completes.", c.formatPosition())
	}
}

func (c *Console) formatPrompt() string {
	if c.position == 0 {
		return "start> "
	}
	return fmt.Sprintf("%v @%v> ", c.entries[c.position-1].Meta().ID, c.getCurrentTime().FormatInstant())
}

// readAndExecuteLine prompts for one line and executes it. done reports that the session has ended.
func (t *terminal) readAndExecuteLine(ctx context.Context) (done bool, err error) {
	prompt := t.formatPrompt()
	line, err := readWithContext(ctx, func() (string, error) { return t.editor.Prompt(prompt) })
	switch {
	case ctx.Err() != nil:
		t.printLine("")
		return true, ErrInterrupted
	case errors.Is(err, liner.ErrPromptAborted):
		return t.confirmExit("Ctrl-C again exits" + textIf(t.hasUnsavedInputs, ", and loses what is not saved")), ErrInterrupted
	case errors.Is(err, io.EOF):
		t.printLine("")
		line = "quit"
	case err != nil:
		return true, err
	default:
		appendLineHistory(t.editor, line)
	}
	err = t.executeInterruptibly(ctx, line)
	if errors.Is(err, errQuit) {
		return !t.hasUnsavedInputs || t.confirmExit("what you typed is not saved: write save FILE, or quit again"), nil
	}
	t.exitRequested = false
	if err != nil {
		t.printLine("error: %s", strings.Join(strings.Fields(events.SanitizeText(err.Error())), " "))
	}
	return false, nil
}

// confirmExit returns true on the second consecutive attempt to exit. On the first, it prints warning.
func (t *terminal) confirmExit(warning string) (confirmed bool) {
	confirmed = t.exitRequested
	t.exitRequested = true
	if !confirmed {
		t.printLine("%s", warning)
	}
	return confirmed
}

func (t *terminal) executeInterruptibly(ctx context.Context, line string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := t.ExecuteLine(ctx, line)
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}
