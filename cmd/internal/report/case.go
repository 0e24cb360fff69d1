package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/timeline"
)

// The limits of a timeline on a page. A run has many findings, so each gets fewer steps.
const (
	traceSteps    = 5000
	findingSteps  = 500
	drawnSwitches = 400
)

// Case is one trace on a page.
type Case struct {
	Name      string             `json:"name"`
	FileName  string             `json:"file"`
	Headlines map[int]string     `json:"headlines"` // the cause of each failing query and of a finding's query, by step index
	Tracer    string             `json:"tracer"`
	Timeline  *timeline.Timeline `json:"story"`
	Replay    *Replay            `json:"replay,omitzero"`   // nil if the trace has no result
	Finding   *results.Finding   `json:"finding,omitzero"`  // if it is a minimized one
	Comments  string             `json:"comments,omitzero"` // the header lines without which Finding.Scenario is graded differently
}

// Source is the file of a trace, and the flags that changed the trace after it was read.
type Source struct {
	Path     string
	Upto     string   // the value of --upto
	Regraded bool     // the results come from another tracer or other rules than the file's
	RuleArgs []string // the flags that replaced the file's rules, with their values
}

// TracePage returns the page of t, which must contain its results. If source.Upto is set, it opens on the last event, and
// not on the first failure.
func TracePage(source Source, t events.Trace) (*Page, error) {
	c, err := newCase(source, t, nil, traceSteps)
	if err != nil {
		return nil, err
	}
	return &Page{Title: cmp.Or(c.Headlines[c.Timeline.Focus], c.FileName), Cases: []*Case{c}}, nil
}

// newCase returns the case of t. finding is the entry for t in the record of its run, or nil.
func newCase(source Source, t events.Trace, finding *results.Finding, maxSteps int) (c *Case, err error) {
	dir, name := filepath.Dir(source.Path), filepath.Base(source.Path)
	c = &Case{
		Name: events.SanitizeText(filepath.Join(filepath.Base(dir), name)), FileName: events.SanitizeText(name),
		Tracer: events.SanitizeText(t.Tracer), Headlines: map[int]string{},
	}
	if name == results.CaseFile || name == results.ScenarioFile {
		if c.Finding, err = results.ReadStats(dir); err != nil {
			return nil, err
		}
	}
	if c.Finding != nil && !t.Imported {
		c.Comments = events.Header{Tracer: t.Tracer, Rules: t.Rules}.FormatComments()
	}
	finding = cmp.Or(finding, c.Finding)
	hasFindingResult := false
	isFindingResult := func(r *events.Result) bool {
		matches := source.isFindingResult(finding, r)
		hasFindingResult = hasFindingResult || matches
		return matches
	}
	c.Timeline, err = timeline.Build(t, timeline.Options{MaxSteps: maxSteps, MaxSwitches: drawnSwitches, AtEnd: source.Upto != "", Prefer: isFindingResult})
	if err != nil {
		return nil, err
	}
	for index, step := range c.Timeline.Steps {
		if q := step.Query; q != nil && (q.Failed || c.Finding != nil) {
			c.Headlines[index] = formatHeadline(q)
		}
	}
	if hasFindingResult && source.Upto == "" {
		c.describeFocus(finding)
	}
	if slices.ContainsFunc(c.Timeline.Steps, func(step timeline.Step) bool { return step.Query != nil }) {
		c.Replay = newReplay(source, t.Tracer)
	}
	return c, nil
}

// formatHeadline returns the cause of the verdict of q, after the verdict that q expects if that is another one.
func formatHeadline(q *timeline.Query) string {
	cause := bugreport.DescribeSignature(q.Signature)
	if q.Expected != "" && q.Expected != q.Verdict {
		return fmt.Sprintf("Expected %s, got %s. %s", q.Expected, q.Verdict, cause)
	}
	return cause
}

// describeFocus describes the query at the focus of c as the result of finding, which is nil if it is not known. In a
// comparison of two tracers, the signature of a finding can differ from that of its result.
func (c *Case) describeFocus(finding *results.Finding) {
	q := c.Timeline.Steps[c.Timeline.Focus].Query
	if q == nil { // the file was replaced while it was read
		return
	}
	c.Headlines[c.Timeline.Focus] = formatHeadline(q)
	if finding != nil && finding.Against != nil && finding.Against.Result != nil {
		q.Explanation = append(q.Explanation, "against: "+bugreport.DescribeReference(finding.Against))
	}
	if finding != nil && results.IsLostSuccess(finding.Signature) {
		c.Headlines[c.Timeline.Focus] = bugreport.DescribeSignature(finding.Signature)
	}
}

// isFindingResult reports whether r is the result for which a run saved s. If finding is nil, the name of the directory
// gives the signature. That result need not fail: fuzz --expect saves any verdict, and fuzz --against a lost success.
func (s Source) isFindingResult(finding *results.Finding, r *events.Result) bool {
	name := filepath.Base(s.Path)
	switch {
	case s.Regraded && !r.Failed:
		return false
	case finding != nil && finding.Result != nil:
		return r.Signature == finding.Result.Signature && (r.ID == finding.Result.ID || name == results.ScenarioFile) // a scenario has no IDs
	}
	return slices.Contains([]string{results.OriginalFile, results.CaseFile, results.ScenarioFile}, name) &&
		strings.HasPrefix(filepath.Base(filepath.Dir(s.Path)), results.SignatureFileName(r.Signature)+"-")
}
