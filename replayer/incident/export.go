package incident

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/files"
)

// ErrUnknownRowFormat means that the extension of ExportOptions.OutputPath names no format of rows.
var ErrUnknownRowFormat = events.WrapBadInput(errors.New("the name of a file of rows ends in .csv or .jsonl"))

var rowWriters = map[string]func(io.Writer, events.Stream) (int, error){".csv": telemetry.WriteCSV, ".jsonl": telemetry.WriteJSONL}

// ExportOptions configures [Export].
type ExportOptions struct {
	OutputPath     string // a .csv or .jsonl
	UseLastFailure bool   // select the last recorded failure instead of the first
}

// ExportResult describes an export. Rows contain no queries, so it has what [Import] needs to restate a failure.
type ExportResult struct {
	RowCount int
	Failure  *events.Result // nil if the trace records none
	// SilentSwitches lists the switches of Failure's true path that sent no report, and so may be in no row.
	SilentSwitches []string
	// Verbatim means that the import must not interpret the rows, because that could change the verdict of Failure.
	Verbatim      bool
	OriginalNames bool // the rows have spellings that the tracer must get as they are
}

// Export writes the reports of t as the rows that [Import] reads.
func Export(t events.Trace, options ExportOptions) (ExportResult, error) {
	var result ExportResult
	writeRows := rowWriters[strings.ToLower(filepath.Ext(options.OutputPath))]
	if writeRows == nil {
		return result, ErrUnknownRowFormat
	}
	result.OriginalNames = len(t.Aliases) > 0
	lacksEvidence := false
	hasReported := map[string]bool{}
	t = t.WithObserver(func(event events.Event) {
		switch {
		case event.Arrival != nil:
			hasReported[event.Arrival.Report.Switch] = true
		case event.Input != nil && event.Input.ImportedQuery != nil:
			lacksEvidence = lacksEvidence || len(event.Input.ImportedQuery.MissingTables) > 0
		case event.Result != nil && event.Result.Failed && (result.Failure == nil || options.UseLastFailure):
			result.Failure = event.Result
		}
	})
	err := files.Create(options.OutputPath, func(w io.Writer) (err error) {
		result.RowCount, err = writeRows(w, t.Events)
		return err
	})
	result.Verbatim = !t.Imported || result.Failure != nil && !lacksEvidence && !result.OriginalNames
	if err != nil || result.Failure == nil {
		return result, err
	}
	result.SilentSwitches = slices.DeleteFunc(result.Failure.Truth.Switches(), func(name string) bool { return hasReported[name] })
	return result, nil
}
