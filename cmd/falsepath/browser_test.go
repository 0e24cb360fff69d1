//go:build browser

package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "save a screenshot of each page that is tested in this `DIR`")

// browserTab is a Chromium page that can reach only loopback. Any exception or logged error fails the test.
type browserTab struct {
	reportFixture
	ctx     context.Context
	baseURL string // of the test's directory
}

func newBrowserTab(t *testing.T) browserTab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], // chromedp turns the sandbox off for root, and only for root
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	b := browserTab{reportFixture: newReportFixture(t)}
	b.baseURL = (&url.URL{Scheme: "file", Path: b.dir}).String()
	limited, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 9*time.Minute)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	b.ctx, _ = chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(b.ctx); release(); stop() })
	b.do(chromedp.EmulateViewport(1280, 900))
	b.requireNoError(chromedp.Listen(b.ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw: %s", e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			t.Errorf("the page logged: %s", e.Entry.Text)
		}
	}))
	return b
}

// runOnEachScheme runs test in a tab that opens pages as files, and in one that gets them from a loopback HTTP server.
// Browsers treat history and storage differently for the two.
func runOnEachScheme(t *testing.T, test func(b browserTab)) {
	t.Run("file", func(t *testing.T) { test(newBrowserTab(t)) })
	t.Run("http", func(t *testing.T) {
		b := newBrowserTab(t)
		server := httptest.NewServer(http.FileServer(http.Dir(b.dir)))
		defer server.Close()
		b.baseURL = server.URL
		test(b)
	})
}

func (b browserTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.requireNoError(chromedp.Do(b.ctx, steps...))
}

func (b browserTab) evaluate[T any](expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.requireNoError(err)
	return value
}

// openReport runs falsepath report with args, and opens the page.
func (b browserTab) openReport(args ...string) {
	b.Helper()
	b.runFalsepath(append([]string{"report"}, args...)...)
	b.do(chromedp.Navigate(b.baseURL + "/report.html"))
}

func (b browserTab) click(selector string) {
	b.Helper()
	if len(b.getTexts(selector)) == 0 { // chromedp would wait for it until the timeout
		b.Fatalf("no element matches %s", selector)
	}
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browserTab) getTexts(selector string) []string {
	b.Helper()
	return b.evaluate[[]string](fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent)", selector))
}

func (b browserTab) assertTexts(selector string, expected ...string) {
	b.Helper()
	if actual := b.getTexts(selector); !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(expected))) {
		b.Errorf("%s has %q, expected %q", selector, actual, expected)
	}
}

// assertCounts checks the number of elements that each selector in expected matches.
func (b browserTab) assertCounts(expected map[string]int) {
	b.Helper()
	for selector, count := range expected {
		if actual := len(b.getTexts(selector)); actual != count {
			b.Errorf("there are %d of %s, expected %d", actual, selector, count)
		}
	}
}

func (b browserTab) assertNoOverlaps(selector string, all bool) {
	b.Helper()
	script, err := os.ReadFile("testdata/overlaps.js")
	b.requireNoError(err)
	if found := b.evaluate[[]string](fmt.Sprintf("(%s)(%q, %v)", script, selector, all)); len(found) > 0 {
		b.Errorf("%s: %s", b.getTexts("#subtitle")[0], strings.Join(found, ", "))
	}
}

func (b browserTab) saveScreenshot(name string) {
	if *screenshots != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.requireNoError(err)
		b.requireNoError(os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o666))
	}
}

// overlapShapes maps the name of a shape to a predicate for its links: whether it joins the switch indexes low and high,
// where low < high < switchCount.
var overlapShapes = map[string]func(low, high, switchCount int) bool{
	"tree": func(low, high, _ int) bool { return low == (high-1)/3 },
	"ring": func(low, high, switchCount int) bool { return high == low+1 || high-low == switchCount-1 },
	"leaf-spine": func(low, high, switchCount int) bool {
		spineCount := min(2, switchCount-1)
		return low < spineCount && high >= spineCount
	},
	"irregular": func(low, high, _ int) bool { return low == (high-1)/2 || high%4 == 0 && low == high-1 },
}

// formatStaleMoveScenario returns a scenario with six hosts, whose query follows a move that only one switch has reported.
func formatStaleMoveScenario(switchCount int, hasLink func(low, high, switchCount int) bool) string {
	var text strings.Builder
	for high := range switchCount {
		fmt.Fprintf(&text, "switch s%d\n", high)
		for low := range high {
			if hasLink(low, high, switchCount) {
				fmt.Fprintf(&text, "link s%d s%d\n", low, high)
			}
		}
	}
	for host := range 6 {
		fmt.Fprintf(&text, "host h%d s%d\n", host, host*switchCount/6)
	}
	for index := range switchCount {
		fmt.Fprintf(&text, "poll s%d\n", index)
	}
	fmt.Fprintf(&text, "move h0 s%[1]d\npoll s%[1]d\nquery h0 h3\n", switchCount-1)
	return text.String()
}

