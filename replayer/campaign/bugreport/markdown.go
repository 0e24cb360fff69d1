package bugreport

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/replayer/timeline"
)

// MaxQuotedInputs is the size of the largest case that is printed, or quoted in report.md.
const MaxQuotedInputs = 100

// maxTimelineSteps bounds the timeline from which the diagram is drawn.
const maxTimelineSteps = 500

// Issue is the content of report.md.
type Issue struct {
	*results.Finding
	Tracer  string // a label, never a command line
	Version string // of falsepath
	Command string // replays the case from its directory; empty for a Go tracer
	HasSQL  bool

	RequestsScript  string // passes the case's requests to the program; empty for any other tracer
	PinCommand      string // makes the finding a regression case; empty for a Go tracer
	HasPlaceholders bool   // Command has placeholders for the tracer's shell commands
}

//go:embed report.md.tmpl
var markdownSource string

var markdownTemplate = template.Must(template.New(results.MarkdownFile).Funcs(template.FuncMap{
	"cause": DescribeSignature, "reference": DescribeReference, "code": formatCodeSpan, "fenced": formatCodeBlock,
	"join": strings.Join, "percent": func(rate float64) int { return int(100*rate + 0.5) },
}).Parse(markdownSource))

// issueView is the data of the template.
type issueView struct {
	Issue
	File     string
	Text     string // of the case, if it is short
	Query    *timeline.Query
	Diagram  string
	Timeline *timeline.Timeline
}

// WriteMarkdown writes report.md in the finding's directory.
func (i Issue) WriteMarkdown() error {
	t, err := results.OpenTrace(filepath.Join(i.Dir, i.RecordingFile()))
	if err != nil {
		return err
	}
	isFinding := func(r *events.Result) bool { return r.ID == i.Result.ID }
	s, err := timeline.Build(t, timeline.Options{MaxSteps: maxTimelineSteps, MaxSwitches: maxDiagramSwitches, Prefer: isFinding})
	if err != nil {
		return err
	}
	view := issueView{Issue: i, File: i.ReplayFile(), Timeline: s, Query: s.Steps[s.Focus].Query}
	if view.Query == nil {
		return fmt.Errorf("the trace in %s has no result with ID %v", i.Dir, i.Result.ID)
	}
	if i.Verified && i.InputsAfter <= MaxQuotedInputs {
		t.Seed = 0
		t.Generated = false
		view.Text = t.FormatComments() + i.Scenario
	}
	text, err := renderIssue(view)
	if err != nil {
		return err
	}
	return files.WriteText(filepath.Join(i.Dir, results.MarkdownFile), text)
}

// formatCodeSpan returns text as a Markdown code span that text cannot terminate.
func formatCodeSpan(text string) string {
	text = strings.ReplaceAll(events.SanitizeText(text), "\n", " ")
	if fence := buildFence(text, 1); fence != "`" {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// formatCodeBlock returns text as a fenced code block that text cannot terminate.
func formatCodeBlock(language, text string) string {
	fence := buildFence(text, 3)
	return fence + language + "\n" + strings.TrimRight(events.SanitizeText(text), "\n") + "\n" + fence
}

// buildFence returns at least minLength backticks, and more than any run of backticks in text.
func buildFence(text string, minLength int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		minLength = max(minLength, len(run)+1)
	}
	return strings.Repeat("`", minLength)
}
