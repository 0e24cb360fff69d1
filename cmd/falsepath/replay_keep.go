package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/persist"
)

// persistFlags holds the flags that select the database in which a replay leaves the tracer's rows.
type persistFlags struct {
	keepDB bool
	into   string
}

// validatePersistFlags validates --keep-db and --into before the replay. It narrows paths to the one trace to keep.
func (r *replayCommand) validatePersistFlags(ctx context.Context, paths []string) ([]string, error) {
	switch into := r.flags.Changed("into"); {
	case !r.keepDB && !into:
		return paths, nil
	case r.keepDB && into, r.bisect:
		return nil, newUsageError("give only one of --keep-db, --into and --bisect")
	case into && strings.TrimSpace(r.into) == "":
		return nil, newUsageError("--into needs a DSN, such as postgres://user@host/database")
	case len(paths) > 1:
		return nil, newUsageError("a database holds one history: with --keep-db or --into, name one trace")
	}
	path, err := resolveTracePath(paths[0], results.CaseFile)
	if err != nil {
		return nil, err
	}
	if r.into != "" {
		if err := persist.CheckEmpty(ctx, r.into); err != nil {
			return nil, fmt.Errorf("--into: %w", err)
		}
	}
	return []string{path}, nil
}

// persistRows commits the rows of the replayed trace t, and prints the DSN of their database.
func (r *replayCommand) persistRows(ctx context.Context, t events.Trace) (err error) {
	if !r.keepDB && r.into == "" {
		return nil
	}
	dsn, err := r.commitRows(ctx, t)
	if err != nil {
		return err
	}
	r.report.DSN, err = persist.FormatPublicDSN(dsn)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.getTextOutput(), "\nThe rows are in %s\n\n    %s\n", r.report.DSN, bugreport.FormatCommand([]string{"psql", r.report.DSN}))
	if r.keepDB {
		fmt.Fprintln(r.stderr, "\nCtrl-C drops them and exits.")
	}
	return nil
}

func (r *replayCommand) commitRows(ctx context.Context, t events.Trace) (dsn string, err error) {
	player, err := r.labs[t.Tracer].Player(ctx)
	if err != nil {
		return "", err
	}
	if r.keepDB {
		scratch, err := persist.LoadIntoScratch(ctx, r.labs[t.Tracer].Spec, player, t)
		if err != nil {
			return "", err
		}
		r.cleanups = append(r.cleanups, func() { _ = scratch.Close() }) // a later run drops the database if this fails
		return scratch.DSN, nil
	}
	return r.into, persist.LoadIntoDatabase(ctx, r.into, player, t)
}