func TestBrowserDrawsFabricsWithoutOverlaps(t *testing.T) {
	b := newBrowserTab(t)
	for _, switchCount := range []int{2, 5, 16, 200} {
		for _, shape := range slices.Sorted(maps.Keys(overlapShapes)) {
			name := fmt.Sprintf("%s-%d", shape, switchCount)
			b.writeFile(name+".scenario", formatStaleMoveScenario(switchCount, overlapShapes[shape]))
			b.openReport(name + ".scenario")
			b.do(chromedp.WaitVisible(chromedp.CSS("#fabric svg")))
			if drawnCount := len(b.getTexts("#fabric .switch")); drawnCount != switchCount {
				t.Errorf("%s: %d switches are drawn", name, drawnCount)
			}
			b.assertNoOverlaps("#fabric", switchCount <= 16)
			b.saveScreenshot(name)
		}
	}
}

func TestBrowserDrawsADenseFabricWithoutOverlaps(t *testing.T) {
	b := newBrowserTab(t)
	const spineCount = 4
	for _, switchCount := range []int{13, 14, 15, 16, 18} {
		scenario := formatStaleMoveScenario(switchCount, func(low, high, _ int) bool { return low < spineCount && high >= spineCount })
		var parallelLinks strings.Builder
		for leaf := spineCount; leaf < switchCount; leaf++ {
			fmt.Fprintf(&parallelLinks, "link s%d s%d\n", leaf%spineCount, leaf)
		}
		b.openScenario(strings.Replace(scenario, "host ", parallelLinks.String()+"host ", 1))
		b.assertCounts(map[string]int{"#fabric .switch": switchCount})
		b.assertNoOverlaps("#fabric", true)
		b.saveScreenshot(fmt.Sprintf("dense-%d", switchCount))
	}
}

const lateAndLost = `switch a
switch b
switch c
link a b lag po1
link a b lag po1
link b c
link a c
host h1 a
host h2 b
mute a:1 b
subscribe b
subscribe c
poll a
hold c stream
lose b stream
move h2 c
release c stream
query h1 h2
`

func TestBrowserStepsThroughLateAndLostReports(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("case.scenario", lateAndLost)
	b.openReport("case.scenario")
	b.assertTexts("#detail :is(.tracer, .truth)", "reached [a b]", "[a c]")
	b.assertTexts("#fabric .host text", "h1", "h2", "h2?")
	b.assertCounts(map[string]int{
		"#fabric .claimed-path": 3, "#fabric .true-path": 1, "#fabric .blocks": 1, "#fabric .bundle": 1, "#fabric .muted": 1,
		"#timeline .mark.lost": 1, "#timeline .mark.held": 1, "#timeline .mark.late": 1, "#timeline .delay": 1, "#timeline .span": 4,
	})
	b.assertNoOverlaps("#fabric", true)
	b.saveScreenshot("late-and-lost")

	b.click(".jumps button:last-child")
	b.assertTexts("#detail h3", "c's stream update arrives, 2 facts, 1s late")
	b.click(".jumps button:last-child")
	b.assertTexts("#detail h3", "c's stream update is held")
	b.do(chromedp.Focus(chromedp.CSS("#slider")), chromedp.KeyEvent(kb.Home))
	b.assertTexts("#detail h3", "the fabric is built")
	b.assertTexts("#fabric .host title", "h1 on a:4, VLAN 1", "h2 on b:4, VLAN 1")
	b.assertCounts(map[string]int{"#fabric .claimed-path": 0, "#fabric .muted": 0})
	b.click("#forward")
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.assertTexts("#detail h3", "subscribe b")
	b.click("#next-failure")
	b.assertTexts("#detail h3", "query h1 h2")
}

