package example_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/catalog"
)

// findFirstFailure runs a campaign on the tracer of spec, and returns the directory of its finding.
func findFirstFailure(t *testing.T, spec catalog.Spec) string {
	t.Helper()
	options := campaign.Options{Tracer: spec.Name, Seed: 1, Config: generate.DefaultConfig(), Trials: 1000}
	options.Config.Inputs = 150
	directory, err := campaign.OpenFolder(t.TempDir(), options.Settings)
	if err != nil {
		t.Fatal(err)
	}
	defer directory.Close()
	lab := campaign.NewLab(spec, open, 1)
	defer lab.Close()
	report, err := lab.Fuzz(t.Context(), directory, options)
	if err != nil {
		t.Fatal(err)
	}
	if report.Check(campaign.Criteria{}) == nil {
		t.Fatal("the campaign passed, expected a finding")
	}
	return report.Findings.Findings[0].Dir
}

func TestFindingHasABugReport(t *testing.T) {
	dir := findFirstFailure(t, catalog.Spec{Name: "example"})
	markdown, err := os.ReadFile(filepath.Join(dir, results.MarkdownFile))
	if err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{"Tracer `example`", "## The scenario", "```mermaid", "from a Go test"} {
		if !strings.Contains(string(markdown), expected) {
			t.Errorf("expected %q in\n%s", expected, markdown)
		}
	}
}
