package replayer

import (
	"errors"
	"fmt"

	"github.com/falsepath/falsepath/events"
)

// CheckSupported returns an [UnsupportedInputError] if a tracer with the given limits would not receive every report and
// reboot that precedes a query of t. A caller that concludes from a replay that a failure is fixed must call it first.
func CheckSupported(t events.Trace, limits events.Limits) error {
	r, err := newRun(0, t.Header, limits)
	if err != nil {
		return err
	}
	for e, err := range t.Events {
		if err != nil {
			return err
		}
		if err := r.checkEvent(e); err != nil {
			return err
		}
		if e.Input != nil && e.Input.Kind == events.Query && r.omission != nil {
			return newInputError(e.Input, r.omission)
		}
	}
	return nil
}

// checkEvent returns an error if e, the next event of the history, can be neither replayed nor omitted. Reports and
// reboots that r.limits exclude can be omitted, unless a later query has an expectation, which may depend on them.
func (r *run) checkEvent(e events.Event) error {
	if a := e.Arrival; a != nil && !r.limits.SupportsSource(a.Report.Source) {
		r.recordOmission("no_"+string(a.Report.Source), "has", fmt.Sprintf("%s report %v", a.Report.Source, a.ID))
	}
	in := e.Input
	if in == nil {
		return nil
	}
	if in.Kind == events.Reboot && !r.limits.Reboots {
		r.recordOmission("reboots", "does not have", fmt.Sprintf("the reboot at input %v", in.ID))
	}
	if err := r.checkInput(in); err != nil {
		return newInputError(in, err)
	}
	return nil
}

// recordOmission stores in r.omission the first event that the tracer does not get.
func (r *run) recordOmission(limit, verb, event string) {
	if r.omission == nil {
		r.omission = UnsupportedInputError{limit, fmt.Sprintf("the query cannot be checked without %s: the tracer %s %s", event, verb, limit)}
	}
}

func (r *run) checkInput(in *events.Input) error {
	switch capability := r.limits.MissingCapability(in); {
	case r.imported && in.Kind != events.Switch && in.ImportedQuery == nil:
		return errors.New("an imported trace has only switches and stated queries")
	case !r.imported && in.ImportedQuery != nil:
		return errors.New("only an imported trace has stated queries")
	case capability != "":
		return UnsupportedInputError{string(capability), "the tracer does not say that it takes " + string(capability)}
	case r.limits.WallClock && in.NeedsVirtualTime():
		return UnsupportedInputError{"wall_clock", "it needs virtual time, and the tracer has wall_clock"}
	case in.Kind == events.Query && !r.limits.SupportsInput(in):
		return UnsupportedInputError{"no_past", "the query is about the past, and the tracer has no_past"}
	case in.Expect != "":
		return r.omission
	}
	return nil
}

// checkSkippedEvent returns an error if e, which follows the fault that ended the history, has an expectation and
// that fault does not fail the run.
func (r *run) checkSkippedEvent(e events.Event) error {
	if e.Input == nil || e.Input.Expect == "" || r.fault.Failed {
		return nil
	}
	return newInputError(e.Input, UngradedExpectationError{r.fault})
}
