package trace

import (
	"context"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// Tracer is a tracer that takes one step at a time. An error or a panic is graded as a crash, and
// context.DeadlineExceeded as a timeout. If it has a method Close() error, that is called at the end.
type Tracer interface {
	// Reset discards all state, and starts a history whose inventory is switches.
	Reset(ctx context.Context, switches []string) error
	// Ingest stores reports, which are in order of arrival. It must not modify them.
	Ingest(ctx context.Context, reports []*events.Report) error
	// Query answers q from the reports ingested so far.
	Query(ctx context.Context, q events.Question) (events.Answer, error)
}

// Rebooter is a Tracer that can be tested on reboots.
type Rebooter interface {
	// Reboot discards in-memory state, and keeps persistent state.
	Reboot(ctx context.Context) error
}

// Stepwise returns a Player that runs scripts on tracer. It sets info.Limits.Reboots if tracer is a Rebooter.
func Stepwise(info Info, tracer Tracer) Player {
	_, info.Limits.Reboots = tracer.(Rebooter)
	s := &stepwise{info: info, tracer: tracer}
	s.Run = s.run
	return s
}

type stepwise struct {
	Caller
	info   Info
	tracer Tracer
}

func (s *stepwise) Info() Info { return s.info }

func (s *stepwise) Close() error {
	if closer, ok := s.tracer.(interface{ Close() error }); ok {
		return closer.Close()
	}
	return nil
}

func (s *stepwise) run(ctx context.Context, calls []Call) (answers []events.Answer, _ error) {
	for _, call := range calls {
		answer, err := s.call(ctx, call)
		if err != nil {
			return append(answers, NewFaultAnswer(RequestError{Request: call.Op, Err: err})), nil //nolint:nilerr // the tracer's error is an answer
		}
		if call.Op == Query {
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

func (s *stepwise) call(ctx context.Context, call Call) (answer events.Answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	switch call.Op {
	case Reset:
		return answer, s.tracer.Reset(ctx, call.Switches)
	case Ingest:
		return answer, s.tracer.Ingest(ctx, call.Reports)
	case Reboot:
		return answer, s.tracer.(Rebooter).Reboot(ctx)
	}
	answer, err = s.tracer.Query(ctx, *call.Question)
	if err != nil {
		return answer, err
	}
	answer.Termination, err = events.ParseTermination(string(answer.Termination))
	return answer, err
}
