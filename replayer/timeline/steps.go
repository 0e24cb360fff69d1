package timeline

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/invariants"
)

// maxTruePaths is how many true paths a Query has at most, including Truth.
const maxTruePaths = 16

// newStep returns the step of e, which is the next one. changed is whether e changed the elements.
func (b *builder) newStep(e entry, changed bool) (step Step) {
	if e.Input != nil {
		step = b.newInputStep(e, changed)
	} else {
		step = b.newReportStep(e)
	}
	step.ID = e.Meta().ID.String()
	step.instant = e.Meta().Time
	step.Time = step.instant.FormatInstant()
	return step
}

func (b *builder) newInputStep(e entry, changed bool) Step {
	in := e.Input
	step := Step{Kind: CollectorInput, Text: in.String(), Label: string(in.Kind)}
	for _, name := range []string{in.Switch, in.Peer} {
		if name != "" {
			step.Lanes = append(step.Lanes, quoteName(name))
		}
	}
	switch {
	case in.Kind == events.Query:
		step.Kind = QueryStep
		if e.Result != nil {
			step.Query = b.newQuery(in, e.Result)
		}
	case changed:
		step.Kind = NetworkInput
		if in.Host != "" {
			step.Host = quoteName(in.Host)
			step.Label += " " + step.Host
		}
	}
	return step
}

func (b *builder) newReportStep(e entry) Step {
	report := &e.Arrival.Report
	step := Step{Kind: ArrivedReport, Text: e.Arrival.String(), Label: "report", Lanes: []string{quoteName(report.Switch)}, Facts: b.formatFacts(report.Facts)}
	if report.Tables != events.AllTables {
		step.Label = report.Tables.String()
	}
	delay := e.Arrival.Time - e.Arrival.GeneratedAt
	heldStep, wasHeld := b.heldSteps[report.ID]
	switch {
	case e.status == collector.Held:
		step.Kind = HeldReport
		b.heldSteps[report.ID] = len(b.Steps)
	case e.status == collector.Dropped:
		step.Kind = LostReport
	case wasHeld || delay >= events.Second: // real telemetry always has a small delay
		step.Kind = LateReport
		step.GeneratedStep = cmp.Or(heldStep, b.findStepAt(e.Arrival.GeneratedAt))
		step.Label = delay.String() + " late"
	}
	if e.status != collector.Delivered {
		step.Label = string(step.Kind)
		step.Text = fmt.Sprintf("%s's %s is %s", quoteName(report.Switch), report.DescribeKind(), step.Kind)
	} else if e.droppedFactCount > 0 {
		step.Label = fmt.Sprintf("%d dropped", e.droppedFactCount)
		step.Text += fmt.Sprintf(", %d dropped on the way", e.droppedFactCount)
	}
	return step
}

// formatFacts formats up to b.maxFacts of facts.
func (b *builder) formatFacts(facts []events.Fact) (lines []string) {
	for i, fact := range facts {
		if i == b.maxFacts {
			return append(lines, fmt.Sprintf("and %d more", len(facts)-i))
		}
		lines = append(lines, b.formatFact(fact))
	}
	return lines
}

// formatFact formats fact. A mac row is followed by the name of its host.
func (b *builder) formatFact(fact events.Fact) string {
	if name, found := b.hosts.LookupName(fact.MAC); found {
		return fact.String() + "  # " + quoteName(name)
	}
	return fact.String()
}

func (b *builder) newQuery(in *events.Input, result *events.Result) *Query {
	query := &Query{
		VLAN: result.Question.VLAN, AsOfStep: len(b.Steps), Verdict: result.Verdict, Expected: in.Expect,
		Signature: events.SanitizeText(result.Signature), Failed: result.Failed, Reached: result.Answer.Termination == events.Reached,
		Claimed: quotePath(result.Answer.Hops), Truth: quotePath(result.Truth), Explanation: invariants.Explain(in, result),
	}
	for _, path := range result.TruePaths {
		if len(query.OtherTruePaths) < maxTruePaths-1 && !path.HasSameSwitches(result.Truth) {
			query.OtherTruePaths = append(query.OtherTruePaths, quotePath(path))
		}
	}
	query.Src, query.Dst = in.FormatHosts()
	if in.AsOf() < in.Time {
		query.AsOfStep = b.findStepAt(in.AsOf())
	}
	if violation := result.Violation; violation != nil && violation.Witness != nil {
		query.Claim = &Citation{violation.Claim.Report.String(), b.formatFact(violation.Claim.Fact)}
		query.Witness = &Citation{violation.Witness.Report.String(), b.formatFact(violation.Witness.Fact)}
	}
	return query
}

// findStepAt returns the index of the last step whose time is at most instant, or 0 if there is none.
func (b *builder) findStepAt(instant events.Time) int {
	return max(0, sort.Search(len(b.Steps), func(i int) bool { return b.Steps[i].instant > instant })-1)
}

func quotePath(path events.Path) events.Path {
	quoted := make(events.Path, len(path))
	for i, hop := range path {
		quoted[i] = events.Hop{Switch: quoteName(hop.Switch), In: quoteName(hop.In), Out: quoteName(hop.Out)}
	}
	return quoted
}
