package incident

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// respellReport returns report with names in which numbers has a unique number for each switch and port. With a nil
// random it uses one spelling, and otherwise random ones. As on a real device, the spelling of a port is constant within
// one table of a report, and a poller has one name for each switch.
func respellReport(report events.Report, numbers nameNumbers, random *rand.Rand) events.Report {
	pickStyle := func() int {
		if random == nil {
			return 0
		}
		return random.IntN(12)
	}
	respellSwitch := func(name string, style int) string {
		name = numbers.formatSwitch(name)
		return []string{name, strings.ToUpper(name), name + ".example.com"}[style%3]
	}
	respellPort := func(name string, style int) string {
		if name == "" {
			return ""
		}
		number := numbers.format(name)
		full := "GigabitEthernet1/0/" + number
		return []string{full, device.AbbreviatePortName(full), strings.ToLower(full), "Gig1/0/" + number + ".0"}[style%4]
	}
	var tableStyles [events.TableCount]int
	for table := range tableStyles {
		tableStyles[table] = pickStyle()
	}
	report.Facts = slices.Clone(report.Facts)
	for i := range report.Facts {
		fact := &report.Facts[i]
		fact.Port = respellPort(fact.Port, tableStyles[fact.Table])
		fact.Bundle = respellPort(fact.Bundle, pickStyle())
		fact.NeighborPort = respellPort(fact.NeighborPort, pickStyle())
		if fact.Neighbor != "" {
			fact.Neighbor = respellSwitch(fact.Neighbor, pickStyle())
		}
	}
	switchStyle := 0
	if report.Source == events.Streamed && !report.Complete {
		switchStyle = pickStyle()
	}
	report.Switch = respellSwitch(report.Switch, switchStyle)
	return report
}

// nameNumbers numbers names in order of first use. The generator's own names may differ only in letter case.
type nameNumbers map[string]int

func (numbers nameNumbers) format(name string) string {
	if numbers[name] == 0 {
		numbers[name] = len(numbers) + 1
	}
	return strconv.Itoa(numbers[name])
}

func (numbers nameNumbers) formatSwitch(name string) string { return "node" + numbers.format(name) }

// respellHistory applies respellReport once to each report of history, even if it arrives twice.
func respellHistory(history []events.Event, numbers nameNumbers, random *rand.Rand) events.Trace {
	reportsByID := map[events.ID]events.Report{}
	history = slices.Clone(history)
	for i, event := range history {
		if event.Arrival == nil {
			continue
		}
		arrival := *event.Arrival
		if _, found := reportsByID[arrival.Report.ID]; !found {
			reportsByID[arrival.Report.ID] = respellReport(arrival.Report, numbers, random)
		}
		arrival.Report.Switch = reportsByID[arrival.Report.ID].Switch
		arrival.Report.Facts = reportsByID[arrival.Report.ID].Facts
		history[i].Arrival = &arrival
	}
	return events.Trace{Events: events.NewStream(history)}
}

// replayExport exports the arrivals of simulated, imports them with rowOptions, restates the query of each of expected,
// with renameSwitch applied to its true path, and returns the results.
func replayExport(t *testing.T, player trace.Player, simulated events.Trace, rowOptions telemetry.Options, expected []*events.Result, renameSwitch func(string) string) []*events.Result {
	t.Helper()
	directory := t.TempDir()
	rowsPath := filepath.Join(directory, "rows.csv")
	if _, err := Export(simulated, ExportOptions{OutputPath: rowsPath}); err != nil {
		t.Fatal(err)
	}
	imported, err := Import(t.Context(), ImportOptions{InputPaths: []string{rowsPath}, OutputPath: filepath.Join(directory, "rows.trace"), Rows: rowOptions})
	if err != nil {
		t.Fatal(err)
	}
	inc := imported.Incident
	for _, result := range expected {
		q := result.Question
		chain := mapSlice(result.Truth.Switches(), renameSwitch)
		for _, name := range chain {
			if len(telemetry.FindSwitchSpellings(name, inc.Switches)) == 0 {
				inc.Switches = append(inc.Switches, name)
			}
		}
		if err := inc.AddQuery(Query{Src: q.Src, Dst: q.Dst, VLAN: q.VLAN, HasTruth: true, Chain: chain, At: &q.AsOf, Asked: &q.Now}); err != nil {
			t.Fatal(err)
		}
	}
	results, err := replayer.CollectResults(t.Context(), player, inc.Trace())
	if err != nil || len(results) != len(expected) {
		t.Fatalf("got %d results, expected %d (%v)", len(results), len(expected), err)
	}
	return results
}

func TestExportedAndRespelledRowsKeepVerdicts(t *testing.T) {
	player := openBaselinePlayer(t)
	verdictCounts := map[events.Verdict]int{}
	for seed := range uint64(6) {
		config := generate.DefaultConfig()
		config.Inputs = 250
		simulated := generate.Trace(&config, seed)
		history, err := simulated.ReadEvents()
		if err != nil {
			t.Fatal(err)
		}
		expected, err := replayer.CollectResults(t.Context(), player, simulated)
		if err != nil {
			t.Fatal(err)
		}
		// An imported query follows all arrivals of its time, and replaces an equal query.
		expected = slices.DeleteFunc(expected, func(result *events.Result) bool {
			return slices.ContainsFunc(history, func(e events.Event) bool {
				return e.Meta().Time == result.Time && e.Meta().ID.Input > result.ID.Input && (e.Arrival != nil || e.Input != nil && e.Input.Kind == events.Query)
			})
		})
		numbers := nameNumbers{}
		verbatimResults := replayExport(t, player, simulated, telemetry.Options{Verbatim: true}, expected, strings.Clone)
		plainResults := replayExport(t, player, respellHistory(history, numbers, nil), telemetry.Options{}, expected, numbers.formatSwitch)
		respelled := respellHistory(history, numbers, rand.New(rand.NewPCG(seed, 0)))
		respelledResults := replayExport(t, player, respelled, telemetry.Options{}, expected, numbers.formatSwitch)
		for i, result := range expected {
			verdictCounts[result.Verdict]++
			if actual := verbatimResults[i]; actual.Verdict != result.Verdict {
				t.Errorf("seed %d, query %v: the export changed %s to %s", seed, result.ID, result.Signature, actual.Signature)
			}
			if actual := respelledResults[i]; actual.Signature != plainResults[i].Signature {
				t.Errorf("seed %d, query %v: the spellings changed %s to %s", seed, result.ID, plainResults[i].Signature, actual.Signature)
			}
		}
	}
	if verdictCounts[events.Success] == 0 || verdictCounts[events.FalsePath] == 0 {
		t.Errorf("the verdicts %v do not cover success and false_path", verdictCounts)
	}
}

func openBaselinePlayer(t *testing.T) trace.Player {
	player, err := catalog.Open(t.Context(), catalog.Spec{Name: catalog.Default, DSN: pgtest.DSN(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { player.Close() })
	return player
}
