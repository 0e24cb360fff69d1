// Package results defines what a run stores: its output directory, its findings and their groups. It runs no tracer.
package results

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/files"
)

// The files of an output directory.
const (
	SettingsFile = "settings.json" // the settings of the run that owns the directory
	LockFile     = ".lock"
)

// The files of a finding's directory.
const (
	OriginalFile = "original.trace" // the trial as it was recorded; only fuzz and sweep write it
	CaseFile     = "mcs.trace"
	ScenarioFile = "mcs.scenario"
	ReproFile    = "repro.jsonl"
	StatsFile    = "stats.json"
	MarkdownFile = "report.md"
	SQLFile      = "repro.sql"
	RequestsFile = "requests.ndjson" // not .jsonl, which would make it a trace to a replay of the directory
	OthersDir    = "others"          // a scenario for each other failure that minimization encountered
)

// OpenTrace is files.Open without the tracer's command line, if the header contains one.
func OpenTrace(path string) (events.Trace, error) {
	t, err := files.Open(path)
	return redact.RemoveCommand(t), err
}

// ReadOptionalJSON decodes the file at path into value, and reports whether the file exists.
func ReadOptionalJSON[T any](path string, value *T) (found bool, err error) {
	err = files.ReadJSON(path, value)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// maxFileNameLength bounds the part of a file name that is taken from a signature, in bytes.
const maxFileNameLength = 80

var unsafeFileNameChars = regexp.MustCompile(`[^a-z0-9_-]+`)

// SignatureFileName returns a portable file name for signature. If characters other than slashes are replaced or
// truncated, a digest of signature keeps the name unique.
func SignatureFileName(signature string) string {
	name := strings.ReplaceAll(signature, "/", "-")
	if len(name) <= maxFileNameLength && !unsafeFileNameChars.MatchString(name) {
		return name
	}
	name = unsafeFileNameChars.ReplaceAllString(strings.ToLower(name), "_")
	digest := sha256.Sum256([]byte(signature))
	return fmt.Sprintf("%.*s-%x", maxFileNameLength, name, digest[:4])
}
