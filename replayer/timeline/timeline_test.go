package timeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/replayer/timeline"
)

var unlimitedOptions = timeline.Options{MaxSteps: 1_000_000, MaxSwitches: 1000}

func openScenario(t *testing.T, text string) events.Trace {
	t.Helper()
	path := filepath.Join(t.TempDir(), "case.scenario")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	history, err := files.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func buildTimeline(t testing.TB, history events.Trace, o timeline.Options) *timeline.Timeline {
	t.Helper()
	s, err := timeline.Build(history, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// withTruth gives each query a result that has the true path. A result is failed if shouldFail returns true for its index.
func withTruth(t *testing.T, history events.Trace, shouldFail func(query int) bool) events.Trace {
	t.Helper()
	inputs, err := history.ReadInputs()
	truth := fabric.NewHistory()
	var results []*events.Result
	for i := 0; err == nil && i < len(inputs); i++ {
		in := &inputs[i]
		err = truth.Apply(in)
		if in.Kind == events.Query {
			src, _ := truth.Current().HostIndex(in.Host)
			results = append(results, &events.Result{
				ID: events.ID{Input: in.ID.Input, Class: events.ResultClass}, Failed: shouldFail(len(results)),
				Question: events.Question{VLAN: truth.Current().Host(src).VLAN}, Truth: truth.At(in.AsOf()).PathBetween(in.Host, in.Dst),
			})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return replayer.WithResults(history, results)
}

func TestReportsThatDoNotArriveGetSteps(t *testing.T) {
	s := buildTimeline(t, openScenario(t, `switch a
		switch b
		host h1 a
		subscribe a
		hold b poll
		poll b
		release b poll twice
		lose a stream deletes
		detach h1
		lose a stream
		hold a stream
		move h1 a
		restore a stream
		crash a`), unlimitedOptions)
	var got []string
	for _, step := range s.Steps {
		got = append(got, string(step.Kind)+" "+step.Label)
		if step.GeneratedStep > 0 {
			got[len(got)-1] += fmt.Sprint(" since ", step.GeneratedStep)
		}
	}
	for _, span := range s.Spans {
		got = append(got, fmt.Sprintf("%s from %d to %d", span.Text, span.From, min(span.To, 99)))
	}
	expected := []string{
		"change build", "collect subscribe", "arrived report",
		"collect hold", "collect poll", "held held", "collect release", "late 1s late since 5", "late 1s late since 5",
		"collect lose", "change detach h1", "arrived 1 dropped",
		"collect lose", "collect hold", "change move h1", "lost lost", "collect restore", "change crash",
		"subscribe a from 1 to 17", "hold b poll from 3 to 6", "lose a stream deletes from 9 to 12", "lose a stream from 12 to 16",
		"hold a stream from 13 to 99", "crash a from 17 to 99",
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(expected, "\n"))
	}
}

// The oracle is independent of the element versions, so it checks the steps at which each one is drawn.
func TestEveryTruePathRunsOverLinksThatAreDrawnAsForwarding(t *testing.T) {
	config := generate.DefaultConfig()
	hops := 0
	config.Inputs = 300
	config.Limits = events.Limits{LAG: true, OneWay: true, Heartbeats: true}
	for seed := range uint64(30) {
		s := buildTimeline(t, withTruth(t, generate.Trace(&config, seed), func(int) bool { return false }), unlimitedOptions)
		for _, step := range s.Steps {
			if step.Query == nil {
				continue
			}
			q := step.Query
			forwarding := listForwardingPorts(s, step.Query)
			for _, hop := range q.Truth {
				hops++
				if !forwarding[hop.Switch+":"+hop.In] || !forwarding[hop.Switch+":"+hop.Out] {
					t.Fatalf("seed %d, event %s: the hop %v is not among %v", seed, step.ID, hop, forwarding)
				}
			}
		}
	}
	if hops < 1000 {
		t.Errorf("only %d hops were checked", hops)
	}
}

func listForwardingPorts(s *timeline.Timeline, q *timeline.Query) map[string]bool {
	forwarding := map[string]bool{}
	for _, p := range s.ListElementsAt(q.AsOfStep) {
		forwards := p.Kind == events.Link && !p.Down && (p.Near.BlockedVLANMask|p.Far.BlockedVLANMask)>>slices.Index(s.VLANs, q.VLAN)&1 == 0
		if forwards || p.Host == q.Src || p.Host == q.Dst {
			for _, e := range []timeline.Port{p.Near, p.Far} {
				forwarding[e.Switch+":"+e.Port], forwarding[e.Switch+":"+e.LAG] = true, true
			}
		}
	}
	return forwarding
}

func TestLAGsMutedAndBlockedPortsAreDrawn(t *testing.T) {
	s := buildTimeline(t, openScenario(t, "switch a\nswitch b\nlink a b\nlink a b lag po1:po2\nlink a b lag po1:po2\nmute b:2 a\ndown a:3 b"), unlimitedOptions)
	newLink := func(port string, near, far timeline.Port, down bool) timeline.Element {
		near.Switch, near.Port, far.Switch, far.Port = "a", port, "b", port
		return timeline.Element{Kind: events.Link, Near: near, Far: far, Down: down}
	}
	expected := []timeline.Element{
		newLink("1", timeline.Port{}, timeline.Port{}, false),
		newLink("2", timeline.Port{LAG: "po1"}, timeline.Port{LAG: "po2", BlockedVLANMask: 1, OneWayLLDP: true}, false),
		newLink("3", timeline.Port{LAG: "po1"}, timeline.Port{LAG: "po2", BlockedVLANMask: 1}, true),
	}
	if got := slices.DeleteFunc(s.ListElementsAt(2), func(p timeline.Element) bool { return p.Kind != events.Link }); !slices.Equal(got, expected) {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
}

func TestLongTraceIsLimitedToTheStepsAndSwitchesNearItsFirstFailure(t *testing.T) {
	var text strings.Builder
	text.WriteString("switch s0\n")
	for i := 1; i < 300; i++ {
		fmt.Fprintf(&text, "switch s%d\nlink s%d s%d\n", i, i-1, i)
	}
	text.WriteString("host h1 s200\nhost h2 s201\nhold s200 poll\n" + strings.Repeat("query h1 h2\n", 1000))
	history := withTruth(t, openScenario(t, text.String()), func(query int) bool { return query >= 700 })
	s := buildTimeline(t, history, timeline.Options{MaxSteps: 60, MaxSwitches: 4})
	got := fmt.Sprintf("%d steps, focus %s, %v in %d elements, held from %d", len(s.Steps), s.Steps[s.Focus].ID, s.Switches, len(s.Elements), s.Spans[0].From)
	if expected := "61 steps, focus 1302, [s199 s200 s201 s202] in 9 elements, held from 0"; got != expected || len(s.Notes) != 2 {
		t.Errorf("got %s, with the notes %q; expected %s", got, s.Notes, expected)
	}
	if s := buildTimeline(t, history, timeline.Options{MaxSteps: 60, MaxSwitches: 4, AtEnd: true}); s.Steps[s.Focus].ID != "1601" {
		t.Errorf("at the end, the focus is %+v", s.Steps[s.Focus])
	}
}

func TestImportedTraceIsDrawnFromTheLatestObservations(t *testing.T) {
	newReport := func(sw string, date events.Time, facts ...events.Fact) events.Event {
		return events.Event{Arrival: &events.Arrival{Report: events.Report{Switch: sw, Time: date, Complete: true, Facts: facts}}}
	}
	newLLDPRow := func(neighbor string) events.Fact {
		return events.Fact{Table: events.LLDPTable, Port: "1", Neighbor: neighbor, NeighborPort: "1"}
	}
	s := buildTimeline(t, events.Trace{Imported: true, Switches: []string{"a", "b"}, Events: events.NewStream([]events.Event{
		newReport("a", 10, newLLDPRow("b")),
		newReport("b", 10, newLLDPRow("a"), events.Fact{Table: events.STPTable, VLAN: 1, Port: "1", Blocking: true}),
		newReport("a", 5, newLLDPRow("stale")),
		newReport("a", 20, newLLDPRow("unlisted")),
	})}, unlimitedOptions)
	for step, expected := range []string{"", "a-b:0 ", "a-b:1 ", "a-b:1 ", "a-b:1 a-unlisted:0 "} {
		got := ""
		for _, p := range s.ListElementsAt(step) {
			if p.Kind == events.Link {
				got += fmt.Sprintf("%s-%s:%d ", p.Near.Switch, p.Far.Switch, p.Far.BlockedVLANMask)
			}
		}
		if got != expected {
			t.Errorf("step %d has the links %q, expected %q", step, got, expected)
		}
	}
}

// Once every switch is polled, the telemetry alone determines the elements that the true network has.
func TestImportedTraceHasTheModel2ElementsOfItsNetwork(t *testing.T) {
	inputs, err := openScenario(t, `switch a
		switch b
		switch c
		switch d
		switch segment@a/3 unmanaged
		mlag a b
		link a:1 b:1
		link a:2 c:1 lag po1
		link b:2 c:2 lag po1
		link a:3 segment@a/3:1
		link c:3 segment@a/3:2
		link d:1 segment@a/3:3
		allow c:po1 2-9
		host 02-00-00-00-00-01 a:4 dual tagged
		endpoint esx a:4
		poll a
		poll b
		poll c
		poll d`).ReadInputs()
	if err != nil {
		t.Fatal(err)
	}
	listElements := func(imported bool) (lines []string) {
		history := collector.Trace(events.Header{Imported: imported}, inputs)
		list, err := history.ReadEvents()
		if err != nil {
			t.Fatal(err)
		}
		if imported {
			list = slices.DeleteFunc(list, func(e events.Event) bool { return e.Input != nil && !e.Input.DeclaresManagedSwitch() })
			query := &events.Input{Kind: events.Query, ImportedQuery: &events.ImportedQuery{}}
			list = append(list, events.Event{Input: query}, events.Event{Result: &events.Result{Question: events.Question{Src: 0x020000000001, VLAN: 1}}})
		}
		history.Events = events.NewStream(list)
		drawn := buildTimeline(t, history, unlimitedOptions)
		for _, element := range drawn.ListElementsAt(len(drawn.Steps) - 1) {
			element.Host = strings.ReplaceAll(element.Host, "-", ":")
			lines = append(lines, fmt.Sprintf("%+v\n", element))
		}
		slices.Sort(lines)
		return lines
	}
	if got, expected := listElements(true), listElements(false); !slices.Equal(got, expected) || len(got) != 12 {
		t.Errorf("got\n%s\nexpected the 12 elements\n%s", got, expected)
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range []struct{ switches, inputs int }{{16, 10_000}, {16, 100_000}, {200, 10_000}} {
		b.Run(fmt.Sprintf("switches=%d/inputs=%d", size.switches, size.inputs), func(b *testing.B) {
			config := generate.DefaultConfig()
			config.Inputs = size.inputs
			config.Swarm = false
			config.Fabric.Switches = &size.switches
			config.Fabric.Hosts = new(50)
			history := generate.Trace(&config, 1)
			all, err := history.ReadEvents()
			if err != nil {
				b.Fatal(err)
			}
			history.Events = events.NewStream(all)
			for b.Loop() {
				buildTimeline(b, history, timeline.Options{MaxSteps: 5000, MaxSwitches: 400})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(all)), "ns/event")
		})
	}
}
