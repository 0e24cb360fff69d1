package incident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// anonymousTracer replaces the name of a user's tracer, which may identify its owner. It is not the name of a built-in
// tracer, so whoever replays the trace must choose one.
const anonymousTracer = "anonymous"

// maxQueryDelay is how long after the last report a query's time may be without a warning.
const maxQueryDelay = 30 * 60 * events.Second

// ImportOptions configures [Import].
type ImportOptions struct {
	InputPaths []string // files of rows, or one imported trace
	OutputPath string   // a .trace or .jsonl
	Rows       telemetry.Options
	Switches   []string // switches to add, which no row names
	// Query is added if HasEndpoints is set. Otherwise only its true path, if it has one, is applied to the only query.
	Query        Query
	HasEndpoints bool
	Tracer       string // replaces the tracer in the header, unless it is empty
	Anonymize    bool

	// MergeRules returns the rules to record, given those of the input. It may be nil.
	MergeRules func(events.Rules) (events.Rules, error)
	// OpenPlayer starts the tracer on which Anonymize verifies the answers. It is not called if there is no query.
	OpenPlayer func(context.Context, events.Header) (trace.Player, error)
}

// ImportResult describes an import.
type ImportResult struct {
	Summary  *telemetry.Summary // nil unless rows were read
	Warnings []Warning
	Incident *Incident        // as it was written
	Verified []*events.Result // the results that are the same before and after anonymizing
}

// Warning describes a likely mistake in the options or the rows.
type Warning struct {
	Text  string
	Hints []telemetry.Hint
}

// Import reads options.InputPaths, applies the other options, and writes the trace to options.OutputPath. If it fails,
// the result still has the summary and the warnings collected so far, which may explain the error.
func Import(ctx context.Context, options ImportOptions) (ImportResult, error) {
	imp := importer{options: options}
	err := imp.run(ctx)
	return imp.result, err
}

type importer struct {
	options ImportOptions
	result  ImportResult
	names   events.NameResolver // the spellings that were joined in the rows
}

func (imp *importer) run(ctx context.Context) error {
	inc, err := imp.readInputs()
	if err != nil {
		return err
	}
	if imp.options.MergeRules != nil {
		inc.Rules, err = imp.options.MergeRules(inc.Rules)
		if err != nil {
			return err
		}
	}
	if err := imp.annotate(inc); err != nil {
		return events.WrapBadInput(err)
	}
	for _, query := range inc.Queries {
		if cause := query.ImportedQuery.UnjudgedCause; cause != "" {
			imp.addWarning(fmt.Sprintf("%v will be unjudged: %s", query, cause.Describe()))
		}
	}
	inc.Tracer = redact.TracerLabel(cmp.Or(imp.options.Tracer, inc.Tracer))
	if imp.options.Anonymize {
		inc, err = imp.anonymize(ctx, inc)
		if err != nil {
			return err
		}
	}
	imp.result.Incident = inc
	t := inc.Trace()
	if len(imp.result.Verified) > 0 {
		t = replayer.WithResults(t, imp.result.Verified)
	}
	return files.Write(imp.options.OutputPath, t)
}

func (imp *importer) readInputs() (*Incident, error) {
	paths := imp.options.InputPaths
	rowOptions := imp.options.Rows
	rowOptions.QueryTime = cmp.Or(imp.options.Query.At, imp.options.Query.Asked)
	rowOptions.Formats = listFormats(imp.options)
	reader, err := telemetry.NewReader(rowOptions)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		err := files.Read(path, func(r io.Reader) error { return reader.Read(path, r) })
		if errors.Is(err, telemetry.ErrTraceFile) && len(paths) == 1 {
			return imp.readTrace(path)
		}
		if err != nil {
			return nil, err
		}
		if err := imp.checkNotOutput(path); err != nil {
			return nil, err
		}
	}
	reports, summary, err := reader.BuildReports()
	if err != nil {
		return nil, err
	}
	imp.result.Summary = &summary
	for _, ambiguity := range summary.Ambiguous {
		imp.addWarning(describeAmbiguity(ambiguity), telemetry.Hint{Option: telemetry.OptionAliases, Example: "OLD=NEW"})
	}
	inc, err := New(reports, summary.Endpoints...)
	if err != nil {
		return nil, files.WrapPathError(strings.Join(paths, ", "), err)
	}
	imp.names = events.NewNameResolver(summary.Aliases)
	if rowOptions.OriginalNames {
		inc.Aliases = summary.Aliases
	}
	return inc, nil
}

func describeAmbiguity(ambiguity telemetry.Ambiguity) string {
	kind := "switches"
	if ambiguity.Switch != "" {
		kind = "ports of " + events.Quote(ambiguity.Switch)
	}
	names := strings.Join(mapSlice(ambiguity.Names, events.Quote), ", ")
	return fmt.Sprintf("%s are treated as different %s, because the rows do not show which are the same", names, kind)
}

