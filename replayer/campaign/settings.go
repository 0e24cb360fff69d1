package campaign

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
)

// Settings identifies a campaign. Its output directory resumes only with the same settings.
type Settings struct {
	Tracer string `json:"tracer"` // a label, never a command line
	// Fingerprint is catalog.Identity.Fingerprint. If it is empty, the tracer is identified by its answers alone.
	Fingerprint string `json:"tracer_fingerprint,omitzero"`
	// Against and AgainstFingerprint identify the reference tracer, if the lab compares: see [Lab.CompareWith].
	Against            string `json:"against,omitzero"`
	AgainstFingerprint string `json:"against_fingerprint,omitzero"`

	Seed      uint64          `json:"seed"` // of the first trial; trial n has the seed Seed+n
	Shard     Shard           `json:"shard,omitzero"`
	Config    generate.Config `json:"config"`
	Frozen    int             `json:"frozen,omitzero"` // if not 0, a trial is a frozen fabric and this many queries
	Rules     events.Rules    `json:"rules"`
	Expect    events.Verdict  `json:"expect,omitzero"`     // save the trials with this verdict instead of the failing ones
	KeepGoing bool            `json:"keep_going,omitzero"` // do not stop at the first finding
}

// Trace returns the history of trial n. A shard numbers its own trials from 0.
func (s *Settings) Trace(n int) events.Trace {
	return s.generateTrace(s.Seed + uint64(s.Shard.toGlobalIndex(n)))
}

// generateTrace returns the history of the trial with seed. Every trial is generated here.
func (s *Settings) generateTrace(seed uint64) (t events.Trace) {
	if s.Frozen > 0 {
		t = generate.HarnessTrace(&s.Config, seed, s.Frozen)
	} else {
		t = generate.TrialTrace(&s.Config, seed, seed-s.Seed)
	}
	t.Tracer = s.Tracer
	t.Rules = s.Rules
	return t
}

// Shard is one of Count runs that partition the trials of a run: it has every Count-th trial, starting at the 1-based
// Index. The zero value has all trials. It is a pflag.Value.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

const maxShards = 10_000

func (s Shard) isValid() bool { return 1 <= s.Index && s.Index <= s.Count && s.Count <= maxShards }

// toGlobalIndex returns the index, in the unsharded run, of the shard's trial n.
func (s Shard) toGlobalIndex(n int) int {
	if s.Count == 0 {
		return n
	}
	return n*s.Count + s.Index - 1
}

// CountTrials returns how many of a run's first trials belong to the shard.
func (s Shard) CountTrials(trials int) int {
	if s.Count == 0 {
		return trials
	}
	if trials < s.Index {
		return 0
	}
	return (trials-s.Index)/s.Count + 1
}

// Set parses a shard such as 2/4.
func (s *Shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	parsed := Shard{Index: i, Count: n}
	if indexErr != nil || countErr != nil || !parsed.isValid() {
		return fmt.Errorf("write it as I/N, such as 2/4, with I from 1 to N and N up to %d", maxShards)
	}
	*s = parsed
	return nil
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type returns the value's name in a flag's help.
func (Shard) Type() string { return "I/N" }