func TestBrowserShowsAFindingAnImportedTraceAndASweep(t *testing.T) {
	b := newBrowserTab(t)
	b.writeFile("case.scenario", lateAndLost)
	f := b.minimize("case.scenario")
	b.openReport(f.Dir)
	b.assertTexts("#scenario", "# tracer: baseline\n"+f.Scenario)
	b.assertTexts("#shrink tr:last-child td:nth-child(2)", strconv.Itoa(f.InputsAfter))
	b.saveScreenshot("finding")

	b.runFalsepath("export", "case.scenario", "--output", "rows.csv")
	b.runFalsepath("import", "rows.csv", "--output", "incident.trace", "--src", "02:00:00:00:00:01", "--dst", "02:00:00:00:00:02", "--truth", "a,c")
	b.openReport("incident.trace")
	b.assertTexts("#fabric .host title", "02:00:00:00:00:01 on a:4, VLAN 1", "02:00:00:00:00:02 on b:4, VLAN 1", "02:00:00:00:00:02 on c:3, VLAN 1")
	b.assertCounts(map[string]int{"#fabric .claimed-path": 3, "#fabric .true-path": 1, "#fabric .blocks": 1, "#fabric .bundle": 1, "#fabric .muted": 1})
	b.assertNoOverlaps("#fabric", true)
	b.saveScreenshot("imported")
	b.openEditor()
	b.assertSavedScenarioVerdict("success")

	b.runFalsepath("sweep", "--switches", "3,6", "--gnmi-fraction", "0,0.5", "--trials", "5", "--out", "sweep")
	b.openReport("sweep")
	if b.evaluate[int]("document.getElementById('plot').naturalWidth") == 0 {
		t.Error("the plot does not load")
	}
	b.saveScreenshot("sweep")
}

func (b browserTab) openEditor() {
	b.click("a[href='#editor']")
	b.do(chromedp.WaitVisible(chromedp.CSS("#draft svg")))
}

func (b browserTab) submit(form, name string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(form+" [name=name]"), name+kb.Enter))
}

// download clicks the button that selector matches, and waits until its file is in the test's directory.
func (b browserTab) download(selector string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.dir, EventsEnabled: new(true),
	})
	b.requireNoError(err)
	done := func(p browser.EventDownloadProgress) bool { return p.State == browser.DownloadProgressStateCompleted }
	_, err = chromedp.Run(b.ctx, chromedp.WaitEvent(browser.DownloadProgress, done, chromedp.Click(chromedp.CSS(selector))))
	b.requireNoError(err)
}

// assertSavedScenarioVerdict downloads the editor's scenario as a user does, and checks the verdict of its replay.
func (b browserTab) assertSavedScenarioVerdict(expected string) {
	b.Helper()
	b.download("#save")
	if actual := b.runFalsepath("replay", "topology.scenario"); !strings.Contains(actual, ": "+expected) {
		b.Errorf("expected %s, got %s from\n%s", expected, actual, b.readFile("topology.scenario"))
	}
}

func TestBrowserEditorSavesAScenarioThatReplays(t *testing.T) {
	b := newBrowserTab(t)
	b.openReport()
	b.submit("#add-switch", "")
	b.submit("#add-host", "")
	b.submit("#add-switch", `core: "1" #é`)
	b.click("#add-link button")
	b.submit("#add-switch", "spare")
	b.click("#add-link button")
	b.submit("#add-host", "gone")
	b.click("#remove-switch")
	b.submit("#add-switch", "<b>")
	b.submit("#add-host", "")
	b.submit("#add-host", "extra")
	b.click("#ports li:last-child button")
	b.do(chromedp.DragAndDrop(chromedp.CSS("#draft [data-name='<b>']"), chromedp.CSS("#draft [data-name*=core]")))
	b.click("#clear")
	b.click("#undo")
	b.submit("#add-switch", "s1")
	b.assertTexts("#problem", "There is a switch s1 already: give another name.")
	b.assertTexts("#draft-size", "3 switches, 2 links, 2 hosts")
	b.assertNoOverlaps("#draft", true)
	b.saveScreenshot("editor")
	b.assertSavedScenarioVerdict(`success, reached [s1 "core: \"1\" #é" <b>]`)
}

func TestBrowserKeepsNamesAsText(t *testing.T) {
	b := newBrowserTab(t)
	b.writeMarkupFinding()
	b.writeFile("campaign.json", `{"graded": 1, "verdicts": {}, "terminations": {}, "kinds": {}, "tracer": "<img src=x>", "groups": [{"signature": "<script>"}],
		"findings": [{"signature": "<script>", "dir": ".", "verified": true, "result": {}}], "known": [{"file": "<img src=x>"}]}`)
	b.openReport("campaign.json")
	b.click("nav a[href='#run']")
	b.assertTexts("#groups small", "<script>")
	b.click("#groups a")
	b.do(chromedp.WaitVisible(chromedp.CSS("#fabric svg")))
	b.assertTexts("#fabric .switch text", "<script>", `"a'b\"c"`, "x;--", `"</script>…x1b[2J"`)
	b.assertTexts("#detail .tracer", `reached [<script> "a'b\"c" x;--]`)
	b.assertNoOverlaps("#fabric", true)
	b.saveScreenshot("markup")
	b.openEditor()
	b.assertCounts(map[string]int{"script": 2, "img": 0})
	b.assertSavedScenarioVerdict(`success, reached [<script> "a'b\"c" x;-- "</script><img src=x>\n`)
}
