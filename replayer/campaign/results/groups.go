package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events/redact"
)

// Group is the failing trials that share a signature.
type Group struct {
	Signature string   `json:"signature"`
	Count     int      `json:"count"`           // of trials
	Known     bool     `json:"known,omitzero"`  // it is muted: its trials do not fail the run
	Reason    string   `json:"reason,omitzero"` // why it is not muted, if a known case has its signature or has regressed
	Seeds     []uint64 `json:"seeds,omitempty"` // of the trials that were saved
}

// CasesPerGroup is the number of a group's trials that are saved. It bounds a run's disk usage.
const CasesPerGroup = 3

// knownSampleCount is the number of a muted group's trials that are saved.
const knownSampleCount = 1

// GetCaseLimit returns the number of trials that are saved of the group with signature.
func GetCaseLimit(signature string) int {
	if IsLostSuccess(signature) {
		return 1
	}
	return CasesPerGroup
}

// Findings is the failures of a run. Each finding has a subdirectory of the run's output directory.
type Findings struct {
	Groups   []*Group   `json:"groups"`   // sorted by signature
	Findings []*Finding `json:"findings"` // sorted by trial, then by signature
}

// NewFindings returns empty Findings, whose lists are encoded as [] and not as null.
func NewFindings() Findings { return Findings{Groups: []*Group{}, Findings: []*Finding{}} }

// Validate returns an error if f, which was decoded from JSON, lacks a value that every run writes.
func (f *Findings) Validate() error {
	if index := slices.Index(f.Groups, nil); index >= 0 {
		return fmt.Errorf("groups[%d] is null", index)
	}
	if index := slices.IndexFunc(f.Findings, func(finding *Finding) bool { return finding == nil || finding.Result == nil }); index >= 0 {
		return fmt.Errorf("findings[%d] has no result", index)
	}
	return nil
}

// ListNewGroups returns the groups that fail a run: those with a trial or a Reason that are neither known nor of lost successes.
func (f *Findings) ListNewGroups() []*Group {
	return slices.DeleteFunc(slices.Clone(f.Groups), func(g *Group) bool { return g.Known || g.Count == 0 && g.Reason == "" || IsLostSuccess(g.Signature) })
}

func (f *Findings) searchGroup(signature string) (index int, found bool) {
	return slices.BinarySearchFunc(f.Groups, signature, func(g *Group, s string) int { return strings.Compare(g.Signature, s) })
}

// EnsureGroup returns the group of signature, and inserts an empty one if there is none.
func (f *Findings) EnsureGroup(signature string) *Group {
	index, found := f.searchGroup(signature)
	if !found {
		f.Groups = slices.Insert(f.Groups, index, &Group{Signature: signature})
	}
	return f.Groups[index]
}

// FindGroup returns a copy of the group of signature, which is empty if there is none.
func (f *Findings) FindGroup(signature string) Group {
	if index, found := f.searchGroup(signature); found {
		return *f.Groups[index]
	}
	return Group{Signature: signature}
}

// CountFreeSlots returns how many more cases of g are to be saved.
func (g *Group) CountFreeSlots() int {
	if g.Known {
		return knownSampleCount - len(g.Seeds)
	}
	return GetCaseLimit(g.Signature) - len(g.Seeds)
}

// Add appends finding, and adds its seed to its group. It does not change the group's count.
func (f *Findings) Add(finding *Finding) {
	group := f.EnsureGroup(finding.Signature)
	group.Seeds = append(group.Seeds, finding.Seed)
	f.Findings = append(f.Findings, finding)
}

// CountMuted returns the number of muted groups that have a trial, and the sum of their trials.
func (f *Findings) CountMuted() (groupCount, failureCount int) {
	for _, group := range f.Groups {
		if group.Known && group.Count > 0 {
			groupCount++
			failureCount += group.Count
		}
	}
	return groupCount, failureCount
}

// HasDuplicate reports whether another finding was minimized to the same case as finding or, if finding is muted, to the
// same cause.
func (f *Findings) HasDuplicate(finding *Finding) bool {
	return finding.Verified && slices.ContainsFunc(f.Findings, func(other *Finding) bool {
		isEqual := other.Scenario == finding.Scenario || finding.Muted && other.Cause == finding.Cause
		return other != finding && other.Verified && other.Signature == finding.Signature && isEqual
	})
}

// FindingDir returns the directory, below the output directory dir, of the finding with signature and seed.
func FindingDir(dir, signature string, seed uint64) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%d", SignatureFileName(signature), seed))
}

// Reopen prepares findings that were read from dir for a resumed run. It updates their paths, because dir may have
// been moved, and removes the directories of duplicates that a stopped run had only removed from the list.
func (f *Findings) Reopen(dir string) error {
	isListed := map[string]bool{}
	for _, finding := range f.Findings {
		finding.Dir = FindingDir(dir, finding.Signature, finding.Seed)
		isListed[finding.Dir] = true
	}
	for _, group := range f.Groups {
		for _, seed := range group.Seeds {
			path := FindingDir(dir, group.Signature, seed)
			if isListed[path] {
				continue
			}
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// RemoveCommand redacts the findings' answers if tracer is exec:COMMAND, and returns the label to use for tracer.
func (f *Findings) RemoveCommand(tracer string) (label string) {
	redactor := redact.ForTracer(tracer)
	for _, finding := range f.Findings {
		redactor.RedactAnswer(&finding.Result.Answer)
	}
	return redact.TracerLabel(tracer)
}
