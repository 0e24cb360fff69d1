package bugreport

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// buildMeshScenario returns a full mesh of switchCount switches with names of nameLength characters, and one query.
func buildMeshScenario(switchCount, nameLength int) string {
	var text strings.Builder
	var names []string
	for index := range switchCount {
		name := fmt.Sprintf("s%02d%s", index, strings.Repeat("_", nameLength-3))
		fmt.Fprintf(&text, "switch %s\n", name)
		for _, peer := range names {
			fmt.Fprintf(&text, "link %s %s\n", peer, name)
		}
		names = append(names, name)
	}
	fmt.Fprintf(&text, "host h1 %s\nhost h2 %s\nquery h1 h2\n", names[0], names[1])
	return text.String()
}

func TestReportFitsMermaidAndGitHubLimits(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	player, err := catalog.Open(t.Context(), catalog.Spec{Name: catalog.Default, DSN: pgtest.DSN(t)})
	check(err)
	defer player.Close()
	for _, size := range []struct{ switchCount, nameLength int }{{24, 30}, {24, 255}, {12, 255}} {
		dir := t.TempDir()
		scenario := buildMeshScenario(size.switchCount, size.nameLength)
		check(files.WriteText(filepath.Join(dir, results.ScenarioFile), scenario))
		history, err := files.Open(filepath.Join(dir, results.ScenarioFile))
		check(err)
		graded, err := replayer.CollectResults(t.Context(), player, history)
		check(err)
		check(files.Write(filepath.Join(dir, results.CaseFile), replayer.WithResults(history, graded)))
		finding := &results.Finding{Dir: dir, Signature: graded[0].Signature, Result: graded[0], Scenario: scenario, Verified: true, Rate: 1}
		finding.InputsAfter = strings.Count(scenario, "\n")
		check(Issue{Finding: finding}.WriteMarkdown())

		markdown, err := os.ReadFile(filepath.Join(dir, results.MarkdownFile))
		check(err)
		diagram := regexp.MustCompile("(?s)```mermaid\n.*?```").FindString(string(markdown))
		if len(markdown) > 65_536 || len(diagram) > 50_000 {
			t.Errorf("%+v: the report has %d bytes, and its diagram %d", size, len(markdown), len(diagram))
		}
		if !strings.Contains(diagram, "links not drawn") || !strings.Contains(diagram, "linkStyle") {
			t.Errorf("%+v: expected the true path and a count of omitted links in\n%s", size, diagram)
		}
	}
}
