package program

import (
	"context"
	"errors"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/process"
)

var _ trace.Persister = (*player)(nil)

// ErrNoDatabase is the error of Persist for a program that runs without a database.
var ErrNoDatabase = events.WrapBadInput(errors.New("a tracer that runs without a database has no rows to persist"))

// Persist runs the migrations on the database dsn, and starts a second process that ingests script's reports into it.
func (p *player) Persist(ctx context.Context, dsn string, script trace.Script) error {
	if p.db == nil {
		return ErrNoDatabase
	}
	if err := process.RunSetup(ctx, process.Command{Text: p.Setup, DSN: dsn}); err != nil {
		return err
	}
	writer := &player{Config: p.Config, dsn: dsn}
	if _, err := writer.sendCalls(ctx, script.IngestCalls()); err != nil {
		return writer.stopWithInputError(ctx, err)
	}
	writer.session.Close(p.Timeout)
	return nil
}
