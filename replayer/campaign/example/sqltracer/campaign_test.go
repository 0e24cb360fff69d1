// Package sqltracer_test shows how to run a campaign from `go test` on a tracer that is implemented in SQL.
package sqltracer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestMain(m *testing.M) {
	campaign.Serve(catalog.Open)
	m.Run()
}

func TestFindingHasABugReportAndSQL(t *testing.T) {
	spec := catalog.Spec{Name: "baseline", DSN: pgtest.DSN(t)} // Name may be a directory of SQL files
	cleanup, err := spec.Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	options := campaign.Options{Tracer: spec.Name, Seed: 1, Config: generate.DefaultConfig(), Trials: 1000}
	options.Config.Inputs = 150
	directory, err := campaign.OpenFolder(t.ArtifactDir(), options.Settings)
	if err != nil {
		t.Fatal(err)
	}
	defer directory.Close()
	lab := campaign.NewLab(spec, catalog.Open, 1)
	defer lab.Close()
	report, err := lab.Fuzz(t.Context(), directory, options)
	if err != nil {
		t.Fatal(err)
	}

	// Your own test would fail if Check returns an error. baseline has known bugs, so here a finding is expected.
	if report.Check(campaign.Criteria{}) == nil {
		t.Fatal("the campaign passed, expected a finding")
	}
	for name, expected := range map[string]string{results.MarkdownFile: "psql -X -f repro.sql", results.SQLFile: "create "} {
		text, err := os.ReadFile(filepath.Join(report.Findings.Findings[0].Dir, name))
		if err != nil || !strings.Contains(strings.ToLower(string(text)), strings.ToLower(expected)) {
			t.Errorf("expected %q in %s, got error %v and\n%s", expected, name, err, text)
		}
	}
}
