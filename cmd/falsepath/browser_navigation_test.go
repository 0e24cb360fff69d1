//go:build browser

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// threeVerdicts has a success, a stale_path, and two false paths with different causes. The witness of the first false
// path precedes another query.
const threeVerdicts = `switch a
switch b
link a b
host h1 a
host h2 a
host h3 b
subscribe a
poll b
query h1 h2
disconnect a
move h1 b
query h1 h2
poll a
query h2 h3
query h1 h2
query h2 h1
`

const (
	sourceHeadline      = "Wrong path: the tracer trusts the source's location that a newer report has replaced"
	destinationHeadline = "Wrong path: the tracer trusts the destination's location that a newer report has replaced"
)

// openScenario writes text to case.scenario, and opens its page. args are more arguments of falsepath report.
func (b browserTab) openScenario(text string, args ...string) {
	b.Helper()
	b.writeFile("case.scenario", text)
	b.openReport(append([]string{"case.scenario"}, args...)...)
}

func (b browserTab) clickButton(label string) {
	b.Helper()
	b.requireCondition(fmt.Sprintf(`[...document.querySelectorAll("#detail button")].some((e) => e.textContent === %q && (e.id = "target"))`, label))
	b.click("#target")
}

func (b browserTab) requireCondition(expression string) {
	b.Helper()
	if !b.evaluate[bool]("Boolean(" + expression + ")") {
		b.Fatalf("this is false: %s", expression)
	}
}

// traverseHistory moves by delta entries of the browser's history, and waits until the page has handled that.
func (b browserTab) traverseHistory(delta int) {
	b.Helper()
	script := fmt.Sprintf(`new Promise((resolve) => { addEventListener("popstate", () => resolve(true)); history.go(%d); })`, delta)
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise))
	b.requireNoError(err)
}

func (b browserTab) reload() {
	b.Helper()
	b.do(chromedp.Reload())
}

// runPageCommand runs the page's replay command in a shell, with its placeholder replaced by programCommand. It returns the
// output and the exit code.
func (b browserTab) runPageCommand(programCommand string) (output string, exitCode int) {
	b.Helper()
	b.requireCondition(`document.getElementById("command")?.checkVisibility()`)
	command := exec.CommandContext(b.Context(), "sh", "-c", strings.Replace(b.getTexts("#command")[0], "COMMAND", programCommand, 1))
	command.Dir = b.dir
	command.Env = append(os.Environ(), "FALSEPATH_DSN="+pgtest.DSN(b))
	out, err := command.CombinedOutput()
	if command.ProcessState == nil {
		b.Fatal(err)
	}
	return string(out), command.ProcessState.ExitCode()
}

// assertCommandReproduces checks that the page's replay command fails with the signature that the page shows.
func (b browserTab) assertCommandReproduces(programCommand string) {
	b.Helper()
	signature := b.getTexts("#detail .chip")[0]
	if output, exitCode := b.runPageCommand(programCommand); exitCode != exitFailed || !strings.Contains(output, signature) {
		b.Errorf("%q exits with %d, expected %d and %s in:\n%s", b.getTexts("#command"), exitCode, exitFailed, signature, output)
	}
}

func TestBrowserReplayCommandReproducesTheFailure(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("case.scenario", threeVerdicts)
	const directory = `-it's $(touch injected) <b>`
	b.minimize("case.scenario", "--out", "./"+directory)
	b.openReport("--", directory)
	b.assertCommandReproduces("")
	if _, err := os.Stat(b.path("injected")); err == nil {
		t.Error("the shell ran a part of the directory's name")
	}
	b.click("#copy-command")
	b.requireCondition(`getSelection().toString().trim() === document.getElementById("command").textContent`)

	b.openReport("case.scenario", "--tracer", "guarded", "--fail-on", "stale_path,crash", "--upto", "11")
	b.assertTexts("#command", "falsepath replay case.scenario --tracer guarded --fail-on stale_path,crash --upto 11")
	b.assertCommandReproduces("")
}

func TestBrowserReplayCommandOmitsAProgramsCommandLine(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("case.scenario", threeVerdicts)
	b.writeFile("tracer.sh", `while read -r line; do
		case $line in *'"query"'*) exit 3;; *'"hello"'*) echo '{"name":"mine","protocol":1}';; *) echo '{}';; esac
	done`)
	const tracer = "exec:sh tracer.sh --password hunter2"
	b.minimize("case.scenario", "--tracer", tracer, "--no-db", "--out", "bug")
	for _, args := range [][]string{{"bug"}, {"case.scenario", "--tracer", tracer, "--no-db"}} {
		b.openReport(args...)
		if page := b.readFile("report.html"); strings.Contains(page, "hunter2") || strings.Contains(page, "tracer.sh") {
			t.Errorf("the page of %q contains the tracer's command line", args)
		}
		b.assertCommandReproduces("'sh tracer.sh'")
	}
}