// readTrace allows the output to replace the trace, because adding a query loses nothing. Anonymizing does.
func (imp *importer) readTrace(path string) (*Incident, error) {
	t, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	if !t.Imported {
		return nil, files.WrapPathError(path, errors.New("it is a simulated trace: `falsepath export` writes its rows, which can be imported"))
	}
	if option := findRowOption(imp.options.Rows); option != "" {
		err := errors.New("it is a trace, but an option applies only to rows: import the rows again")
		return nil, files.WrapPathError(path, telemetry.NewOptionError(err, telemetry.Hint{Option: option}))
	}
	if imp.options.Anonymize {
		if err := imp.checkNotOutput(path); err != nil {
			return nil, err
		}
	}
	return FromTrace(redact.RemoveCommand(t))
}

// findRowOption returns an option that is set and has no effect on a trace, or "" if there is none.
func findRowOption(options telemetry.Options) telemetry.Option {
	switch {
	case len(options.Columns) > 0:
		return telemetry.OptionColumns
	case len(options.Defaults) > 0:
		return telemetry.OptionDefaults
	case len(options.Complete) > 0:
		return telemetry.OptionComplete
	case len(options.Aliases) > 0:
		return telemetry.OptionAliases
	case len(options.MLAGPairs) > 0:
		return telemetry.OptionMLAGPairs
	case options.OriginalNames:
		return telemetry.OptionOriginalNames
	case options.Namespace != "":
		return telemetry.OptionNamespace
	}
	return ""
}

func (imp *importer) checkNotOutput(inputPath string) error {
	var guard files.Guard
	guard.Protect("the input", inputPath)
	return guard.AddOutput("the output", imp.options.OutputPath)
}

// annotate adds the switches and the query of the options to inc.
func (imp *importer) annotate(inc *Incident) error {
	inc.Verbatim = imp.options.Rows.Verbatim
	for _, name := range imp.options.Switches {
		if matches := telemetry.FindSwitchSpellings(name, inc.Switches); len(matches) > 0 && matches[0] != name {
			imp.addWarning(fmt.Sprintf("%s and %s are treated as two switches: if they are one, do not add it", events.Quote(name), events.Quote(matches[0])))
		}
	}
	if err := inc.AddSwitches(imp.options.Switches); err != nil {
		return telemetry.NewOptionError(err, telemetry.Hint{Option: OptionSwitches})
	}
	query := imp.options.Query
	query.Chain = mapSlice(query.Chain, imp.names.ResolveSwitch)
	switch {
	case imp.options.HasEndpoints:
		return imp.addQuery(inc, query)
	case query.HasTruth:
		return inc.SetTruePath(query.Chain)
	}
	return nil
}

func (imp *importer) addQuery(inc *Incident, query Query) error {
	first, last := inc.TimeRange()
	if err := inc.AddQuery(query); err != nil {
		return err
	}
	for _, mac := range []events.MAC{query.Src, query.Dst} {
		if len(inc.FindVLANs(mac)) == 0 {
			imp.addWarning(fmt.Sprintf("no mac row has %v", mac))
		}
	}
	if at := *cmp.Or(query.At, &last); at < first || at > last+maxQueryDelay {
		text := fmt.Sprintf("the query's time %s is outside the rows, which end at %s: check its time zone", telemetry.FormatTime(at), telemetry.FormatTime(last))
		imp.addWarning(text, telemetry.Hint{Option: OptionAt})
	}
	return nil
}

func (imp *importer) addWarning(text string, hints ...telemetry.Hint) {
	imp.result.Warnings = append(imp.result.Warnings, Warning{Text: text, Hints: hints})
}

// anonymize returns the anonymized copy of inc, after verifying that the tracer answers each query of both alike.
func (imp *importer) anonymize(ctx context.Context, inc *Incident) (*Incident, error) {
	anonymized := inc.Anonymize()
	anonymized.Tracer = inc.Tracer
	if spec := (catalog.Spec{Name: inc.Tracer}); inc.Tracer != "" && !spec.IsBuiltIn() {
		anonymized.Tracer = anonymousTracer
	}
	if len(inc.Queries) == 0 {
		return anonymized.Incident, nil
	}
	player, err := imp.options.OpenPlayer(ctx, inc.Header)
	if err != nil {
		return nil, err
	}
	imp.result.Verified, err = anonymized.VerifyAnswers(ctx, player)
	if errors.Is(err, ErrAnswerChanged) {
		return nil, files.WrapPathError(imp.options.InputPaths[0], err)
	}
	return anonymized.Incident, err
}
