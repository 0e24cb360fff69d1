// Package timeline converts a trace to the data that a drawing of it needs: a step for each event and for each report
// that was held or lost, and the elements of the fabric, each with the steps at which it is drawn.
//
// A Timeline has a bounded size, whatever the size of its trace. Every name in it is quoted as in a scenario, so it
// contains no control character. Its JSON keys are those that the HTML page's scripts read.
package timeline

import "github.com/falsepath/falsepath/events"

// Timeline is a range of one trace.
type Timeline struct {
	Imported         bool             `json:"imported"` // there is no true network, so Elements come from the telemetry
	Switches         []string         `json:"switches"` // those that are drawn
	TotalSwitchCount int              `json:"all_switches"`
	VLANs            []events.VLAN    `json:"vlans"` // those that the masks of a Port cover
	Steps            []Step           `json:"steps"` // the first stands for all events before the second
	Focus            int              `json:"focus"` // the index of the step to show first: see Options
	Elements         []ElementVersion `json:"parts"`
	Spans            []Span           `json:"spans"`
	Notes            []string         `json:"notes"` // sentences that say which steps and switches are omitted
}

// Step is an event, or a report that did not arrive when it was generated.
type Step struct {
	Kind          StepKind `json:"kind"`
	ID            string   `json:"id"`
	Time          string   `json:"when"`
	Text          string   `json:"text"`
	Label         string   `json:"label"`           // a short form of Text
	Lanes         []string `json:"lanes,omitempty"` // the switches that it involves
	Host          string   `json:"host,omitzero"`   // the host that it acts on
	Facts         []string `json:"facts,omitempty"`
	GeneratedStep int      `json:"made,omitzero"` // of a late report: the index of the step at which it was generated
	Query         *Query   `json:"query,omitzero"`

	instant events.Time
}

// StepKind is the type of a step.
type StepKind string

// The kinds of step.
const (
	NetworkInput   StepKind = "change"  // an input that changes the network
	CollectorInput StepKind = "collect" // any other input, except a query
	ArrivedReport  StepKind = "arrived"
	HeldReport     StepKind = "held"
	LateReport     StepKind = "late"
	LostReport     StepKind = "lost"
	QueryStep      StepKind = "query"
)

// Query is a query with its result.
type Query struct {
	Src            string         `json:"src"`
	Dst            string         `json:"dst"`
	VLAN           events.VLAN    `json:"vlan"`
	AsOfStep       int            `json:"then"` // the index of the step whose network it asks about
	Verdict        events.Verdict `json:"verdict"`
	Expected       events.Verdict `json:"-"` // the verdict of its expect clause, if it has one
	Signature      string         `json:"signature"`
	Failed         bool           `json:"failed"`
	Reached        bool           `json:"reached"`
	Claimed        events.Path    `json:"claimed"`
	Truth          events.Path    `json:"truth"`
	OtherTruePaths []events.Path  `json:"other_true_paths,omitempty"` // the alternatives to Truth
	Claim          *Citation      `json:"claim,omitzero"`             // the row that the tracer relied on
	Witness        *Citation      `json:"witness,omitzero"`           // the newer row that contradicts it
	Explanation    []string       `json:"explanation"`
}

// Citation is a row on which a verdict depends.
type Citation struct {
	ReportID string `json:"report"` // the Step.ID of the report that gave the row
	Row      string `json:"row"`    // formatted as in Step.Facts, which lacks it if the report deletes it by omission
}

// Options selects the range of a trace that a timeline covers.
type Options struct {
	MaxSteps, MaxSwitches int
	// Prefer may be nil. The focus is the first result for which it returns true, else the first that fails, else the
	// first that a report contradicts, else the last.
	Prefer func(*events.Result) bool
	// AtEnd makes the last event the focus instead.
	AtEnd bool
}

// Build returns the timeline of t. It reads t twice: to select the steps and the switches, and to describe them.
func Build(t events.Trace, options Options) (*Timeline, error) {
	scan, err := scanTrace(t, options)
	if err != nil {
		return nil, err
	}
	entries, source := openTrace(t)
	b := newBuilder(t.Header, source, scan, options)
	for e, err := range entries {
		if err != nil {
			return nil, err
		}
		if !b.addEntry(e) {
			break
		}
	}
	return b.finishTimeline(), nil
}

// ListElementsAt returns the elements that are drawn at the step with the given index.
func (t *Timeline) ListElementsAt(step int) (elements []Element) {
	for _, version := range t.Elements {
		if version.From <= step && step < version.To {
			elements = append(elements, version.Element)
		}
	}
	return elements
}
