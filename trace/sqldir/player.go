package sqldir

import (
	"context"
	"errors"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/process"
)

// Config specifies a SQL tracer and how to run it.
type Config struct {
	Directory
	Setup   string        // the migration command, run on a database that is not a copy of the template
	Timeout time.Duration // for each statement
}

type player struct {
	trace.Caller
	Config
	db       *pg.Scratch
	session  *session // nil after a failure
	settings databaseSettings

	// needsNewSession is true if a request may change a setting, which only a new session reverts.
	needsNewSession bool
}

var _ trace.Persister = (*player)(nil)

// Open runs schema.sql in db and prepares the tracer's statements. It takes ownership of db, even on error.
func Open(ctx context.Context, config Config, db *pg.Scratch) (_ trace.Player, err error) {
	p := &player{Config: config, db: db}
	p.Run = p.run
	p.needsNewSession = p.mayChangeSessionSettings()
	if p.session, err = newSession(ctx, db.DSN, &p.Directory, newInputTables(p.Limits), p.Timeout); err != nil {
		_ = p.Close()
		return nil, markBadInput(err)
	}
	p.settings = p.session.settings
	return p, nil
}

func isSQLError(err error) bool { return errors.As(err, new(sqlError)) }

// markBadInput classifies an error in the user's SQL as bad input, and returns other errors unchanged.
func markBadInput(err error) error {
	if isSQLError(err) {
		return events.WrapBadInput(err)
	}
	return err
}

func (p *player) Info() trace.Info { return trace.Info{Name: p.Name, Limits: p.Limits} }

func (p *player) Close() error {
	p.closeSession()
	return p.db.Close()
}

func (p *player) closeSession() {
	if p.session != nil {
		p.session.close()
		p.session = nil
	}
}

func (p *player) run(ctx context.Context, calls []trace.Call) ([]events.Answer, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	if calls[0].Op == trace.Reset {
		if err := p.reset(ctx); err != nil {
			return nil, markBadInput(err)
		}
	}
	answers, err := p.session.sendCalls(ctx, calls)
	if !isSQLError(err) {
		return answers, err
	}
	if p.session.exec(ctx, "ROLLBACK") != nil {
		p.closeSession()
	}
	return append(answers, trace.NewFaultAnswer(err)), p.db.CheckAlive(ctx)
}

func (p *player) reset(ctx context.Context) (err error) {
	if p.session != nil && !p.needsNewSession && p.session.rewind(ctx) {
		return nil
	}
	p.closeSession()
	if err := p.db.Recreate(ctx); err != nil {
		return err
	}
	p.session, err = newSession(ctx, p.db.DSN, &p.Directory, newInputTables(p.Limits), p.Timeout)
	return err
}

// Persist runs the migrations, schema.sql, and load.sql for each report of script, in the database that dsn names.
func (p *player) Persist(ctx context.Context, dsn string, script trace.Script) error {
	if err := process.RunSetup(ctx, process.Command{Text: p.Setup, DSN: dsn}); err != nil {
		return err
	}
	s, err := newSession(ctx, dsn, &p.Directory, newInputTables(p.Limits), p.Timeout)
	if err != nil {
		return markBadInput(err)
	}
	defer s.close()
	_, err = s.sendCalls(ctx, script.IngestCalls())
	return markBadInput(err)
}
