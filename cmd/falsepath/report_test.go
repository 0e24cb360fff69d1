package main

import (
	"encoding/json"
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	markdownhtml "github.com/yuin/goldmark/v2/renderer/html"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// reportFixture is a temporary directory in which a test runs falsepath and reads its reports.
type reportFixture struct {
	*testing.T
	dir string
}

func newReportFixture(t *testing.T) reportFixture { return reportFixture{t, t.TempDir()} }

func (fixture reportFixture) path(names ...string) string {
	return filepath.Join(fixture.dir, filepath.Join(names...))
}

func (fixture reportFixture) requireNoError(err error) {
	fixture.Helper()
	if err != nil {
		fixture.Fatal(err)
	}
}

func (fixture reportFixture) readFile(names ...string) string {
	text, err := os.ReadFile(fixture.path(names...))
	fixture.requireNoError(err)
	return string(text)
}

func (fixture reportFixture) writeFile(name, text string) {
	fixture.requireNoError(os.WriteFile(fixture.path(name), []byte(text), 0o666))
}

// runFalsepath returns the stdout of the command, which must exit with 0 or exitFailed.
func (fixture reportFixture) runFalsepath(args ...string) string {
	fixture.Helper()
	command := exec.CommandContext(fixture.Context(), "falsepath", args...)
	command.Dir = fixture.dir
	command.Env = append(os.Environ(), "FALSEPATH_DSN="+pgtest.DSN(fixture))
	out, err := command.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() != exitFailed {
		fixture.Fatalf("falsepath %s: %v\n%s", args, err, exit.Stderr)
	} else if !exited {
		fixture.requireNoError(err)
	}
	return string(out)
}

// assertSameAnswerInPSQL runs the repro.sql of f in an empty database, and compares its answer with the tracer's.
func (fixture reportFixture) assertSameAnswerInPSQL(f *results.Finding) {
	fixture.Helper()
	out, err := exec.CommandContext(fixture.Context(), "psql", "-XAt", "-f", fixture.path(f.Dir, results.SQLFile), pgtest.DSN(fixture)).CombinedOutput()
	if err != nil {
		fixture.Fatalf("%s: %v\n%s", f.Dir, err, out)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	termination, list, _ := strings.Cut(lines[len(lines)-1], "|")
	var path []string
	fixture.requireNoError(json.Unmarshal([]byte(list), &path))
	if expected := f.Result.Answer; termination != string(expected.Termination) || !slices.Equal(path, expected.Hops.Switches()) {
		fixture.Errorf("%s: psql gives %s %q, and the tracer gave %s %v", f.Dir, termination, path, expected.Termination, expected.Hops)
	}
}

func TestReproSQLOfTenFindingsGivesTheSameWrongPath(t *testing.T) {
	t.Parallel()
	fixture, signatures := newReportFixture(t), map[string]bool{}
	for trials := 4; len(signatures) < 10; trials += 4 {
		if trials > 200 {
			t.Fatalf("the only false paths were %v", signatures)
		}
		var run campaign.Report
		out := fixture.runFalsepath("fuzz", "--seed", "1", "--trials", strconv.Itoa(trials), "--switches", "5", "--hosts", "4", "--inputs", "400",
			"--keep-going", "--expect", "false_path", "--no-minimize", "--out", "run", "--json")
		fixture.requireNoError(json.Unmarshal([]byte(out), &run))
		for _, f := range run.Findings.Findings {
			if !signatures[f.Signature] && len(signatures) < 10 {
				signatures[f.Signature] = true
				fixture.assertSameAnswerInPSQL(fixture.minimize(filepath.Join(f.Dir, results.OriginalFile), "--query", f.Result.Parents[0].String()))
			}
		}
	}
}

func (fixture reportFixture) minimize(path string, more ...string) (f *results.Finding) {
	fixture.Helper()
	fixture.requireNoError(json.Unmarshal([]byte(fixture.runFalsepath(append([]string{"minimize", path, "--json"}, more...)...)), &f))
	return f
}

// writeMarkupFinding writes markup.scenario as a finding, unminimized so that it keeps every switch name.
func (fixture reportFixture) writeMarkupFinding() *results.Finding {
	tracer := bugreport.Tracer{Spec: catalog.Spec{Name: catalog.Default, DSN: pgtest.DSN(fixture)}, Open: catalog.Open, Player: openBaselinePlayer(fixture)}
	history, err := files.Open("testdata/markup.scenario")
	fixture.requireNoError(err)
	graded, err := replayer.CollectResults(fixture.Context(), openBaselinePlayer(fixture), history)
	fixture.requireNoError(err)
	for _, name := range []string{results.CaseFile, results.ReproFile, results.ScenarioFile} {
		fixture.requireNoError(files.Write(fixture.path(name), replayer.WithResults(history, graded)))
	}
	f := &results.Finding{Dir: fixture.dir, Signature: graded[0].Signature, Result: graded[0], Scenario: fixture.readFile(results.ScenarioFile), Verified: true, Rate: 1}
	issue := bugreport.Issue{Finding: f, Version: "v1", Tracer: "exec:echo `<script>`\n# <b>", Command: "falsepath replay mcs.scenario"}
	issue.HasSQL, err = bugreport.WriteSQL(fixture.Context(), tracer, f)
	fixture.requireNoError(errors.Join(err, issue.WriteMarkdown()))
	f.Dir = "."
	return f
}

func TestNamesStayTextInSQLMarkdownAndMermaid(t *testing.T) {
	t.Parallel()
	fixture := newReportFixture(t)
	f := fixture.writeMarkupFinding()
	if actual := f.Result.Answer.Hops.Switches(); !slices.Equal(actual, []string{"<script>", `a'b"c`, "x;--"}) {
		t.Fatalf("the tracer's path is %q", actual)
	}
	fixture.assertSameAnswerInPSQL(f)

	markdown := fixture.readFile(results.MarkdownFile)
	var page strings.Builder
	parsed := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse([]byte(markdown))
	fixture.requireNoError(markdownhtml.New(markdownhtml.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&page, []byte(markdown), parsed))
	tags := strings.Join(regexp.MustCompile(`<[^/]\w*`).FindAllString(page.String(), -1), "")
	const block = "<pre<code"
	if expected := "<h1<p<code<code<h2" + block + "<h2" + block + block + "<p<h2<p<code" + block + "<p<code" + block + "<p<code"; tags != expected {
		t.Errorf("the tags are %s, expected %s, in\n%s", tags, expected, markdown)
	}
	if !strings.Contains(html.UnescapeString(page.String()), f.Scenario) || markdown != events.SanitizeText(markdown) {
		t.Errorf("the scenario is not there as it was, or there is a control character, in %q", markdown)
	}

	_, diagram, _ := strings.Cut(markdown, "```mermaid\nflowchart LR\n")
	diagram, _, _ = strings.Cut(diagram, "```")
	const label = `"([\pL\d ,/-]|#\d+;)+"`
	statement := regexp.MustCompile(`^ +(n\d+(\[` + label + `\]|\(\[` + label + `\]\)| -[-.][->](\|` + label + `\|)? n\d+)|linkStyle [\w,:# -]+)\n$`)
	for line := range strings.Lines(diagram) {
		if !statement.MatchString(line) {
			t.Errorf("this line of the diagram is not plain: %s", line)
		}
	}
	if green, red := "linkStyle 0,1,2,3,4 stroke:#0f9d8a", "linkStyle 5,6,7,8 stroke:#e0482b"; !strings.Contains(diagram, green) || !strings.Contains(diagram, red) {
		t.Errorf("the diagram lacks a true path of five links and a claimed one of four:\n%s", diagram)
	}
	for _, name := range []string{"<script>", `"a'b\"c"`, "x;--", "&amp;"} {
		if !strings.Contains(html.UnescapeString(strings.ReplaceAll(diagram, "#", "&#")), `["`+name+`"]`) {
			t.Errorf("the diagram lacks %s:\n%s", name, diagram)
		}
	}
}
