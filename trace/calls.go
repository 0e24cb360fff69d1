package trace

import (
	"context"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Op is the operation of a Call.
type Op = events.Request

// The operations.
const (
	Reset  = events.ResetRequest
	Ingest = events.IngestRequest
	Query  = events.QueryRequest
	Reboot = events.RebootRequest
)

// Call is one request to a tracer that processes one step at a time. Only the field that Op needs is set.
type Call struct {
	Op       Op
	Switches []string
	Reports  []*events.Report
	Question *events.Question
}

// Calls converts s to requests. Consecutive reports share one ingest request.
func (s Script) Calls() (calls []Call) {
	if !s.Continues {
		calls = append(calls, Call{Op: Reset, Switches: s.Switches})
	}
	for _, step := range s.Steps {
		switch last := len(calls) - 1; {
		case step.Question != nil:
			calls = append(calls, Call{Op: Query, Question: step.Question})
		case step.Reboot:
			calls = append(calls, Call{Op: Reboot})
		case last >= 0 && calls[last].Op == Ingest:
			calls[last].Reports = append(calls[last].Reports, step.Report)
		default:
			calls = append(calls, Call{Op: Ingest, Reports: []*events.Report{step.Report}})
		}
	}
	return calls
}

// IngestCalls returns the calls that reset a tracer and ingest the reports of s, without its queries.
func (s Script) IngestCalls() []Call {
	s.Continues = false
	return slices.DeleteFunc(s.Calls(), func(call Call) bool { return call.Op == Query })
}

// Caller implements Player.Play on top of Run. It repeats a fault as the only answer of each script that continues the
// failed history, so the fault is attributed to the history's next question.
type Caller struct {
	// Run executes calls in order, and returns an answer for each query. If a call fails, Run stops and appends an
	// answer with the fault. The next call after a fault is always a reset.
	Run   func(ctx context.Context, calls []Call) ([]events.Answer, error)
	fault events.Answer // of the previous script, if it had one
}

// Play implements Player.
func (c *Caller) Play(ctx context.Context, scripts []Script) (answers [][]events.Answer, err error) {
	answers = make([][]events.Answer, len(scripts))
	for i, script := range scripts {
		answers[i], err = c.playScript(ctx, script)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (c *Caller) playScript(ctx context.Context, script Script) (answers []events.Answer, err error) {
	if script.Continues && c.fault.Fault != "" {
		answers = []events.Answer{c.fault}
	} else {
		answers, err = c.Run(ctx, script.Calls())
	}
	if err != nil {
		return nil, err
	}
	c.fault = events.Answer{}
	if len(answers) > 0 && answers[len(answers)-1].Fault != "" {
		c.fault = answers[len(answers)-1]
	}
	return answers, nil
}
