package redact

import (
	"strings"

	"github.com/falsepath/falsepath/events"
)

// ProgramPrefix starts the label of a tracer that is a program. No built-in tracer has such a name, so a trace with
// this label never selects one.
const ProgramPrefix = "program:"

// UnnamedProgram is the name of a program whose own name is unknown.
const UnnamedProgram = "unnamed"

const commandPrefix = "exec:"

// TracerLabel returns the form of a tracer's name that a shared file may contain: the name itself, unless it is
// exec:COMMAND.
func TracerLabel(tracer string) string {
	if strings.HasPrefix(tracer, commandPrefix) {
		return ProgramPrefix + UnnamedProgram
	}
	return tracer
}

// ForTracer returns the Redactor for a tracer's name. It masks nothing unless the name is exec:COMMAND.
func ForTracer(tracer string) *Redactor {
	if command, isProgram := strings.CutPrefix(tracer, commandPrefix); isProgram {
		return NewRedactor(command)
	}
	return NewRedactor()
}

// RedactAnswer redacts the error, the cause and the stderr of answer.
func (r *Redactor) RedactAnswer(answer *events.Answer) {
	answer.Error = r.Redact(answer.Error)
	answer.Cause = r.Redact(answer.Cause)
	answer.Stderr = r.Redact(answer.Stderr)
}

// RemoveCommand returns t without the tracer's command line, if its header contains one. The recorded answers are
// redacted too.
func RemoveCommand(t events.Trace) events.Trace {
	label := TracerLabel(t.Tracer)
	if label == t.Tracer {
		return t
	}
	redactor := ForTracer(t.Tracer)
	source := t.Events
	t.Tracer = label
	t.Events = func(yield func(events.Event, error) bool) {
		for event, err := range source {
			if err == nil && event.Result != nil {
				event.Result = new(*event.Result)
				redactor.RedactAnswer(&event.Result.Answer)
			}
			if !yield(event, err) {
				return
			}
		}
	}
	return t
}
