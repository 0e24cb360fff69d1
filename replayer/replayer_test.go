package replayer_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// failingTracer fails to ingest any report of the switch "bad".
type failingTracer struct{}

func (failingTracer) Reset(context.Context, []string) error { return nil }

func (failingTracer) Ingest(_ context.Context, reports []*events.Report) error {
	if slices.ContainsFunc(reports, func(r *events.Report) bool { return r.Switch == "bad" }) {
		return errors.New("cannot store the report")
	}
	return nil
}

func (failingTracer) Query(context.Context, events.Question) (events.Answer, error) {
	return events.Answer{Termination: events.NoSource}, nil
}

func parseScenario(t *testing.T, scenario string) events.Trace {
	t.Helper()
	var inputs []events.Input
	for input, err := range events.NewScenarioReader(strings.NewReader(scenario)).Inputs() {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, *input)
	}
	return collector.Trace(events.Header{}, inputs)
}

func TestFaultWithNoLaterQueryIsAnError(t *testing.T) {
	const topology = "switch a\nswitch bad\nhost h1 a\nhost h2 a\n"
	const query = "query h1 h2\n"
	manyBatches := strings.Repeat("poll a\n", 15000)
	for name, test := range map[string]struct {
		scenario            string
		isTrailing          bool
		expectedResultCount int
	}{
		"no query":               {"poll bad\n", true, 0},
		"after the last query":   {query + "poll bad\n", true, 1},
		"in an earlier batch":    {query + "poll bad\n" + manyBatches, true, 1},
		"query in a later batch": {"poll bad\n" + manyBatches + query, false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			passing := parseScenario(t, topology+query)
			traces := []events.Trace{passing, parseScenario(t, topology+test.scenario), passing}
			resultCounts := make([]int, len(traces))
			err := replayer.Run(t.Context(), trace.Stepwise(trace.Info{}, failingTracer{}), traces, func(o replayer.Outcome) error {
				resultCounts[o.Trace]++
				return nil
			})
			fault, isTrailing := errors.AsType[replayer.TrailingFaultError](err)
			if isTrailing != test.isTrailing || isTrailing && (fault.Trace != 1 || fault.Fault.Request != trace.Ingest) || !isTrailing && err != nil {
				t.Errorf("got the error %#v", err)
			}
			if expected := []int{1, test.expectedResultCount, 1}; !slices.Equal(resultCounts, expected) {
				t.Errorf("got %v results, expected %v", resultCounts, expected)
			}
		})
	}
}

// A campaign can minimize only a fault that a query follows.
func TestGeneratedHistoriesEndWithAQuery(t *testing.T) {
	limits := events.NewModelLimits(1)
	for seed := range uint64(200) {
		script, err := replayer.BuildScript(generate.Trace(&generate.Config{Inputs: 1 + int(seed%50), Swarm: true, Limits: limits}, seed), limits)
		if err != nil || script.Steps[len(script.Steps)-1].Question == nil {
			t.Fatalf("seed %d does not end with a query (%v)", seed, err)
		}
	}
}

func TestCheckSupportedRejectsAnOmittedSource(t *testing.T) {
	history := parseScenario(t, "switch a\nhost h1 a\nhost h2 a\nsubscribe a\nquery h1 h2\n")
	if err := replayer.CheckSupported(history, events.Limits{NoPoll: true}); err != nil {
		t.Error(err)
	}
	err := replayer.CheckSupported(history, events.Limits{NoStream: true})
	if unsupported, _ := errors.AsType[replayer.UnsupportedInputError](err); unsupported.Limit != "no_stream" {
		t.Errorf("got %v", err)
	}
}

func TestImportedReportIsRestrictedToTheTracersCapabilities(t *testing.T) {
	full := events.Report{
		Switch: "a", Source: events.Polled, Complete: true,
		Tables: events.NewTableSet(events.PortTable, events.LLDPTable, events.LAGTable, events.MLAGTable),
		Facts: []events.Fact{
			{Table: events.PortTable, Port: "1", Up: true, Edge: true, AllowedVLANs: "10"},
			{Table: events.LLDPTable, Port: "1", Neighbor: "b", NeighborPort: "1"},
			{Table: events.LLDPTable, Port: "2", NeighborIndex: 1, Neighbor: "b", NeighborPort: "2"},
			{Table: events.LAGTable, Port: "1", Bundle: "po1"},
			{Table: events.MLAGTable, Port: "po1", Neighbor: "b", PeerLink: true},
		},
	}
	restricted := events.Report{Switch: "a", Source: events.Polled, Facts: []events.Fact{{Table: events.PortTable, Port: "1", Up: true}, full.Facts[1]}}
	history := events.Trace{Header: events.Header{Imported: true}, Events: events.NewStream([]events.Event{{Arrival: &events.Arrival{Report: full}}})}
	for modelVersion, expected := range map[int64]events.Report{0: restricted, 2: full} {
		script, err := replayer.BuildScript(history, events.NewModelLimits(modelVersion))
		if err != nil {
			t.Fatal(err)
		}
		if got := *script.Steps[0].Report; !reflect.DeepEqual(got, expected) {
			t.Errorf("with the capabilities of model %d, got %+v", modelVersion, got)
		}
	}
}
