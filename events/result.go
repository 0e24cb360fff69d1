package events

import (
	"slices"
	"strings"
)

// Question is a query as the tracer receives it.
type Question struct {
	Now  Time `json:"now"`
	AsOf Time `json:"as_of"`
	Src  MAC  `json:"src"`
	Dst  MAC  `json:"dst"`
	VLAN VLAN `json:"vlan"`
}

// Termination is how a tracer's walk ended.
type Termination string

// The terminations.
const (
	Reached  Termination = "reached"
	Flood    Termination = "flood"
	Blocked  Termination = "blocked"
	DeadEnd  Termination = "dead_end"
	Loop     Termination = "loop"
	MaxHops  Termination = "max_hops"
	NoSource Termination = "no_source"
	Conflict Termination = "conflict"
)

// Terminations lists every termination.
var Terminations = []Termination{Reached, Flood, Blocked, DeadEnd, Loop, MaxHops, NoSource, Conflict}

// ParseTermination reads the name of a termination, in any letter case.
func ParseTermination(text string) (Termination, error) {
	return parseEnum("termination", text, Terminations)
}

// Hop is the ingress and egress port of a frame on one switch.
type Hop struct {
	Switch string `json:"switch"`
	In     string `json:"in"`
	Out    string `json:"out"`
}

// Path is the hops from a source to a destination.
type Path []Hop

// Switches returns the name of each hop's switch. The slice is never nil.
func (p Path) Switches() []string {
	names := make([]string, len(p))
	for i, hop := range p {
		names[i] = hop.Switch
	}
	return names
}

// HasSameSwitches reports whether two paths cross the same switches in the same order.
func (p Path) HasSameSwitches(other Path) bool {
	return slices.EqualFunc(p, other, func(a, b Hop) bool { return a.Switch == b.Switch })
}

func (p Path) String() string {
	names := make([]string, len(p))
	for i, hop := range p {
		names[i] = Quote(hop.Switch)
	}
	return "[" + strings.Join(names, " ") + "]"
}

// Request is an operation that a tracer is asked to perform.
type Request string

// The requests.
const (
	HelloRequest  Request = "hello"
	ResetRequest  Request = "reset"
	IngestRequest Request = "ingest"
	QueryRequest  Request = "query"
	RebootRequest Request = "reboot"
)

// Requests lists every request.
var Requests = []Request{HelloRequest, ResetRequest, IngestRequest, QueryRequest, RebootRequest}

// Answer is a tracer's reply to a question, or the fault that prevented a reply.
type Answer struct {
	Termination Termination `json:"termination,omitzero"`
	Hops        Path        `json:"hops,omitempty"`
	Fault       Verdict     `json:"fault,omitzero"`   // Crash or Timeout
	Request     Request     `json:"request,omitzero"` // the request during which the fault occurred
	Error       string      `json:"error,omitzero"`   // the full message of the fault
	Cause       string      `json:"cause,omitzero"`   // the tracer's own message, if Error has more context or lacks it
	Stderr      string      `json:"stderr,omitzero"`  // the end of what the tracer's process logged
}

// Verdict is the classification of an answer.
type Verdict string

// The verdicts.
const (
	Success         Verdict = "success"
	FalsePath       Verdict = "false_path"
	StalePath       Verdict = "stale_path"
	FalseNegative   Verdict = "false_negative"
	BlindTruncation Verdict = "blind_truncation"
	Degenerate      Verdict = "degenerate"
	Crash           Verdict = "crash"
	Timeout         Verdict = "timeout"
	Unjudged        Verdict = "unjudged" // a query of an imported trace that states no truth, or has an UnjudgedCause
)

// Verdicts lists every verdict.
var Verdicts = []Verdict{Success, FalsePath, StalePath, FalseNegative, BlindTruncation, Degenerate, Crash, Timeout, Unjudged}

// ParseVerdict reads the name of a verdict, in any letter case.
func ParseVerdict(text string) (Verdict, error) { return parseEnum("verdict", text, Verdicts) }

// Result is an answer with its verdict. Its parents are the query, then the arrivals that the verdict cites.
type Result struct {
	Meta
	Question Question `json:"question"`
	Answer   Answer   `json:"answer"`
	Truth    Path     `json:"truth,omitempty"`
	// TruePaths is every true path if there are several. Truth is then the one that the answer names, or else the first.
	TruePaths []Path     `json:"true_paths,omitempty"`
	Verdict   Verdict    `json:"verdict"`
	Signature string     `json:"signature"`       // the text form of a Signature
	Failed    bool       `json:"failed,omitzero"` // it fails the run
	Violation *Violation `json:"broken,omitzero"` // why a false_path is one, or what contradicts an unjudged path
	// Notes is the part of a failure's explanation that depends on the reports. A recording of format 1 or 2 has none.
	Notes []Note `json:"notes,omitempty"`
}

// Note is one line of an explanation. Its text names no event id, so it stays valid when events are renumbered.
type Note struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// ListTruePaths returns every true path, or nil if there is none.
func (r *Result) ListTruePaths() []Path {
	if r.TruePaths == nil && r.Truth != nil {
		return []Path{r.Truth}
	}
	return r.TruePaths
}

// MapIDs returns a copy of the result in which every event id is replaced by mapID(id).
func (r Result) MapIDs(mapID func(ID) ID) *Result {
	r.ID = mapID(r.ID)
	r.Parents = slices.Clone(r.Parents)
	for i, id := range r.Parents {
		r.Parents[i] = mapID(id)
	}
	if r.Violation != nil && r.Violation.Witness != nil {
		violation, witness := *r.Violation, *r.Violation.Witness
		violation.Claim.Report = mapID(violation.Claim.Report)
		witness.Report = mapID(witness.Report)
		violation.Witness = &witness
		r.Violation = &violation
	}
	return &r
}

// Violation is the first claim of a path that is false and that the delivered reports contradict or do not support.
type Violation struct {
	Kind    string       `json:"kind"` // src, dst, mac, lldp, port, stp or hairpin
	Reason  string       `json:"way"`  // unsupported, superseded or elsewhere
	Claim   Observation  `json:"claim"`
	Witness *Observation `json:"witness,omitzero"` // nil if the claim is unsupported
}

// Observation is the value of one row of a switch, and the report that gave it, if any did.
type Observation struct {
	Switch string `json:"switch"`
	Fact   Fact   `json:"fact"`
	Report ID     `json:"report,omitzero"`
	Source Source `json:"source,omitzero"`
	Time   Time   `json:"time"` // by the device's clock
}
