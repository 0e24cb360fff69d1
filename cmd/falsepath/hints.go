package main

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg"
)

// addSalvageHint appends to err, if it reports a truncated recording, the command that recovers its events.
func addSalvageHint(err error) error {
	if _, isTruncated := errors.AsType[*files.TruncatedError](err); isTruncated {
		return fmt.Errorf("%w; `falsepath convert --salvage` keeps the events before the truncation", err)
	}
	return err
}

// addTracerFlagHint appends to an error from catalog.Spec.Prepare the flags that resolve it.
func addTracerFlagHint(err error) error {
	switch {
	case errors.Is(err, catalog.ErrDatabaseRequired):
		return fmt.Errorf("%w (--no-db is only for --tracer exec:COMMAND)", err)
	case errors.Is(err, catalog.ErrSetupUnused):
		return fmt.Errorf("%w (--setup prepares the database of your own tracer: give --tracer, and leave out --no-db)", err)
	case errors.Is(err, pg.ErrNoPostgres):
		return fmt.Errorf("%w (--dsn)", err)
	}
	return err
}