func TestBrowserMinimalCaseKeepsItsTracerAndRules(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("case.scenario", threeVerdicts)
	f := b.minimize("case.scenario", "--tracer", "guarded", "--fail-on", "stale_path")
	b.openReport(f.Dir)
	b.assertTexts("#scenario", "# tracer: guarded\n# fail-on: stale_path\n"+f.Scenario)
	b.download("#save-case")
	if output := b.runFalsepath("replay", "mcs.scenario", "--json"); !strings.Contains(output, `"failed": 1`) || !strings.Contains(output, `"guarded"`) {
		t.Errorf("the saved case does not fail with guarded:\n%s", output)
	}
}

func TestBrowserHeadlineFollowsTheQuery(t *testing.T) {
	b := newBrowserTab(t)
	b.openScenario(threeVerdicts)
	b.assertTexts("#title", sourceHeadline)
	b.click("#next-failure")
	b.assertTexts("#title, title:not(svg *)", destinationHeadline, destinationHeadline+" · falsepath")
	b.do(chromedp.EmulateViewport(900, 900)) // the headline of a failure has two lines
	const controlsTop = `document.getElementById("back").offsetTop`
	expectedTop := b.evaluate[int](controlsTop)
	b.click("#back")
	b.click("#back")
	b.assertTexts("#detail h3, #title", "query h2 h3", "case.scenario")
	if actualTop := b.evaluate[int](controlsTop); actualTop != expectedTop {
		t.Errorf("the controls moved from y=%d to y=%d with the headline", expectedTop, actualTop)
	}

	b.openScenario(strings.Replace(threeVerdicts, "query h1 h2", "query h1 h2 expect degenerate", 1))
	b.assertTexts("#title", "Expected degenerate, got success. The tracer names the right switches")
}

func TestBrowserMarksTheWitnessAndReturnsToItsQuery(t *testing.T) {
	b := newBrowserTab(t)
	const longPort = "GigabitEthernet1/0/1-with-a-description-that-is-wider-than-the-panel"
	b.openScenario(strings.Replace(threeVerdicts, "link a b", "link a:"+longPort+" b", 1))
	b.click("#next-failure")
	b.clickButton("Go to the witness")
	const row = "mac 02:00:00:00:00:01 vlan 1 = port " + longPort + "  # h1"
	b.assertTexts("#detail .citation mark, #detail .facts mark", row, row)
	b.assertTexts("#detail .citation :is(b, code)", "The witness", "query h2 h1")
	b.assertTexts("#timeline .cited", "claim", "witness")
	b.assertTexts("#title", destinationHeadline)
	b.requireCondition(`[...document.querySelectorAll("#detail, #detail *")].every((e) => e.scrollWidth <= e.clientWidth)`)
	b.saveScreenshot("witness")
	b.reload()
	b.clickButton("Back to the query")
	b.assertTexts("#detail h3", "query h2 h1")
	b.requireCondition(`document.querySelector(".jumps").offsetTop < document.querySelector("#detail dl").offsetTop`)
	b.clickButton("Go to the claim")
	b.assertTexts("#detail .facts mark", "mac 02:00:00:00:00:01 vlan 1 = port 1  # h1")

	b.openScenario(strings.Replace(threeVerdicts, "move h1 b", "detach h1", 1))
	b.clickButton("Go to the witness")
	b.assertTexts("#detail mark, #detail .citation small", "mac 02:00:00:00:00:01 vlan 1 = gone  # h1", "A complete report deletes each row that it omits.")
}

func TestBrowserAddressKeepsTheCaseAndTheStep(t *testing.T) { runOnEachScheme(t, checkAddress) }

func checkAddress(b browserTab) {
	b.runFalsepath("fuzz", "--seed", "1", "--trials", "6", "--inputs", "300", "--keep-going", "--no-minimize", "--out", "run")
	b.openReport("run")
	b.click("#groups a[href='#case/2']")
	const shown = "#subtitle, #position"
	atFailure := b.getTexts(shown)
	b.click("#back")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	beforeFailure := b.getTexts(shown)
	if beforeFailure[1] == atFailure[1] {
		b.Fatalf("the step is still %s", atFailure[1])
	}
	b.reload()
	b.assertTexts(shown, beforeFailure...)

	b.click("#next-failure")
	b.traverseHistory(-1)
	b.assertTexts(shown, beforeFailure...)
	b.openEditor()
	scenario := b.getTexts("#draft-text")
	b.reload()
	b.assertTexts("#draft-text", scenario...)
	b.click("nav a[href='#case']")
	b.assertTexts(shown, beforeFailure...)
	b.traverseHistory(-3)
	b.assertTexts("main:not([hidden]) h1", "Fuzz run")

	b.evaluate[string](`location.hash = "#case/2?step=x&query=-1"`)
	b.reload()
	b.assertTexts(shown, atFailure...)
}

