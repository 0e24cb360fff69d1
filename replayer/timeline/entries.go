package timeline

import (
	"iter"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
)

// entry is the data of one step: an input, with its result if it has one, or a report.
type entry struct {
	events.Event
	details          collector.Details        // of an input; zero in an imported trace
	status           collector.DeliveryStatus // of a report
	droppedFactCount int                      // how many facts a delivered report lost on the way
}

// changesNetwork reports whether e is an input that changed the true network.
func (e entry) changesNetwork() bool {
	return e.Input != nil && !e.details.Idle && e.Input.Kind.MayChangeNetwork()
}

// readEntries returns the entries of history. A recording has no event for a report that is held or dropped, so each
// input is applied to simulator, which supplies those. While an entry is being yielded, simulator has applied exactly
// the inputs up to that entry. simulator is nil for an imported trace.
func readEntries(history events.Stream, simulator *collector.Simulator) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		reader := entryReader{simulator: simulator, yield: yield}
		for event, err := range history {
			if err != nil {
				yield(entry{}, err)
				return
			}
			if !reader.addEvent(event) {
				return
			}
		}
		reader.finishInput()
	}
}

// entryReader converts events to entries. Each of its methods returns false if the iteration must stop.
type entryReader struct {
	simulator    *collector.Simulator
	yield        func(entry, error) bool
	pendingQuery *events.Input             // a query whose result may be the next event
	outcomes     []collector.ReportOutcome // of the latest input
	inputID      events.ID                 // of the latest input
	// droppedFactCounts has the delivered reports of outcomes that lost facts.
	droppedFactCounts map[events.ID]int
}

func (r *entryReader) addEvent(event events.Event) bool {
	switch {
	case event.Input != nil:
		return r.finishInput() && r.addInput(event.Input)
	case event.Arrival != nil:
		return r.finishQuery(nil) && r.addArrival(event.Arrival)
	}
	return r.finishQuery(event.Result)
}

func (r *entryReader) addInput(in *events.Input) bool {
	var details collector.Details
	if r.simulator != nil {
		var err error
		details, err = r.simulator.ApplyWithDetails(new(*in))
		if err != nil {
			r.yield(entry{}, err)
			return false
		}
	}
	r.outcomes = details.Reports
	r.droppedFactCounts = map[events.ID]int{}
	for i := range r.outcomes {
		if outcome := &r.outcomes[i]; outcome.Status == collector.Delivered && outcome.DroppedFactCount > 0 {
			r.droppedFactCounts[outcome.Arrival.Report.ID] = outcome.DroppedFactCount
		}
	}
	r.inputID = in.ID
	if in.Kind == events.Query {
		r.pendingQuery = in
		return true
	}
	return r.yield(entry{Input: in, details: details}, nil)
}

func (r *entryReader) addArrival(arrival *events.Arrival) bool {
	return r.yield(entry{Arrival: arrival, status: collector.Delivered, droppedFactCount: r.droppedFactCounts[arrival.Report.ID]}, nil)
}

// finishQuery yields the pending query, if there is one, with result, which may be nil.
func (r *entryReader) finishQuery(result *events.Result) bool {
	query := r.pendingQuery
	r.pendingQuery = nil
	return query == nil || r.yield(entry{Input: query, Result: result}, nil)
}

// finishInput yields what remains of the latest input: a query without a result, and each report that the input
// generated and that did not arrive.
func (r *entryReader) finishInput() bool {
	if !r.finishQuery(nil) {
		return false
	}
	for i := range r.outcomes {
		outcome := &r.outcomes[i]
		if outcome.Status == collector.Delivered || outcome.Arrival.Report.ID.Input != r.inputID.Input {
			continue
		}
		if !r.yield(entry{Arrival: &outcome.Arrival, status: outcome.Status}, nil) {
			return false
		}
	}
	return true
}
