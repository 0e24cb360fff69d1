// Package program runs a tracer that is a user's program, in any language. It writes one JSON object per line to
// the program's stdin, and reads one reply per line from its stdout. docs/tracer-reference.md has the protocol.
//
// The program is reused across histories. After any failure it is killed, and the next history
// gets a new process and a new database.
package program

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/process"
)

// Config specifies a program and how to run it.
type Config struct {
	Command string
	Setup   string        // the migration command, run on a database that is not a copy of the template
	Timeout time.Duration // for each request
	// OpenCollector takes over the session and the database of a program whose hello asks for SNMP or gNMI, even on error.
	OpenCollector func(ctx context.Context, config Config, name string, session *Session, db *pg.Scratch) (trace.Player, error)
}

type player struct {
	trace.Caller
	Config
	db   *pg.Scratch // nil if the program needs no database
	dsn  string
	info trace.Info
	// redactor is applied to the name and to every answer, which are saved in files that may be shared.
	redactor *redact.Redactor
	session  *Session // nil after a failure
}

// Open starts the program and performs the hello handshake. It takes ownership of db, which may be nil, even on error.
func Open(ctx context.Context, config Config, db *pg.Scratch) (trace.Player, error) {
	p := &player{Config: config, db: db}
	if db != nil {
		p.dsn = db.DSN
	}
	if err := p.startSession(ctx); err != nil {
		defer p.Close()
		return nil, p.stopWithInputError(ctx, err)
	}
	redactor := redact.NewRedactor(config.Command, config.Setup)
	name := redactor.Redact(strings.TrimSpace(p.session.Name))
	p.info = trace.Info{Name: cmp.Or(name, redact.UnnamedProgram), Limits: p.session.Limits}
	if p.session.SNMP != nil || p.session.GNMI != nil {
		return config.OpenCollector(ctx, config, p.info.Name, p.session, db)
	}
	p.redactor = redactor
	p.Run = p.runCalls
	return p, nil
}

func (p *player) Info() trace.Info { return p.info }

func (p *player) Close() error {
	if p.session != nil {
		p.session.Close(ExitTimeout)
		p.session = nil
	}
	if p.db != nil {
		return p.db.Close()
	}
	return nil
}

// startSession starts a process, and performs the handshake. If the handshake fails, p.session is still set.
func (p *player) startSession(ctx context.Context) (err error) {
	p.session, err = StartSession(ctx, process.Command{Text: p.Command, DSN: p.dsn}, p.Timeout)
	return err
}

// runCalls implements trace.Caller.Run.
func (p *player) runCalls(ctx context.Context, calls []trace.Call) ([]events.Answer, error) {
	if p.session == nil && p.db != nil {
		if err := p.db.Recreate(ctx); err != nil {
			return nil, err
		}
	}
	answers, err := p.sendCalls(ctx, calls)
	if err != nil {
		var fault events.Answer
		fault, err = p.stopAfterFailure(ctx, err)
		answers = append(answers, fault)
	} else if p.db != nil {
		err = p.db.CheckAlive(ctx) // a tracer may ignore database errors, and answer as if it had no rows
	}
	for i := range answers {
		p.redactor.RedactAnswer(&answers[i])
	}
	return answers, err
}

// sendCalls executes calls. It starts a process if none is running, and replaces the process at each reboot.
func (p *player) sendCalls(ctx context.Context, calls []trace.Call) (answers []events.Answer, err error) {
	if p.session == nil {
		if err := p.startSession(ctx); err != nil {
			return nil, err
		}
	}
	for {
		rebootIndex := slices.IndexFunc(calls, func(call trace.Call) bool { return call.Op == trace.Reboot })
		if rebootIndex < 0 {
			return p.session.sendCalls(ctx, calls, answers)
		}
		answers, err = p.session.sendCalls(ctx, calls[:rebootIndex], answers)
		if err != nil {
			return answers, err
		}
		if err := p.reboot(ctx); err != nil {
			return answers, err
		}
		calls = calls[rebootIndex+1:]
	}
}

// reboot kills the program with SIGKILL, and starts it again on the same database.
func (p *player) reboot(ctx context.Context) error {
	p.session.Stop()
	p.session = nil
	if p.db != nil {
		if err := p.db.TerminateSessions(ctx); err != nil {
			return err
		}
	}
	if err := p.startSession(ctx); err != nil {
		return trace.RequestError{Request: trace.Reboot, Err: fmt.Errorf("after a reboot, %w", err)}
	}
	return nil
}

// stopAfterFailure stops the process, and converts cause to a fault. It returns an error if the failure was not the
// tracer's: no process could be started, ctx is done, or the database is unreachable.
func (p *player) stopAfterFailure(ctx context.Context, cause error) (events.Answer, error) {
	if p.session == nil {
		return events.Answer{}, cause
	}
	fault := process.NewFaultAnswer(cause, p.session.Stop())
	p.session = nil
	if p.db == nil || ctx.Err() != nil {
		return fault, ctx.Err()
	}
	if err := p.db.TerminateSessions(ctx); err != nil {
		return fault, err
	}
	return fault, p.db.CheckReachable(ctx)
}

// stopWithInputError is stopAfterFailure for a failure outside any history, where the tracer's fault is bad input.
func (p *player) stopWithInputError(ctx context.Context, cause error) error {
	fault, err := p.stopAfterFailure(ctx, cause)
	if err != nil {
		return err
	}
	return process.NewCommandError("the tracer failed at "+fault.Error, fault.Stderr)
}
