package console

import (
	"cmp"
	"slices"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
)

// history is the events of a trace, and the console's position among them.
type history struct {
	header         events.Header
	entries        []entry
	position       int // how many entries have happened
	evaluatedCount int // the queries among this many entries have been given to the tracer
}

// entry is an input or an arrival. The entry of a query holds its results.
type entry struct {
	events.Event
	continuesStep bool // it is an arrival that the preceding input caused
	recorded      *events.Result
	result        *events.Result // nil until it is evaluated, and if the tracer was not asked
}

// A history's weight estimates its memory: 1 for each fact, and entryWeight for each event.
const (
	maxHistoryWeight = 20_000_000 // about 2 GB
	entryWeight      = 5
)

func loadHistory(t events.Trace) (*history, error) {
	h := &history{header: t.Header}
	weight := 0
	var stepInput *events.Input
	for e, err := range t.Events {
		switch last := len(h.entries) - 1; {
		case err != nil:
			return nil, err
		case e.Result == nil:
			continuesStep := dag.BelongsTo(e, stepInput)
			if !continuesStep {
				stepInput = e.Input
			}
			h.entries = append(h.entries, entry{Event: e, continuesStep: continuesStep})
		case last >= 0 && h.entries[last].isQuery() && h.entries[last].Input.ID.Input == e.Result.ID.Input:
			h.entries[last].recorded = e.Result
		}
		weight += entryWeight
		if e.Arrival != nil {
			weight += len(e.Arrival.Report.Facts)
		}
		if weight > maxHistoryWeight {
			return nil, newUsageError("the console can hold this trace only up to %v: open less with --upto, or minimize it first", e.Meta().Time.FormatInstant())
		}
	}
	return h, nil
}

func (e entry) isQuery() bool  { return e.Input != nil && e.Input.Kind == events.Query }
func (e entry) isFailed() bool { return e.result != nil && e.result.Failed }

func (e entry) getOutcome() replayer.Outcome {
	return replayer.Outcome{Query: e.Input, Result: e.result, Recorded: e.recorded}
}

// findStepEnd returns the first position, from position on, that is between two steps.
func (h *history) findStepEnd(position int) int {
	for position < len(h.entries) && h.entries[position].continuesStep {
		position++
	}
	return position
}

// findStepStart returns the start of the step that contains the entry before position.
func (h *history) findStepStart(position int) int {
	start := max(0, position-1)
	for start > 0 && h.entries[start].continuesStep {
		start--
	}
	return start
}

// findLastEntry returns the index of the last entry before the position that satisfies predicate, or -1.
func (h *history) findLastEntry(predicate func(entry) bool) int {
	for i, e := range slices.Backward(h.entries[:h.position]) {
		if predicate(e) {
			return i
		}
	}
	return -1
}

// getLastInput returns the last input before the position, or nil.
func (h *history) getLastInput() *events.Input {
	if i := h.findLastEntry(func(e entry) bool { return e.Input != nil }); i >= 0 {
		return h.entries[i].Input
	}
	return nil
}

func (h *history) getCurrentTime() events.Time {
	if h.position == 0 {
		return 0
	}
	return h.entries[h.position-1].Meta().Time
}

// getPrefixTrace returns the history up to the position, without results.
func (h *history) getPrefixTrace() events.Trace {
	return events.Trace{Header: h.header, Events: newEntryStream(h.entries[:h.position])}
}

// getFullTrace returns the whole history, with the results that have been evaluated.
func (h *history) getFullTrace() events.Trace {
	var results []*events.Result
	for _, e := range h.entries {
		if e.result != nil {
			results = append(results, e.result)
		}
	}
	return replayer.WithResults(events.Trace{Header: h.header, Events: newEntryStream(h.entries)}, results)
}

func newEntryStream(entries []entry) events.Stream {
	return func(yield func(events.Event, error) bool) {
		for _, e := range entries {
			if !yield(e.Event, nil) {
				return
			}
		}
	}
}

// truncateAtPosition deletes the entries after the position. Copies of h keep them.
func (h *history) truncateAtPosition() {
	h.entries = slices.Clone(h.entries[:h.position])
	h.evaluatedCount = min(h.evaluatedCount, h.position)
	h.header.Switches = []string{}
	for _, e := range h.entries {
		if e.Input != nil && e.Input.DeclaresManagedSwitch() {
			h.header.Switches = append(h.header.Switches, e.Input.Switch)
		}
	}
}

// appendInput appends in and its arrivals, moves the position to the end, and updates the header. It reports whether
// the header changed in a way that a replay depends on: its inventory or its model version.
func (h *history) appendInput(in *events.Input, arrivals []events.Arrival) (needsNewReplay bool) {
	h.entries = append(h.entries, entry{Input: in})
	for i := range arrivals {
		h.entries = append(h.entries, entry{Arrival: &arrivals[i], continuesStep: true})
	}
	h.position = len(h.entries)
	h.header.Seed = 0 // no seed generates this history
	if in.Kind == events.Switch || in.Kind == events.Host || in.Kind == events.Endpoint {
		h.header.Generated = false // the user chose a name
	}
	if in.DeclaresManagedSwitch() {
		h.header.Switches = append(h.header.Switches, in.Switch)
		needsNewReplay = true
	}
	if !events.NewModelLimits(h.header.GetModelVersion()).SupportsInput(in) {
		h.header.Model = 0 // this release's
		needsNewReplay = true
	}
	return needsNewReplay
}

// listDeclaredNames returns, in order, the switches or the hosts that are declared before the position. kind is
// events.Switch or events.Host.
func (h *history) listDeclaredNames(kind events.Kind) (names []string) {
	for _, e := range h.entries[:h.position] {
		if e.Input != nil && e.Input.Kind == kind {
			names = append(names, cmp.Or(e.Input.Host, e.Input.Switch))
		}
	}
	return names
}
