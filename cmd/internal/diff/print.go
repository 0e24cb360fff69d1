package diff

import (
	"fmt"
	"io"

	"github.com/falsepath/falsepath/cmd/internal/listing"
	"github.com/falsepath/falsepath/events"
)

// Stats counts the pairs of two traces.
type Stats struct {
	Same    int     `json:"same"`
	Changed int     `json:"changed"`
	OnlyA   int     `json:"only_a"`
	OnlyB   int     `json:"only_b"`
	First   *Change `json:"first"` // the first difference; nil if there is none
}

// Change is a pair that is not the same, by the ids of its steps.
type Change struct {
	A       *events.ID `json:"a"`
	B       *events.ID `json:"b"`
	Differs Difference `json:"differs,omitzero"`
}

// Change returns the ids of the pair's steps, and their difference.
func (p Pair) Change() Change { return Change{getStepID(p.A), getStepID(p.B), p.Differs} }

func getStepID(s *Step) *events.ID {
	if s == nil {
		return nil
	}
	return new(s.Meta().ID)
}

// Add counts the next pair.
func (t *Stats) Add(p Pair) {
	switch {
	case p.IsSame():
		t.Same++
	case p.B == nil:
		t.OnlyA++
	case p.A == nil:
		t.OnlyB++
	default:
		t.Changed++
	}
	if t.First == nil && !p.IsSame() {
		t.First = new(p.Change())
	}
}

func (t *Stats) String() string {
	text := fmt.Sprintf("%d the same, %d changed, %d only in A, %d only in B", t.Same, t.Changed, t.OnlyA, t.OnlyB)
	switch first := t.First; {
	case first == nil:
		return text
	case first.B == nil:
		return fmt.Sprintf("%s; they first differ at %v, which only A has", text, first.A)
	case first.A == nil:
		return fmt.Sprintf("%s; they first differ at %v, which only B has", text, first.B)
	default:
		return fmt.Sprintf("%s; they first differ at %v, in its %s", text, first.A, first.Differs)
	}
}

// Printer lists pairs. Unless All is set, it folds a long run of consecutive pairs that have the same mark.
type Printer struct {
	W   io.Writer
	All bool

	mark         string // of the current run
	runLength    int
	printedSteps []*Step // every step of a short run, or the first two and the last of a long one
}

const (
	maxUnfoldedSteps = 3 // a longer run is folded
	maxPrintedFacts  = 5 // of each side of a pair
)

// Print lists the next pair: "-" is only in A, "+" only in B, and "<" and ">" are A's and B's forms of one step.
func (p *Printer) Print(pair Pair) {
	switch {
	case pair.IsSame():
		p.extendRun(" ", pair.A)
	case pair.B == nil:
		p.extendRun("-", pair.A)
	case pair.A == nil:
		p.extendRun("+", pair.B)
	default:
		p.Flush()
		p.printChanged(pair)
	}
}

func (p *Printer) extendRun(mark string, step *Step) {
	if mark != p.mark || p.All {
		p.Flush()
	}
	p.mark = mark
	p.printedSteps = append(p.printedSteps[:min(p.runLength, maxUnfoldedSteps-1)], step)
	p.runLength++
}

// Flush prints the current run.
func (p *Printer) Flush() {
	for i, step := range p.printedSteps {
		if i == 1 && p.runLength > maxUnfoldedSteps {
			fmt.Fprintf(p.W, "%s ... %d more\n", p.mark, p.runLength-2)
		} else {
			p.printEvents(p.mark, step.Events[:1])
		}
	}
	p.runLength = 0
	p.printedSteps = p.printedSteps[:0]
}

// printChanged prints both steps of pair. If the inputs or their times differ, it omits the arrivals and results.
func (p *Printer) printChanged(pair Pair) {
	if pair.Differs == InInput || pair.Differs == InTime {
		p.printEvents("<", pair.A.Events[:1])
		p.printEvents(">", pair.B.Events[:1])
		return
	}
	onlyA, onlyB := pair.ListUniqueFacts()
	p.printEvents("<", pair.A.Events)
	p.printFacts("<", onlyA)
	p.printEvents(">", pair.B.Events)
	p.printFacts(">", onlyB)
}

func (p *Printer) printEvents(mark string, list []events.Event) {
	for _, e := range list {
		fmt.Fprintln(p.W, mark, listing.FormatEvent(e))
	}
}

func (p *Printer) printFacts(mark string, observations []events.Observation) {
	for i, observation := range observations {
		if i == maxPrintedFacts && !p.All {
			fmt.Fprintf(p.W, "%-28s... %d more\n", mark, len(observations)-i)
			return
		}
		fmt.Fprintf(p.W, "%-28s%s: %v\n", mark, events.Quote(observation.Switch), observation.Fact)
	}
}