func TestBrowserOpensATraceOnAFailingQuery(t *testing.T) {
	b := newBrowserTab(t)
	b.openScenario(strings.Replace(threeVerdicts, "query h1 h2\nquery h2 h1", "query h1 h2 expect false_path\nquery h2 h1", 1))
	b.assertTexts("#detail h3", "query h2 h1")

	b.requireNoError(os.Mkdir(b.path("success-cases"), 0o777))
	b.writeFile("success-cases/case.scenario", threeVerdicts)
	b.openReport("success-cases/case.scenario")
	b.assertTexts("#detail .chip.failed", "false_path/path/src/superseded")
}

func TestBrowserOpensARunWithOneFindingOnThatFinding(t *testing.T) {
	b := newBrowserTab(t)
	b.runFalsepath("fuzz", "--seed", "5", "--expect", "stale_path", "--no-minimize", "--out", "run")
	b.openReport("run")
	b.assertTexts("main:not([hidden]) :is(h1, .chip)", "Stale path: the tracer follows its latest reports, which are out of date", "stale_path")
	b.assertTexts("#glossary [data-verdict=degenerate]", "There is no path, and the tracer claims none")
	b.click("nav a[href='#run']")
	b.assertTexts("main:not([hidden]) #verdicts tr:has(.stale_path) .meaning", "Stale path: the tracer follows its latest reports, which are out of date")
	b.saveScreenshot("run")
}

func TestBrowserShowsTheLostSuccessesOfAComparison(t *testing.T) {
	b := newBrowserTab(t)
	b.runFalsepath("fuzz", "--tracer", "guarded", "--against", "baseline", "--seed", "1", "--trials", "8", "--out", "run")
	b.openReport("run")
	b.assertTexts("[data-view=run] .subtitle code", "guarded", "baseline")
	referenceCount := 0
	for index := range b.getTexts("#groups a") {
		b.evaluate[string](fmt.Sprintf(`location.hash = "#case/%d"`, index+1))
		b.reload()
		b.assertTexts("#title", bugreport.DescribeSignature("lost_success/dead_end"))
		referenceCount += len(b.getTexts("#detail .against"))
	}
	if referenceCount != 1 {
		t.Errorf("%d cases show the reference tracer's answer, expected only the minimized one", referenceCount)
	}
}

func TestBrowserCallsAKnownCaseFixedOnlyIfItPasses(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("campaign.json", `{"graded": 1, "verdicts": {}, "terminations": {}, "kinds": {}, "known": [{"file": "a"}, {"file": "b", "changed": ["crash"]}, {"file": "c", "regressed": ["timeout"]}]}`)
	b.openReport("campaign.json")
	actual := strings.Join(strings.Fields(b.getTexts("#known")[0]), " ")
	if expected := "a fixed b changed to crash c regressed to timeout"; actual != expected {
		t.Errorf("the known cases are %q, expected %q", actual, expected)
	}
}

func TestBrowserDrawsOnlyAWrongAnswerInRed(t *testing.T) {
	b := newBrowserTab(t)
	const red, green, amber = "rgb(214, 63, 33)", "rgb(11, 138, 121)", "rgb(184, 116, 0)"
	for _, test := range []struct{ upto, color, outcome string }{
		{"8", green, "does not fail the run"}, {"11", amber, "does not fail the run"}, {"14", red, "fails the run"},
	} {
		b.openScenario(threeVerdicts, "--upto", test.upto)
		b.assertTexts("#detail .verdict small", test.outcome)
		for selector, property := range map[string]string{"#fabric .claimed-path": "stroke", "#fabric-legend .claimed-path": "stroke", "dd.tracer": "color"} {
			if actual := b.evaluate[string](fmt.Sprintf("getComputedStyle(document.querySelector(%q)).%s", selector, property)); actual != test.color {
				t.Errorf("at event %s, the %s of %s is %s, expected %s", test.upto, property, selector, actual, test.color)
			}
		}
		b.saveScreenshot("answer-" + test.upto)
	}
}
