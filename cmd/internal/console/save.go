package console

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

func (c *Console) saveNewFile(ctx context.Context, args []string) error {
	if _, err := os.Lstat(args[0]); err == nil && !c.savedFiles[args[0]] {
		return newUsageError("%s exists: choose another name, or write save! to replace it", args[0])
	}
	return c.saveFile(ctx, args)
}

func (c *Console) saveFile(ctx context.Context, args []string) error {
	if err := c.evaluateQueries(ctx, len(c.entries)); err != nil {
		return err
	}
	if err := files.Write(args[0], c.getFullTrace()); err != nil {
		return err
	}
	c.savedFiles[args[0]] = true
	c.hasUnsavedInputs = false
	c.printLine("saved %s", events.SanitizeText(args[0]))
	return nil
}

func (c *Console) minimizeFailure(ctx context.Context, args []string) error {
	i, err := c.selectFailure(ctx)
	if err != nil {
		return err
	}
	finding, err := c.Minimize(ctx, campaign.Failure{Trace: c.getFullTrace(), Result: c.entries[i].result}, strings.Join(args, ""))
	if err != nil {
		return err
	}
	t, err := files.Open(filepath.Join(finding.Dir, results.CaseFile))
	if err != nil {
		return err
	}
	minimal, err := loadHistory(t)
	if err != nil {
		return err
	}
	minimal.position = len(minimal.entries)
	c.undoStack = append(c.undoStack, *c.history)
	c.hasUnsavedInputs = false
	c.replaceHistory(minimal)
	c.printLine("\nThis is now the end of the minimal case. undo goes back to the whole history.")
	return nil
}

// selectFailure returns the index of the last query before the position if it failed, or else of the first that fails.
func (c *Console) selectFailure(ctx context.Context) (int, error) {
	if err := c.evaluateQueries(ctx, len(c.entries)); err != nil {
		return -1, err
	}
	i := c.findLastEntry(entry.isQuery)
	if i < 0 || !c.entries[i].isFailed() {
		i = slices.IndexFunc(c.entries, entry.isFailed)
	}
	if i < 0 {
		return -1, newUsageError("no query fails, so there is nothing to minimize")
	}
	return i, nil
}
