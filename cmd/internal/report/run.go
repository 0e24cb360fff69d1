package report

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/campaign/sweep"
	"github.com/falsepath/falsepath/replayer/files"
)

// Run is the overview of a campaign or a sweep.
type Run struct {
	Tracer          string
	Against         string // the reference tracer of a comparison
	Seed            uint64
	Trials, Queries int
	Seconds         float64
	Verdicts        []VerdictCount
	Transitions     results.Transitions // of a comparison
	Groups          []Group
	Causes          []CauseLinks
	Known           []campaign.KnownCase
	Plot            template.URL // of a sweep: its curves, as a data URL
	Table           string       // of a sweep: its rates
}

// HasOnlyLostSuccesses reports whether r is a comparison without a regression, whose outcome depends on its totals.
func (r *Run) HasOnlyLostSuccesses() bool {
	return r.Against != "" && !slices.ContainsFunc(r.Groups, func(g Group) bool { return !results.IsLostSuccess(g.Signature) })
}

// VerdictCount is how many of a run's queries have one verdict.
type VerdictCount struct {
	Verdict events.Verdict
	Count   int
	Percent float64
}

// Group is the trials that failed with one signature. Its Cases are sorted by size, the smallest first.
type Group struct {
	*results.Group
	Description string
	Cases       []CaseLink
}

// CauseLinks is the cases that need one condition, the smallest first.
type CauseLinks struct {
	*results.CauseGroup
	Cases []CaseLink
}

// CaseLink is a link to a finding on the page.
type CaseLink struct {
	*results.Finding
	Number int // among the page's cases, from 1; 0 if its directory was not found
}

var errNotRunRecord = errors.New("it is not the record of a fuzz run or a sweep: give a trace, or the directory of a run or a finding")

// RunPage returns the page of the campaign or sweep that the JSON file at path records. It includes each finding whose
// directory exists.
func RunPage(path string) (*Page, error) {
	var keys map[string]json.RawMessage
	switch err := files.ReadJSON(path, &keys); {
	case err != nil:
		return nil, err
	case keys["cells"] != nil:
		return readSweepPage(path)
	case keys["graded"] != nil:
		return readCampaignPage(path)
	}
	return nil, files.WrapPathError(path, errNotRunRecord)
}

func readCampaignPage(path string) (*Page, error) {
	var r campaign.Report
	if err := files.ReadJSON(path, &r); err != nil {
		return nil, err
	}
	p := &Page{Title: "Fuzz run", Run: &Run{Tracer: r.Tracer, Against: r.Against, Seed: r.Seed, Trials: r.Trials, Seconds: r.Seconds, Known: r.Known}}
	p.Run.Transitions = r.Transitions
	p.Run.setVerdictCounts(r.Verdicts)
	return p, p.addGroups(path, r.Findings)
}

func readSweepPage(path string) (*Page, error) {
	var r sweep.Record
	if err := files.ReadJSON(path, &r); err != nil {
		return nil, err
	}
	if len(r.Cells) == 0 {
		return nil, files.WrapPathError(path, errors.New("the sweep has finished no cell: run it again with the same --out"))
	}
	var plot bytes.Buffer
	var table strings.Builder
	if err := r.WriteSVG(&plot); err != nil {
		return nil, files.WrapPathError(path, err)
	}
	if err := r.WriteTable(&table); err != nil {
		return nil, files.WrapPathError(path, err)
	}
	p := &Page{Title: "Sweep", Run: &Run{Tracer: r.Settings.Tracer, Seed: r.Settings.Seed, Trials: r.Trials, Seconds: r.Seconds, Table: table.String()}}
	p.Run.Plot = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(plot.Bytes()))
	p.Run.setVerdictCounts(r.Verdicts)
	return p, p.addGroups(path, r.Findings)
}

func (r *Run) setVerdictCounts(verdicts map[events.Verdict]int) {
	for _, count := range verdicts {
		r.Queries += count
	}
	for _, verdict := range events.Verdicts {
		if count := verdicts[verdict]; count > 0 {
			r.Verdicts = append(r.Verdicts, VerdictCount{verdict, count, 100 * float64(count) / float64(r.Queries)})
		}
	}
}

// addGroups adds the groups of findings, the largest first, and their cases. path is the run's record.
func (p *Page) addGroups(path string, findings results.Findings) error {
	slices.SortStableFunc(findings.Groups, func(a, b *results.Group) int { return b.Count - a.Count })
	slices.SortStableFunc(findings.Findings, func(a, b *results.Finding) int { return a.InputsAfter - b.InputsAfter })
	links := map[string][]CaseLink{}
	numbers := map[*results.Finding]int{}
	for _, f := range findings.Findings {
		number, err := p.addCase(filepath.Dir(path), f)
		if err != nil {
			return err
		}
		numbers[f] = number
		links[f.Signature] = append(links[f.Signature], CaseLink{f, number})
	}
	for _, g := range findings.Groups {
		p.Run.Groups = append(p.Run.Groups, Group{g, bugreport.DescribeSignature(g.Signature), links[g.Signature]})
	}
	for _, cause := range findings.GroupByCause() {
		causeLinks := CauseLinks{CauseGroup: cause}
		for _, f := range cause.Findings {
			causeLinks.Cases = append(causeLinks.Cases, CaseLink{f, numbers[f]})
		}
		p.Run.Causes = append(p.Run.Causes, causeLinks)
	}
	return nil
}

// addCase adds the case of f, and returns its CaseLink.Number. It looks for the finding's directory in recordDir, and
// then at the path that the run recorded.
func (p *Page) addCase(recordDir string, f *results.Finding) (number int, err error) {
	for _, dir := range []string{filepath.Join(recordDir, filepath.Base(f.Dir)), f.Dir} {
		path := filepath.Join(dir, f.RecordingFile())
		t, err := results.OpenTrace(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return 0, err
		}
		c, err := newCase(Source{Path: path}, t, f, findingSteps)
		p.Cases = append(p.Cases, c)
		return len(p.Cases), err
	}
	return 0, nil
}
