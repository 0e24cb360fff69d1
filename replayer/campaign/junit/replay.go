package junit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/falsepath/falsepath/replayer/campaign"
)

// maxListedFailures is the number of failures of one file whose text a report has.
const maxListedFailures = 20

// File is the outcome of replaying one file.
type File struct {
	Path       string
	Seconds    float64
	QueryCount int
	NeedsQuery bool // it fails if QueryCount is 0, and is otherwise skipped

	failureCount   int
	firstSignature string
	failureTexts   []string
}

// AddFailure records a failure with signature, which text explains.
func (f *File) AddFailure(signature, text string) {
	f.failureCount++
	f.firstSignature = cmp.Or(f.firstSignature, signature)
	if len(f.failureTexts) < maxListedFailures {
		f.failureTexts = append(f.failureTexts, text)
	}
}

// Replay is the outcome of replaying files.
type Replay struct {
	Tracer       string
	Files        []File
	IsUnfinished bool  // an error or an interruption ended it
	Reason       error // the result of Criteria.CheckVerdicts
}

// WriteReplay saves to path one test for each file of r. It adds one for the whole replay only if that is unfinished, or
// does not meet criteria for a reason other than its files.
func WriteReplay(path string, r Replay, criteria campaign.Criteria) error {
	s := suite{Name: "falsepath " + r.Tracer}
	var seconds float64
	for _, f := range r.Files {
		fileCase := testCase{Name: f.Path, Class: "falsepath", Time: formatSeconds(f.Seconds)}
		switch {
		case f.failureCount > 0 && !criteria.IgnoresFailures():
			message := fmt.Sprintf("%d failed, the first with %s", f.failureCount, f.firstSignature)
			fileCase.Failure = &detail{Type: f.firstSignature, Message: message, Text: strings.Join(f.failureTexts, "\n")}
		case f.QueryCount == 0 && f.NeedsQuery && !r.IsUnfinished:
			fileCase.Failure = &detail{Type: "replay", Message: campaign.ErrNoQuery.Error()}
		case f.QueryCount == 0:
			fileCase.Skipped = &detail{Message: campaign.ErrNoQuery.Error()}
		}
		s.Cases = append(s.Cases, fileCase)
		seconds += f.Seconds
	}
	replayCase := testCase{Name: "replay", Class: "falsepath", Time: formatSeconds(0)}
	if r.IsUnfinished {
		replayCase.Error = &detail{Type: "interrupted", Message: "an error or an interruption ended the replay"}
		s.Cases = append(s.Cases, replayCase)
	} else if r.Reason != nil && !errors.Is(r.Reason, campaign.ErrFailures) {
		replayCase.Failure = &detail{Type: "replay", Message: r.Reason.Error()}
		s.Cases = append(s.Cases, replayCase)
	}
	s.Time = formatSeconds(seconds)
	return s.save(path)
}
