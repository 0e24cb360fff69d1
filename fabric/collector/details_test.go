package collector_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

// applyAll applies inputs to a new simulator, and calls visit after each.
func applyAll(t *testing.T, inputs []events.Input, visit func(*collector.Simulator, *events.Input, collector.Details)) {
	t.Helper()
	simulator := collector.New()
	for _, in := range inputs {
		details, err := simulator.ApplyWithDetails(&in)
		if err != nil {
			t.Fatalf("%v: %v", in, err)
		}
		visit(simulator, &in, details)
	}
}

func TestActiveFaults(t *testing.T) {
	for _, c := range []struct{ rule, scenario, expected string }{
		{"a subscription is not a fault", "subscribe a", ""},
		{"faults are in ID order", "hold b poll; down a b; skew a 1s; mute a b; backdate a; crash b", "5 hold; 6 down; 7 skew; 8 mute; 9 backdate; 10 crash"},
		{"a recovery ends its fault", "hold a poll; lose a poll; crash b; down a b; release a poll; restore a poll; restart b; up b a", ""},
		{"a recovery applies to one switch and source", "hold a poll; release a stream; release b poll", "5 hold"},
		{"a repeated hold is idle", "hold a poll; hold a poll", "5 hold"},
		{"lose and skew replace the earlier fault", "lose a poll; skew a 1s; lose a poll deletes; skew a 2s", "7 lose; 8 skew"},
		{"a zero offset ends a skew", "skew a 1s; skew a 0s", ""},
		{"removing a link ends its faults", "down a b; mute a b; mute b a; move h1 a:1", ""},
	} {
		var faults []*events.Input
		applyAll(t, fabrictest.ParseScenario(t, setup+c.scenario), func(s *collector.Simulator, _ *events.Input, _ collector.Details) { faults = s.ActiveFaults() })
		var texts []string
		for _, fault := range faults {
			texts = append(texts, fmt.Sprint(fault.ID.Input, " ", fault.Kind))
		}
		if actual := strings.Join(texts, "; "); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.rule, actual, c.expected)
		}
	}
}

func TestReportOutcomes(t *testing.T) {
	// An outcome is formatted as ID STATUS DROPPED_FACTS/ORIGINAL_FACTS.
	for scenario, expected := range map[string]string{
		"poll a; poll a truncate 0":                                                   "5.0 delivered 0/6",
		"lose a poll; hold a poll; poll a":                                            "7.0 dropped 6/6",
		"hold a poll; poll a; release a poll twice":                                   "6.0 held 0/6; 6.0 delivered 0/6; 6.0 delivered 0/6",
		"hold a poll; poll a; poll a; release a poll coalesced":                       "6.0 held 0/6; 7.0 held 0/6; 6.0 dropped 6/6; 7.0 delivered 0/6",
		"hold a poll; poll a truncate 2; poll a truncate 1; release a poll coalesced": "6.0 held 0/2; 7.0 held 0/1; 6.0 delivered 1/2; 7.0 delivered 0/1",
		"subscribe a; lose a stream deletes; hold a stream; detach h2; down a b":      "5.0 delivered 0/6; 8.0 dropped 1/1; 9.0 held 2/3",
	} {
		var texts []string
		applyAll(t, fabrictest.ParseScenario(t, setup+scenario), func(_ *collector.Simulator, _ *events.Input, details collector.Details) {
			for _, outcome := range details.Reports {
				report := outcome.Arrival.Report
				texts = append(texts, fmt.Sprintf("%v %s %d/%d", report.ID, outcome.Status, outcome.DroppedFactCount, len(report.Facts)))
			}
		})
		if actual := strings.Join(texts, "; "); actual != expected {
			t.Errorf("%s: got %q, expected %q", scenario, actual, expected)
		}
	}
}

func TestDetailsMatchArrivalsAndActiveFaults(t *testing.T) {
	for seed := range uint64(20) {
		activeIDs := map[int32]bool{}
		inputs := fabrictest.FilterApplicable(fabrictest.GenerateRandomInputs(t, seed, 300), fabrictest.AllCapabilities)
		applyAll(t, inputs, func(s *collector.Simulator, in *events.Input, details collector.Details) {
			delivered := slices.DeleteFunc(details.Reports, func(o collector.ReportOutcome) bool { return o.Status != collector.Delivered })
			if !slices.EqualFunc(delivered, details.Arrivals, func(o collector.ReportOutcome, a events.Arrival) bool {
				return o.Arrival.ID == a.ID && len(o.Arrival.Report.Facts)-o.DroppedFactCount == len(a.Report.Facts)
			}) {
				t.Fatalf("seed %d, %v: the delivered reports differ from the arrivals", seed, in)
			}
			for _, ended := range details.Ended {
				delete(activeIDs, ended.ID.Input)
			}
			if details.Activated && in.Kind != events.Subscribe {
				activeIDs[in.ID.Input] = true
			}
			var faultIDs []int32
			faultCounts := map[events.Kind]int{}
			for _, fault := range s.ActiveFaults() {
				faultIDs = append(faultIDs, fault.ID.Input)
				faultCounts[fault.Kind]++
			}
			if expected := slices.Sorted(maps.Keys(activeIDs)); !slices.Equal(faultIDs, expected) {
				t.Fatalf("seed %d, %v: the active faults are %v, expected %v", seed, in, faultIDs, expected)
			}
			for _, link := range s.Network().Links() {
				if link.Down {
					faultCounts[events.Down]--
				}
			}
			if faultCounts[events.Down] != 0 {
				t.Fatalf("seed %d, %v: the active faults differ from the links that are down", seed, in)
			}
		})
	}
}
