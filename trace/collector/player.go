// Package collector runs a tracer that collects its own telemetry. It serves each report from a simulated switch, over
// SNMP or gNMI, and waits until the collector has stored it before it goes on. docs/collectors.md has the format.
package collector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/process"
	"github.com/falsepath/falsepath/trace/program"
	"github.com/falsepath/falsepath/trace/sqldir"
)

// Config specifies a collector and how to run it.
type Config struct {
	Directory
	Setup          string        // the migration command of the command line, which runs after Commands.Setup
	RequestTimeout time.Duration // for each request, unless Directory.Timeout is longer
}

type player struct {
	trace.Caller
	Config
	name             string
	timeout          time.Duration
	db               *pg.Scratch // nil if the database is not falsepath's, or if there is none
	workspace        workspace
	removeWorkspace  func()
	addresses        *fleet.AddressBlock
	redactor         *redact.Redactor
	passwordRedactor *strings.Replacer

	reader *sqldir.Reader   // nil for a program, which has no SQL files
	server *program.Session // nil if there is none, and after a failure
	daemon *process.Process // the start command, during a history
	fleet  *fleet.Fleet     // the switches of the current history

	pollFailure string // describes the failure of a poll that was served an error, until the next answer carries it
	lastMarker  int64
	hasIngested bool // the collector has stored at least one report
	hasFailed   bool // the last history ended in a fault or an error
}

var _ trace.Persister = (*player)(nil)

