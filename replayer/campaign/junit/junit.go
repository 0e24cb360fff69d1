// Package junit writes the outcome of a campaign or a replay in the XML that CI systems display.
package junit

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

type suite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Time     string     `xml:"time,attr"` // seconds; the schemas allow at most three decimals
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Time    string  `xml:"time,attr"`
	Error   *detail `xml:"error"`
	Failure *detail `xml:"failure"`
	Skipped *detail `xml:"skipped"`
}

type detail struct {
	Type    string `xml:"type,attr,omitempty"` // required on a failure or an error
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Write saves to path one test for the campaign and one for each group. The campaign's test is an error if the run is
// unfinished, and fails if the run does not meet criteria for a reason other than its groups. A muted group is
// skipped, and so are lost successes within their limit.
func Write(path string, r *campaign.Report, criteria campaign.Criteria) error {
	s := suite{Name: "falsepath " + r.Tracer, Time: formatSeconds(r.Seconds)}
	campaignCase := testCase{Name: "campaign", Class: "falsepath", Time: s.Time}
	reason := r.Check(criteria)
	_, isLossTooHigh := errors.AsType[*campaign.SuccessLossError](reason)
	if r.StopReason == campaign.StopUnfinished {
		campaignCase.Error = &detail{Type: "interrupted", Message: fmt.Sprintf("the run was interrupted after %d trials", r.Trials)}
	} else if reason != nil && !errors.Is(reason, campaign.ErrFailures) {
		campaignCase.Failure = &detail{Type: "campaign", Message: reason.Error()}
	}
	s.Cases = append(s.Cases, campaignCase)
	for _, g := range r.Groups {
		groupCase := testCase{Name: g.Signature, Class: "falsepath", Time: "0.000"}
		message := fmt.Sprintf("in %d of %d trials", g.Count, r.Trials)
		if g.Reason != "" {
			message += "; " + g.Reason
		}
		if g.Known || results.IsLostSuccess(g.Signature) && !isLossTooHigh {
			groupCase.Skipped = &detail{Message: message}
		} else if !criteria.IgnoresFailures() {
			groupCase.Failure = &detail{Type: g.Signature, Message: message, Text: describeCases(r, g)}
		}
		s.Cases = append(s.Cases, groupCase)
	}
	return s.save(path)
}

func formatSeconds(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }

// save counts the tests of s, and writes it to path.
func (s suite) save(path string) error {
	s.Tests = len(s.Cases)
	for _, c := range s.Cases {
		switch {
		case c.Error != nil:
			s.Errors++
		case c.Failure != nil:
			s.Failures++
		case c.Skipped != nil:
			s.Skipped++
		}
	}
	return files.Create(path, func(w io.Writer) error {
		text, err := xml.MarshalIndent(s, "", "  ")
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
		}
		return err
	})
}

func describeCases(r *campaign.Report, g *results.Group) string {
	var text strings.Builder
	for _, f := range r.Findings.Findings {
		if f.Signature != g.Signature || f.Muted {
			continue
		}
		fmt.Fprintf(&text, "seed %d, in %s\n", f.Seed, f.Dir)
		if f.Verified {
			fmt.Fprintf(&text, "%s%s\n\n", f.Scenario, strings.Join(bugreport.ExplainFinding(f), "\n"))
		}
	}
	return text.String()
}
