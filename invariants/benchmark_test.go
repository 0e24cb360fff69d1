package invariants_test

import (
	"fmt"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/invariants"
)

// BenchmarkReversedRelease indexes polls that arrive last first, and then looks up a row. The time for each report
// should not depend on their count.
func BenchmarkReversedRelease(b *testing.B) {
	for _, reportCount := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(reportCount), func(b *testing.B) {
			fact := events.Fact{Table: events.PortTable, Port: "1"}
			arrival := events.Arrival{Report: events.Report{Switch: "a", Source: events.Polled, Complete: true, Facts: []events.Fact{fact}}}
			arrival.Report.Received = events.Time(reportCount)
			for b.Loop() {
				index := invariants.NewReportIndex()
				for i := range reportCount {
					arrival.GeneratedAt = events.Time(reportCount - i)
					arrival.Report.Time = arrival.GeneratedAt
					index.Add(&arrival)
				}
				if _, found := index.LatestRow("a", fact.Key(), arrival.Report.Received); !found {
					b.Fatal("the row is missing")
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*reportCount), "ns/report")
		})
	}
}

// BenchmarkCheckHistories observes generated histories, and evaluates a stop along the true path at each query.
func BenchmarkCheckHistories(b *testing.B) {
	for name, limits := range map[string]events.Limits{"model1": events.NewModelLimits(1), "model2": fabrictest.AllCapabilities} {
		b.Run(name, func(b *testing.B) {
			var runs []func()
			for seed := range uint64(50) {
				runs = append(runs, prepareRun(b, fabrictest.ReadInputs(b, generate.Trace(&generate.Config{Inputs: 200, Swarm: true, Limits: limits}, seed))))
			}
			b.ReportAllocs()
			for b.Loop() {
				for _, run := range runs {
					run()
				}
			}
		})
	}
}

// prepareRun simulates inputs, and returns a function that does only the checker's work on them.
func prepareRun(b *testing.B, inputs []events.Input) func() {
	type preparedQuery struct {
		question events.Question
		answer   events.Answer
		oracle   invariants.Oracle
	}
	queries := map[events.ID]preparedQuery{}
	forEachQuery(b, events.Rules{}, inputs, func(f *checkerFixture) {
		q := f.question
		network := f.history.At(q.AsOf).Clone()
		queries[f.query.ID] = preparedQuery{q, events.Answer{Termination: events.Flood, Hops: network.Path(q.VLAN, q.Src, q.Dst)}, network}
	})
	history := fabrictest.Simulate(b, inputs)
	return func() {
		checker, err := invariants.New(events.Rules{})
		if err != nil {
			b.Fatal(err)
		}
		for _, event := range history {
			checker.ObserveEvent(event)
			if event.Input == nil || event.Input.Kind != events.Query {
				continue
			}
			prepared := queries[event.Input.ID]
			if _, err := checker.EvaluateAnswer(event.Input, prepared.question, prepared.answer, prepared.oracle); err != nil {
				b.Fatal(err)
			}
		}
	}
}
