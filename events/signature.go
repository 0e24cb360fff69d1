package events

import (
	"slices"
	"strings"
)

// Signature identifies a kind of result. Failures are grouped and minimized by signature. Files, map keys and
// Result.Signature hold its text form:
//
//	false_path/CONTEXT/CLAIM/REASON
//	false_negative/TERMINATION
//	crash/REQUEST/ERROR
//	timeout/REQUEST
//	CHECK
//	VERDICT
type Signature struct {
	Verdict Verdict // empty if Check is set
	Check   string  // the name of the check that failed

	Context PathContext // of a false_path
	Claim   string      // of a false_path: Violation.Kind
	Reason  string      // of a false_path: Violation.Reason

	Termination Termination // of a false_negative

	Request Request // of a crash or a timeout; empty in a result of format 1
	Error   string  // of a crash: the result of NormalizeError
}

// PathContext is the situation in which a tracer gave a false path.
type PathContext string

// The contexts of a false path.
const (
	PathExists   PathContext = "path"    // the answer is reached, and every true path is a different one
	NoPathExists PathContext = "no_path" // the answer is reached, and there is no true path
	PartialPath  PathContext = "stop"    // the answer is not reached
)

// String returns the text form, which ParseSignature reads.
func (s Signature) String() string {
	if s.Check != "" {
		return s.Check
	}
	text := string(s.Verdict)
	for _, part := range [...]string{string(s.Context), s.Claim, s.Reason, string(s.Termination), string(s.Request), s.Error} {
		if part != "" {
			text += "/" + part
		}
	}
	return text
}

// ParseSignature reads the text form of a signature. Missing parts are left empty, and a text that does not begin
// with a verdict is the name of a check.
func ParseSignature(text string) Signature {
	var parts [4]string
	copy(parts[:], strings.SplitN(text, "/", len(parts)))
	verdict := Verdict(parts[0])
	switch {
	case !slices.Contains(Verdicts, verdict):
		return Signature{Check: text}
	case verdict == FalsePath:
		return Signature{Verdict: verdict, Context: PathContext(parts[1]), Claim: parts[2], Reason: parts[3]}
	case verdict == FalseNegative:
		return Signature{Verdict: verdict, Termination: Termination(parts[1])}
	case verdict == Crash || verdict == Timeout:
		return Signature{Verdict: verdict, Request: Request(parts[1]), Error: parts[2]}
	}
	return Signature{Verdict: verdict}
}

// IsBareFault reports whether s is `crash` or `timeout` with no request, as format 1 recorded every fault.
// No replay produces such a signature: see Result.UpgradeSignature.
func (s Signature) IsBareFault() bool {
	return (s.Verdict == Crash || s.Verdict == Timeout) && s.Request == ""
}
