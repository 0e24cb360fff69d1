package events

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// The versions that this release writes. It reads these and all earlier ones.
const (
	FormatVersion = 3 // of the encodings
	ModelVersion  = 2 // of the rules by which inputs determine the true network
)

// Header says how a trace was made and how its answers are graded.
type Header struct {
	// Model is the ModelVersion that the trace was recorded with, if that is an earlier one than this release's, or 0.
	Model  int64  `json:"-"`
	Tracer string `json:"tracer,omitzero"` // a label only: nothing in a trace is ever executed
	Seed   uint64 `json:"seed,omitzero"`
	Rules
	Generated  bool     `json:"generated,omitzero"`  // the generator chose the names, so the minimizer may change them
	Imported   bool     `json:"imported,omitzero"`   // the arrivals are real telemetry, and each query is an ImportedQuery
	Regression bool     `json:"regression,omitzero"` // the history is a regression case: a tracer failed on it, and was fixed
	Switches   []string `json:"switches"`            // the tracer's inventory
	// Aliases is set in an imported trace whose reports keep their original spellings. The tracer gets those, and
	// the checker resolves them.
	Aliases []Alias `json:"aliases,omitempty"`
}

// Rules are the settings that determine verdicts. The zero value means the defaults.
type Rules struct {
	FailOn []Verdict `json:"fail_on,omitempty"`
	Checks []string  `json:"checks,omitempty"`
	MaxAge int64     `json:"max_age_ms,omitzero"`
}

// GetModelVersion returns the version of the model that the trace is recorded with.
func (h Header) GetModelVersion() int64 { return cmp.Or(h.Model, ModelVersion) }

// Normalize checks a header that was read from a file, and converts the verdicts of FailOn to lower case.
func (h *Header) Normalize() error {
	if len(h.Switches) > MaxSwitches {
		return fmt.Errorf("the header lists %d switches, and the limit is %d", len(h.Switches), MaxSwitches)
	}
	for i, name := range h.FailOn {
		verdict, err := ParseVerdict(string(name))
		if err != nil {
			return err
		}
		h.FailOn[i] = verdict
	}
	return checkNames(h.Switches)
}

// parseComment sets a field from a scenario comment such as "# tracer: baseline". It ignores any other comment.
func (h *Header) parseComment(line string) (err error) {
	key, value, isSetting := strings.Cut(strings.TrimLeft(line, "# \t"), ":")
	if !isSetting {
		return nil
	}
	value = strings.TrimSpace(value)
	items := strings.Fields(strings.ReplaceAll(strings.ToLower(value), ",", " "))
	switch strings.ToLower(strings.TrimSpace(key)) {
	case "tracer":
		h.Tracer = value
	case "seed":
		h.Seed, _ = strconv.ParseUint(value, 10, 64) // the seed is informational, so any text is allowed
	case "names":
		h.Generated = strings.EqualFold(value, "generated")
	case "regression":
		h.Regression = true
	case "checks":
		h.Checks = items
	case "fail-on":
		h.FailOn, err = ParseVerdicts(items)
	case "max-age":
		var maxAge Time
		maxAge, err = ParseTime(strings.ToLower(value))
		h.MaxAge = int64(maxAge)
	}
	return err
}

// FormatComments returns the header as the comment lines that begin a scenario.
func (h Header) FormatComments() string {
	var text strings.Builder
	writeIf := func(isSet bool, key, value string) {
		if isSet {
			text.WriteString("# " + key + ": " + strings.ReplaceAll(SanitizeText(value), "\n", " ") + "\n")
		}
	}
	writeIf(h.Regression, "regression", "this case failed, and the failure is fixed")
	writeIf(h.Tracer != "", "tracer", h.Tracer)
	writeIf(h.Seed != 0, "seed", strconv.FormatUint(h.Seed, 10))
	writeIf(h.Generated, "names", "generated")
	writeIf(len(h.Checks) > 0, "checks", Join(h.Checks, ","))
	writeIf(len(h.FailOn) > 0, "fail-on", Join(h.FailOn, ","))
	writeIf(h.MaxAge != 0, "max-age", Time(h.MaxAge).String())
	return text.String()
}

// ParseVerdicts reads a list of verdict names, in any letter case.
func ParseVerdicts(names []string) ([]Verdict, error) {
	var verdicts []Verdict
	for _, name := range names {
		verdict, err := ParseVerdict(name)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}
