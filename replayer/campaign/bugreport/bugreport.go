// Package bugreport writes the files with which a user reports a finding: report.md, with its Mermaid diagram,
// repro.sql and requests.ndjson. In each, a name from a trace is escaped, so it is never interpreted as markup or SQL.
package bugreport

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime/debug"

	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// Tracer is the tracer that a finding is about.
type Tracer struct {
	Spec   catalog.Spec
	Open   catalog.Opener
	Player trace.Player // an open instance; only its type and its Info are used, so it may be busy
}

// Write writes report.md in the directory of finding, and repro.sql or requests.ndjson if the tracer has one.
func Write(ctx context.Context, tracer Tracer, finding *results.Finding) error {
	hasSQL, err := WriteSQL(ctx, tracer, finding)
	if err != nil {
		return err
	}
	issue := Issue{Finding: finding, Tracer: tracer.Spec.Label(tracer.Player.Info()), Version: readVersion(), HasSQL: hasSQL}
	issue.RequestsScript, err = writeRequests(tracer, finding)
	if err != nil {
		return err
	}
	if isCommandLineTracer(tracer.Spec) {
		issue.PinCommand = formatPinCommand(withPlaceholders(tracer.Spec))
		issue.Command = FormatReplayCommand(finding.ReplayFile(), withPlaceholders(tracer.Spec))
		issue.HasPlaceholders = tracer.Spec.IsProgram() || tracer.Spec.Setup != ""
	}
	return issue.WriteMarkdown()
}

// WriteSQL writes repro.sql in the directory of finding, from the rows in its repro.jsonl. It writes nothing if
// finding is not minimized, or if the tracer is not a trace.Reproducer.
func WriteSQL(ctx context.Context, tracer Tracer, finding *results.Finding) (written bool, err error) {
	if _, isReproducer := tracer.Player.(trace.Reproducer); !isReproducer || !finding.Verified {
		return false, nil
	}
	script, err := buildScript(tracer, filepath.Join(finding.Dir, results.ReproFile))
	if err != nil {
		return false, err
	}
	idlePlayer, err := tracer.Open(ctx, tracer.Spec)
	if err != nil {
		return false, err
	}
	defer idlePlayer.Close()
	sql, err := idlePlayer.(trace.Reproducer).ReproSQL(script)
	if err != nil {
		return false, err
	}
	return true, files.WriteText(filepath.Join(finding.Dir, results.SQLFile), sql)
}

// buildScript returns the steps that tracer receives from the trace at path.
func buildScript(tracer Tracer, path string) (trace.Script, error) {
	t, err := files.Open(path)
	if err != nil {
		return trace.Script{}, err
	}
	return replayer.BuildScript(t, tracer.Player.Info().Limits)
}

// readVersion returns the version of the falsepath module, whether it is the executable's main module or a dependency.
func readVersion() string {
	const modulePath, unknownVersion = "github.com/falsepath/falsepath", "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath {
				return cmp.Or(module.Version, unknownVersion)
			}
		}
	}
	return unknownVersion
}
