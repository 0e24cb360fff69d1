package timeline

import (
	"fmt"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// builder makes a Timeline in the second pass over a trace.
type builder struct {
	Timeline
	scan       *traceScan
	view       viewport
	from, to   int // the range of entries that get a step each
	entryCount int // how many entries have been added
	latestTime events.Time

	source    elementSource
	history   elementHistory
	spans     spanTracker
	hosts     fabric.HostRegistry
	heldSteps map[events.ID]int // the step at which each report was queued
	maxFacts  int               // of one step
}

// averageFactsPerStep times Options.MaxSteps is how many facts a timeline has at most.
const averageFactsPerStep = 10

func newBuilder(header events.Header, source elementSource, scan *traceScan, options Options) *builder {
	b := &builder{
		scan: scan, source: source, spans: spanTracker{openSpans: map[events.ID]int{}}, heldSteps: map[events.ID]int{},
		view: viewport{switches: scan.selectSwitches(options.MaxSwitches), hasSwitch: map[string]bool{}, vlans: scan.selectVLANs(), queriedMACs: scan.queriedMACs},
	}
	b.from, b.to = scan.selectEntries(options.MaxSteps)
	b.maxFacts = averageFactsPerStep * options.MaxSteps / max(1, b.to-b.from)
	b.Timeline = Timeline{
		Imported: header.Imported, Switches: []string{}, TotalSwitchCount: len(scan.switches), VLANs: b.view.vlans,
		Focus: max(0, scan.focus+1-b.from), Notes: []string{},
	}
	for _, name := range b.view.switches {
		b.view.hasSwitch[name] = true
		b.Switches = append(b.Switches, quoteName(name))
	}
	if b.from == 0 {
		b.addInitialStep()
	}
	return b
}

// addEntry processes the next entry, and reports whether the timeline needs more.
func (b *builder) addEntry(e entry) bool {
	step := len(b.Steps)
	changed := b.source.observeEntry(e)
	if e.Input != nil {
		b.spans.observeInput(step, e)
		b.hosts.ObserveInput(e.Input)
	}
	b.entryCount++
	b.latestTime = e.Meta().Time
	switch {
	case b.entryCount == b.from:
		b.addInitialStep()
	case b.entryCount > b.from:
		b.Steps = append(b.Steps, b.newStep(e, changed))
		if changed {
			b.history.recordStep(step, b.source.listElements(&b.view))
		}
	}
	return b.entryCount < b.to
}

// addInitialStep adds step 0, which stands for all entries before b.from.
func (b *builder) addInitialStep() {
	step := Step{Kind: NetworkInput, Time: b.latestTime.FormatInstant(), instant: b.latestTime}
	switch {
	case b.from > len(b.scan.declarationTimes):
		step.Label = "earlier"
		step.Text = fmt.Sprintf("the first %d steps", b.from)
	case b.Imported:
		step.Label = "start"
		step.Text = "the switches are declared"
	default:
		step.Label = "build"
		step.Text = "the fabric is built"
	}
	b.Steps = append(b.Steps, step)
	b.history.recordStep(0, b.source.listElements(&b.view))
}

func (b *builder) finishTimeline() *Timeline {
	if len(b.Steps) == 0 { // the trace has become shorter since it was scanned
		b.addInitialStep()
	}
	b.Elements = append([]ElementVersion{}, b.history.versions...)
	b.Spans = b.spans.listSpans()
	if b.from > len(b.scan.declarationTimes) || b.to < b.scan.entryCount {
		b.Notes = append(b.Notes, fmt.Sprintf("This is %d of the trace's %d steps, up to %s.", b.to-b.from, b.scan.entryCount, b.latestTime.FormatInstant()))
	}
	if len(b.Switches) < b.TotalSwitchCount {
		b.Notes = append(b.Notes, fmt.Sprintf("Of %d switches, the %d nearest to the paths are drawn.", b.TotalSwitchCount, len(b.Switches)))
	}
	return &b.Timeline
}
