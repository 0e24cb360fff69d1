package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/mcs"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

func (m *minimization) newReductionProblem(header events.Header, history []events.Event) mcs.ReductionProblem {
	return mcs.ReductionProblem{Header: header, Events: history, Result: m.Result, Replay: m.wrapReplay(m.lab.pool.Replay), WorkerCount: m.lab.Workers}
}

// reduce writes results.ReproFile: the case o with only the reports and facts that the failure needs.
func (m *minimization) reduce(ctx, budgetCtx context.Context, o mcs.Outcome) error {
	t := collector.Trace(o.Header, o.Inputs)
	history, err := t.ReadEvents()
	if err != nil {
		return err
	}
	problem := m.newReductionProblem(t.Header, history)
	problem.RepeatCount = max(1, o.RepeatCount)
	reduced, err := mcs.Reduce(budgetCtx, problem)
	m.Reduced = err == nil
	if err := m.writeReduced(results.ReproFile, t.Header, reduced); err != nil {
		return err
	}
	return ignoreBudgetExpiry(ctx, budgetCtx, err)
}

func countFacts(event events.Event) int {
	if event.Arrival == nil {
		return 0
	}
	return len(event.Arrival.Report.Facts)
}

func (m *minimization) writeReduced(file string, header events.Header, r mcs.ReductionOutcome) error {
	m.ReproFacts = 0
	for _, e := range r.Events {
		m.ReproFacts += countFacts(e)
	}
	history := append(slices.Clip(r.Events), events.Event{Result: r.Result})
	return files.Write(m.path(file), events.Trace{Header: header, Events: events.NewStream(history)})
}

// minimizeRows minimizes an imported history, which has no inputs to delete and simulate again: only reports and facts.
func (m *minimization) minimizeRows(ctx, budgetCtx context.Context, source events.Trace) error {
	history, err := source.ReadEvents()
	if err != nil {
		return err
	}
	history = slices.DeleteFunc(history, func(e events.Event) bool {
		return e.Result != nil || e.Input != nil && e.Input.Kind == events.Query && e.Input.ID.Input != m.Result.ID.Input
	})
	m.startPass("reduce reports")
	problem := m.newReductionProblem(source.Header, history)
	problem.OnImprovement = func(r mcs.ReductionOutcome) error { return m.saveRows(source.Header, r) }
	reduced, err := mcs.Reduce(budgetCtx, problem)
	m.Minimal = err == nil
	m.Reduced = err == nil
	if ignoreBudgetExpiry(ctx, budgetCtx, err) != nil {
		return err
	}
	m.startPass("verify")
	if err := m.saveVerifiedRows(ctx, source.Header, reduced); err != nil {
		return err
	}
	m.Verified = true
	return m.saveStats()
}

// saveVerifiedRows saves r without its unreferenced switches, or with them if the failure needs them.
func (m *minimization) saveVerifiedRows(ctx context.Context, header events.Header, r mcs.ReductionOutcome) error {
	trimmedHeader, trimmed := withoutUnreferencedSwitches(header, r)
	if m.saveRows(trimmedHeader, trimmed) == nil && m.verifyFile(ctx, results.CaseFile, r.RepeatCount) == nil {
		return m.writeReduced(results.ReproFile, trimmedHeader, trimmed)
	}
	if err := m.saveRows(header, r); err != nil {
		return err
	}
	if err := m.writeReduced(results.ReproFile, header, r); err != nil {
		return err
	}
	return m.verifyFile(ctx, results.CaseFile, r.RepeatCount)
}

func (m *minimization) saveRows(header events.Header, r mcs.ReductionOutcome) error {
	if err := m.writeReduced(results.CaseFile, header, r); err != nil {
		return err
	}
	m.InputsAfter = m.ReproFacts
	m.Result = r.Result
	m.Query = r.Events[len(r.Events)-1].Input
	m.Rate = cmp.Or(r.FailureRate, m.Rate)
	m.Scenario = formatRows(r.Events)
	m.reportProgress()
	return m.saveStats()
}

func withoutUnreferencedSwitches(header events.Header, r mcs.ReductionOutcome) (events.Header, mcs.ReductionOutcome) {
	isReferenced, isParent := map[string]bool{}, map[events.ID]bool{}
	for _, sw := range slices.Concat(r.Result.Truth.Switches(), r.Result.Answer.Hops.Switches()) {
		isReferenced[sw] = true
	}
	for _, e := range r.Events {
		for _, id := range e.Meta().Parents {
			isParent[id] = true
		}
		if e.Arrival != nil {
			isReferenced[e.Arrival.Report.Switch] = true
			for _, f := range e.Arrival.Report.Facts {
				isReferenced[f.Neighbor] = true
			}
		}
	}
	r.Events = slices.DeleteFunc(slices.Clone(r.Events), func(e events.Event) bool {
		if in := e.Input; in != nil && in.Kind == events.Switch {
			isReferenced[in.Switch] = isReferenced[in.Switch] || isParent[in.ID]
			return !isReferenced[in.Switch]
		}
		return false
	})
	header.Switches = slices.DeleteFunc(slices.Clone(header.Switches), func(sw string) bool { return !isReferenced[sw] })
	return header, r
}

// maxListedRows is the maximum number of rows that stats.json lists.
const maxListedRows = 1000

// formatRows returns the equivalent of a scenario for an imported history: a line for each fact, and one for the query.
// It returns "" if there are more than maxListedRows facts.
func formatRows(history []events.Event) string {
	var lines []string
	for _, e := range history {
		if e.Arrival == nil {
			continue
		}
		r := &e.Arrival.Report
		prefix := fmt.Sprintf("%s %s's %s: ", r.Time.FormatInstant(), events.Quote(r.Switch), r.DescribeKind())
		for _, f := range r.Facts {
			lines = append(lines, prefix+f.String())
			if len(lines) > maxListedRows {
				return ""
			}
		}
		if len(r.Facts) == 0 {
			lines = append(lines, prefix+"no rows")
		}
	}
	query := history[len(history)-1].Input
	return strings.Join(append(lines, query.Time.FormatInstant()+" "+query.String()), "\n") + "\n"
}