// Open starts an instance of the collector in config.Directory. It takes ownership of db, even on error.
func Open(ctx context.Context, config Config, db *pg.Scratch) (trace.Player, error) {
	p := newPlayer(config, config.Path, db)
	if err := p.open(ctx, db.DSN); err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

// OpenProgram returns the player of a program that asked for SNMP or gNMI in its reply to hello. It takes ownership of
// session and of db, which may be nil, even on error.
func OpenProgram(ctx context.Context, config program.Config, name string, session *program.Session, db *pg.Scratch) (trace.Player, error) {
	directory, err := parseHelloReply(session.HelloLine, config.Command)
	p := newPlayer(Config{Directory: directory, Setup: config.Setup, RequestTimeout: config.Timeout}, name, db)
	p.server = session
	switch {
	case err != nil:
		err = events.WrapBadInput(fmt.Errorf("the tracer's reply to hello: %w", err))
	case db == nil:
		err = p.open(ctx, "")
	default:
		err = p.open(ctx, db.DSN)
	}
	if err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

func newPlayer(config Config, name string, db *pg.Scratch) *player {
	p := &player{Config: config, name: name, db: db, timeout: max(config.RequestTimeout, config.Timeout)}
	p.redactor = redact.NewRedactor(append(config.Commands.List(), config.Setup)...)
	p.Run = p.runCalls
	return p
}

// open acquires the resources that last across histories. Close releases them, even after an error.
func (p *player) open(ctx context.Context, dsn string) (err error) {
	p.passwordRedactor = pg.NewRedactor(dsn)
	if p.addresses, err = fleet.ReserveAddressBlock(); err != nil {
		return err
	}
	if p.workspace, p.removeWorkspace, err = createWorkspace(&p.Directory, dsn); err != nil {
		return err
	}
	if p.Path != "" {
		if p.reader, err = sqldir.OpenReader(ctx, p.SQL, dsn, p.timeout); err != nil {
			return err
		}
	}
	return convertToSetupError("the server command failed at ", p.startServer(ctx))
}

// createWorkspace creates a work directory that has the files for an empty inventory.
func createWorkspace(directory *Directory, dsn string) (w workspace, remove func(), err error) {
	w = workspace{directory: directory, dsn: dsn}
	if w.path, remove, err = process.CreateWorkDirectory(); err != nil {
		return w, nil, err
	}
	if err := w.writeFiles(nil); err != nil {
		remove()
		return w, nil, err
	}
	return w, remove, nil
}

// RunSetup runs Commands.Setup, if there is one, on the database dsn.
func (d *Directory) RunSetup(ctx context.Context, dsn string) error {
	if d.Commands.Setup == "" {
		return nil
	}
	w, remove, err := createWorkspace(d, dsn)
	if err != nil {
		return err
	}
	defer remove()
	return process.RunSetup(ctx, w.newCommand(d.Commands.Setup))
}

func (p *player) Info() trace.Info { return trace.Info{Name: p.name, Limits: p.Limits} }

func (p *player) Close() error {
	p.stopDaemon()
	if p.server != nil {
		p.server.Close(program.ExitTimeout)
		p.server = nil
	}
	p.closeFleet()
	if p.reader != nil {
		p.reader.Close()
	}
	if p.removeWorkspace != nil {
		p.removeWorkspace()
	}
	if p.addresses != nil {
		p.addresses.Release()
	}
	if p.db == nil {
		return nil
	}
	return p.db.Close()
}

// Persist runs the migrations on the database dsn, and has a second instance collect the reports of script into it.
func (p *player) Persist(ctx context.Context, dsn string, script trace.Script) error {
	if p.db == nil {
		return program.ErrNoDatabase
	}
	if err := p.RunSetup(ctx, dsn); err != nil {
		return err
	}
	if err := process.RunSetup(ctx, process.Command{Text: p.Setup, DSN: dsn}); err != nil {
		return err
	}
	writer := newPlayer(p.Config, p.name, nil)
	defer writer.Close()
	if err := writer.open(ctx, dsn); err != nil {
		return err
	}
	answers, err := writer.runCalls(ctx, script.IngestCalls())
	if err != nil || len(answers) == 0 {
		return err
	}
	return process.NewCommandError("the collector failed at "+answers[0].Error, answers[0].Stderr)
}

// runCalls implements trace.Caller.Run.
func (p *player) runCalls(ctx context.Context, calls []trace.Call) (answers []events.Answer, err error) {
	for _, call := range calls {
		answer, err := p.runSupervisedCall(ctx, call)
		if fault, ok := errors.AsType[faultError](err); ok {
			answer = process.NewFaultAnswer(trace.RequestError{Request: call.Op, Err: fault.err}, fault.stderr)
		} else if err != nil {
			p.hasFailed = true
			return nil, p.preferDatabaseError(ctx, err)
		}
		if call.Op == trace.Query && answer.Fault == "" {
			answer.Stderr = p.pollFailure + answer.Stderr
		}
		if call.Op == trace.Query || call.Op == trace.Reset {
			p.pollFailure = ""
		}
		if call.Op == trace.Query || answer.Fault != "" {
			p.redactor.RedactAnswer(&answer)
			answers = append(answers, answer)
		}
		if answer.Fault != "" {
			p.hasFailed = true
			break
		}
	}
	return answers, p.preferDatabaseError(ctx, nil) // a collector may ignore database errors, and answer as if it had no rows
}

// preferDatabaseError returns the failure of the database, which would be the cause of err, or else err.
func (p *player) preferDatabaseError(ctx context.Context, err error) error {
	if p.db == nil {
		return err
	}
	if databaseErr := p.db.CheckAlive(ctx); databaseErr != nil {
		return databaseErr
	}
	return err
}

// runSupervisedCall is runCall, except that an exit of the start command interrupts an ingest or a query, and fails it.
func (p *player) runSupervisedCall(ctx context.Context, call trace.Call) (events.Answer, error) {
	daemon := p.daemon
	if daemon == nil || call.Op == trace.Reset || call.Op == trace.Reboot {
		return p.runCall(ctx, call)
	}
	callContext, cancel := context.WithCancel(ctx)
	defer cancel()
	isFinished := make(chan struct{})
	defer close(isFinished)
	go func() {
		select {
		case <-daemon.Exited:
			cancel()
		case <-isFinished:
		}
	}()
	answer, err := p.runCall(callContext, call)
	select {
	case <-daemon.Exited:
	default:
		return answer, err
	}
	err = faultError{process.ExitError{Message: "the start command exited", State: daemon.State}, p.stopDaemon()}
	if !p.hasIngested {
		err = convertToSetupError("before it stored any report, ", err)
	}
	return events.Answer{}, err
}

func (p *player) runCall(ctx context.Context, call trace.Call) (events.Answer, error) {
	switch call.Op {
	case trace.Reset:
		return events.Answer{}, p.reset(ctx, call.Switches)
	case trace.Reboot:
		return events.Answer{}, p.reboot(ctx)
	case trace.Query:
		if p.Commands.Query == "" && p.SQL.Query.Path != "" {
			return p.reader.Query(ctx, call.Question)
		}
		return p.send(ctx, p.Commands.Query, newQueryRequest(call.Question))
	}
	for _, report := range call.Reports {
		if err := p.ingestReport(ctx, report); err != nil {
			return events.Answer{}, err
		}
	}
	return events.Answer{}, nil
}
