// Package catalog resolves the name of a tracer, provisions its database and opens it.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/baseline"
	"github.com/falsepath/falsepath/trace/collector"
	"github.com/falsepath/falsepath/trace/guarded"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/process"
	"github.com/falsepath/falsepath/trace/program"
	"github.com/falsepath/falsepath/trace/sqldir"
	"github.com/falsepath/falsepath/trace/store"
)

// The defaults of Spec.Name and Spec.Timeout.
const (
	Default        = "baseline"
	DefaultTimeout = 10 * time.Second
)

// Errors that Prepare returns, as bad input, for a Spec whose fields conflict.
var (
	ErrDatabaseRequired = errors.New("only an exec:COMMAND tracer can run without a database")
	ErrSetupUnused      = errors.New("a setup command needs your own tracer, with a database")
)

// BuiltIn holds the built-in tracers, by name.
var BuiltIn = map[string]store.Algorithm{"baseline": baseline.Algorithm, "guarded": guarded.Algorithm}

// Spec specifies a tracer and its database. It is serializable, so that it can be sent to a child process.
type Spec struct {
	Name    string        // a built-in tracer, a directory of SQL or of a collector, or exec:COMMAND
	DSN     string        // the database; Prepare starts a private one if this is empty
	Timeout time.Duration // for each request to a user's tracer
	Setup   string        // the command that runs a user's migrations
	NoDB    bool          // the program needs no database

	// Prepare fills in the rest.
	Template  string // the database that Setup has been run on
	SQL       sqldir.Directory
	Collector collector.Directory
}

// IsBuiltIn reports whether the tracer is one of falsepath's own.
func (s *Spec) IsBuiltIn() bool {
	_, found := BuiltIn[s.Name]
	return found
}

// IsCollector reports whether the tracer is the directory of a collector. It is false before Prepare.
func (s *Spec) IsCollector() bool { return s.Collector.Path != "" }

func (s *Spec) parseCommand() (command string, isProgram bool) {
	return strings.CutPrefix(s.Name, "exec:")
}

// DropInapplicableFields returns a copy of s without the fields that do not apply to its kind of tracer, which Prepare would reject.
func (s *Spec) DropInapplicableFields() Spec {
	applicable := *s
	_, isProgram := s.parseCommand()
	applicable.NoDB = s.NoDB && isProgram
	if applicable.NoDB || s.IsBuiltIn() {
		applicable.Setup = ""
	}
	return applicable
}

// Prepare validates s and provisions its database. Call it once before any Open, and call cleanup when the run ends.
func (s *Spec) Prepare(ctx context.Context) (cleanup func(), err error) {
	if err := s.validate(); err != nil {
		return nil, events.WrapBadInput(err)
	}
	var cleanups []func()
	cleanup = func() {
		for _, step := range slices.Backward(cleanups) {
			step()
		}
	}
	if err := s.provisionDatabase(ctx, func(step func()) { cleanups = append(cleanups, step) }); err != nil {
		cleanup()
		return nil, err
	}
	return cleanup, nil
}

// validate checks the fields of s, and reads the files of a directory into s.SQL or s.Collector.
func (s *Spec) validate() (err error) {
	switch command, isProgram := s.parseCommand(); {
	case s.NoDB && !isProgram:
		return ErrDatabaseRequired
	case s.Setup != "" && (s.NoDB || s.IsBuiltIn()):
		return ErrSetupUnused
	case isProgram && strings.TrimSpace(command) == "":
		return errors.New("the tracer exec: needs a command, such as 'exec:python3 tracer.py'")
	case !isProgram && !s.IsBuiltIn():
		if info, err := os.Stat(s.Name); err != nil || !info.IsDir() {
			return fmt.Errorf("unknown tracer %q: use baseline, guarded, a directory of SQL or exec:COMMAND", s.Name)
		}
		if collector.IsCollector(s.Name) {
			s.Collector, err = collector.Read(s.Name)
		} else {
			s.SQL, err = sqldir.Read(s.Name)
		}
	}
	return err
}

// provisionDatabase starts a private cluster or checks the server in s.DSN, and creates the template if there is a setup command.
func (s *Spec) provisionDatabase(ctx context.Context, addCleanup func(func())) error {
	switch dsn := s.DSN; {
	case s.NoDB:
	case dsn == "":
		cluster, err := pg.Start(ctx)
		if err != nil {
			return err
		}
		s.DSN = cluster.DSN
		addCleanup(cluster.Stop)
	case s.IsBuiltIn():
		return pg.CheckDatabase(ctx, dsn)
	default:
		if err := pg.DropOrphanedDatabases(ctx, dsn); err != nil {
			return err
		}
		addCleanup(func() { _ = pg.DropOrphanedDatabases(context.WithoutCancel(ctx), dsn) }) // for the databases of killed workers
	}
	if s.Setup == "" && s.Collector.Commands.Setup == "" {
		return nil
	}
	template, err := pg.NewScratch(ctx, s.DSN, "")
	if err != nil {
		return err
	}
	s.Template = template.Name
	addCleanup(func() { _ = template.Close() })
	err = s.Collector.RunSetup(ctx, template.DSN)
	if err == nil {
		err = process.RunSetup(ctx, process.Command{Text: s.Setup, DSN: template.DSN})
	}
	if databaseErr := template.TerminateSessions(ctx); databaseErr != nil {
		return databaseErr // a database failure is the cause of any setup error
	}
	return err
}

// Opener starts one instance of a tracer. A run has one for each worker.
type Opener func(ctx context.Context, spec Spec) (trace.Player, error)

// Open is the Opener of the tracers that the command line can name.
func Open(ctx context.Context, spec Spec) (_ trace.Player, err error) {
	if spec.IsBuiltIn() {
		return store.Open(ctx, spec.DSN, BuiltIn[spec.Name])
	}
	var db *pg.Scratch
	if !spec.NoDB {
		if db, err = pg.NewScratch(ctx, spec.DSN, spec.Template); err != nil {
			return nil, err
		}
	}
	timeout := cmp.Or(spec.Timeout, DefaultTimeout)
	if command, isProgram := spec.parseCommand(); isProgram {
		return program.Open(ctx, program.Config{Command: command, Setup: spec.Setup, Timeout: timeout, OpenCollector: collector.OpenProgram}, db)
	}
	if spec.IsCollector() {
		return collector.Open(ctx, collector.Config{Directory: spec.Collector, Setup: spec.Setup, RequestTimeout: timeout}, db)
	}
	return sqldir.Open(ctx, sqldir.Config{Directory: spec.SQL, Setup: spec.Setup, Timeout: timeout}, db)
}
