package events

import (
	"errors"
	"fmt"
	"slices"
)

// Limits on the size of a trace, far above real use.
const (
	MaxSwitches = 100_000
	MaxHosts    = 100_000
)

// Validate checks an event that was read from a file, without regard to the other events.
func (e Event) Validate() error {
	if err := e.validateFields(); err != nil {
		return fmt.Errorf("event %v: %w", e.Meta().ID, err)
	}
	return nil
}

func (e Event) validateFields() error {
	if err := checkTimes(e.Meta().Time); err != nil {
		return err
	}
	id := e.Meta().ID
	switch {
	case e.Input != nil && id.Class == InputClass:
		return e.Input.validate()
	case e.Arrival != nil && id.IsArrival():
		return e.Arrival.validate()
	case e.Result != nil && id.Class == ResultClass:
		return e.Result.validate()
	}
	return errors.New("its id is that of another class of event")
}

func (r *Result) validate() error {
	if !slices.Contains(Verdicts, r.Verdict) {
		return fmt.Errorf("unknown verdict %.40q", r.Verdict)
	}
	if termination := r.Answer.Termination; termination != "" && !slices.Contains(Terminations, termination) {
		return fmt.Errorf("unknown termination %.40q", termination)
	}
	if request := r.Answer.Request; request != "" && !slices.Contains(Requests, request) {
		return fmt.Errorf("unknown request %.40q", request)
	}
	if v := r.Violation; v != nil && (v.Claim.Fact.Table >= TableCount || v.Witness != nil && v.Witness.Fact.Table >= TableCount) {
		return errors.New("unknown table")
	}
	return checkTimes(r.Question.Now, r.Question.AsOf)
}
