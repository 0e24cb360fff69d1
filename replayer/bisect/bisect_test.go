package bisect_test

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/bisect"
)

// parseResults returns a result for each signature in a space-separated list. All but "success" fail.
// A signature may be followed by ":MESSAGE", the error of a crash.
func parseResults(signatures string) (results []*events.Result) {
	for index, token := range strings.Fields(signatures) {
		signature, message, _ := strings.Cut(token, ":")
		verdict, _, _ := strings.Cut(signature, "/")
		result := &events.Result{Verdict: events.Verdict(verdict), Signature: signature, Failed: signature != "success"}
		if result.Verdict == events.Crash {
			result.Answer = events.Answer{Fault: events.Crash, Request: events.QueryRequest, Error: message}
		}
		for range index {
			result.ID.Input++
		}
		results = append(results, result)
	}
	return results
}

type testCase struct {
	name, recorded, replayed string
	expectFlag               events.Verdict
	firstQueryExpect         events.Verdict
	failOn                   []events.Verdict
	expected                 string
}

func classifyCommit(t *testing.T, c testCase) string {
	queries := []*events.Input{{Expect: c.firstQueryExpect}, {}}
	history := []events.Event{{Input: queries[0]}, {Input: queries[1]}}
	for _, result := range parseResults(c.recorded) {
		history = append(history, events.Event{Result: result})
	}
	trace := events.Trace{Events: events.NewStream(history)}
	trace.FailOn = c.failOn
	classifier, err := bisect.NewClassifier([]events.Trace{trace}, c.expectFlag)
	if err != nil {
		t.Fatal(err)
	}
	for index, result := range parseResults(c.replayed) {
		classifier.ObserveOutcome(replayer.Outcome{Query: queries[index], Result: result})
	}
	isGood, err := classifier.IsGood()
	switch {
	case err != nil:
		return "skip"
	case isGood:
		return "good"
	}
	return "bad"
}

func TestClassifierSeeksOnlyTheRecordedFailure(t *testing.T) {
	const recorded = "success false_path/a"
	for _, c := range []testCase{
		{name: "it recurs", recorded: recorded, replayed: recorded, expected: "bad"},
		{name: "it is absent", recorded: recorded, replayed: "success success", expected: "good"},
		{name: "another query fails", recorded: recorded, replayed: "false_path/a success", expected: "good"},
		{name: "another signature", recorded: recorded, replayed: "success false_path/b", expected: "skip"},
		{name: "an earlier crash", recorded: recorded, replayed: "crash/x", expected: "skip"},
		{name: "a later crash", recorded: "false_path/a success", replayed: "success crash/x", expected: "good"},
		{name: "only the first of two", recorded: "false_path/a false_path/b", replayed: "success false_path/b", expected: "good"},
		{name: "another crash", recorded: "crash/x", replayed: "crash/y", expected: "skip"},
		{name: "a bare crash recurs", recorded: "crash:overflow", replayed: "crash/y:overflow", expected: "bad"},
		{name: "a bare crash, another error", recorded: "crash:overflow", replayed: "crash/y:deadlock", expected: "skip"},
		{name: "no query", expected: "skip"},
		{name: "no record, a failure", replayed: recorded, expected: "bad"},
		{name: "no record, a crash", replayed: "crash/x", expected: "skip"},
		{name: "no record, crashes sought", replayed: "crash/x", failOn: []events.Verdict{events.Crash}, expected: "bad"},
		{name: "an unmet expect", replayed: "false_path/a success", firstQueryExpect: events.Success, expected: "bad"},
		{name: "a failure beside an expect", replayed: recorded, firstQueryExpect: events.Success, expected: "good"},
		{name: "expected and seen", recorded: recorded, replayed: recorded, expectFlag: events.FalsePath, expected: "good"},
		{name: "expected, seen elsewhere", recorded: recorded, replayed: "false_path/b success", expectFlag: events.FalsePath, expected: "bad"},
		{name: "expected, no record", replayed: recorded, expectFlag: events.FalsePath, expected: "good"},
		{name: "expected, masked by a crash", replayed: "crash/x", expectFlag: events.FalsePath, expected: "skip"},
	} {
		if actual := classifyCommit(t, c); actual != c.expected {
			t.Errorf("%s: the commit is %s, expected %s", c.name, actual, c.expected)
		}
	}
}
