package events

import (
	"regexp"
	"strings"
	"testing"
)

func TestSignatureTextRoundTrip(t *testing.T) {
	for text, signature := range map[string]Signature{
		"success":                         {Verdict: Success},
		"exact_ports":                     {Check: "exact_ports"},
		"false_path/stop/src/unsupported": {Verdict: FalsePath, Context: PartialPath, Claim: "src", Reason: "unsupported"},
		"false_negative/flood":            {Verdict: FalseNegative, Termination: Flood},
		"crash":                           {Verdict: Crash},
		"crash/query/keyerror":            {Verdict: Crash, Request: QueryRequest, Error: "keyerror"},
		"timeout/ingest":                  {Verdict: Timeout, Request: IngestRequest},
	} {
		if signature.String() != text || ParseSignature(text) != signature {
			t.Errorf("%s parses as %#v, and %#v prints as %s", text, ParseSignature(text), signature, signature)
		}
	}
}

func TestNormalizeError(t *testing.T) {
	for message, expected := range map[string]string{
		"KeyError: 'po1'":                              "keyerror",
		`can't find "x y" or 'z'`:                      "can_find_or",
		"open /home/me/tracer/db.txt: no such file":    "open_no_such_file",
		"aa:bb:cc:dd:ee:ff aged at Wed Jan 1 00:00:05": "aged_at",
		"index out of range [5] with length 3":         "index_out_of_range_with_length",
		"core has no score on Ethernet1/2":             "has_no_score_on",
		"42":                                           "unknown",
	} {
		if got := NormalizeError(message, []string{"core", "a"}); got != expected {
			t.Errorf("%q: got %s, expected %s", message, got, expected)
		}
	}
	seen, long := map[string]bool{}, strings.Repeat("word ", 40)
	for _, message := range []string{long + "first", long + "second", "ошибка", "сбой"} {
		got := NormalizeError(message, nil)
		if seen[got] || !regexp.MustCompile(`^[a-z0-9_]{1,60}$`).MatchString(got) {
			t.Errorf("%q: %q is a duplicate or an invalid file name", message, got)
		}
		seen[got] = true
	}
}

func TestFindErrorLine(t *testing.T) {
	for stderr, expected := range map[string]string{
		"starting\nTraceback (most recent call last):\n  File \"t.py\", line 1\nKeyError: 1\n": "KeyError: 1",
		"panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n\t/m.go:3 +0x1d\nexit status 2\n": "panic: boom",
		"TypeError: boom\n    at f (/t.js:1:1) {\n  code: 1\n}\n\nNode.js v26.0.0\n":           "TypeError: boom",
		"": "",
	} {
		if got := FindErrorLine(stderr); got != expected {
			t.Errorf("%q: got %q, expected %q", stderr, got, expected)
		}
	}
}

func TestUpgradeSignatureMatchesOnlyTheRecordedFault(t *testing.T) {
	recorded := &Result{Signature: "crash", Answer: Answer{Fault: Crash, Error: "query: it ended without a reply (exit status 1)", Stderr: "KeyError: 'a'\n"}}
	for expected, answer := range map[string][]Answer{
		"crash/query/keyerror": {{Fault: Crash, Request: QueryRequest, Cause: "KeyError: 'a'"}},
		"crash": {
			{Fault: Crash, Request: IngestRequest, Cause: "KeyError: 'a'"},
			{Fault: Crash, Request: QueryRequest, Cause: "ValueError: 'a'"},
			{Fault: Timeout, Request: QueryRequest},
		},
	} {
		for _, a := range answer {
			if got := recorded.UpgradeSignature(&Result{Answer: a, Signature: FaultSignature(a, nil).String()}); got.Signature != expected {
				t.Errorf("%+v: got %s, expected %s", a, got.Signature, expected)
			}
		}
	}
}

func TestUpgradeSignatureMatchesAnyCrashIfNoErrorWasRecorded(t *testing.T) {
	recorded := &Result{Signature: "crash", Answer: Answer{Fault: Crash}}
	for expected, answer := range map[string]Answer{
		"crash/ingest/keyerror": {Fault: Crash, Request: IngestRequest, Cause: "KeyError: 'a'"},
		"crash":                 {Fault: Timeout, Request: QueryRequest},
		"crash/query/unknown":   {Fault: Crash, Request: QueryRequest},
	} {
		replayed := &Result{Answer: answer, Signature: FaultSignature(answer, nil).String()}
		if got := recorded.UpgradeSignature(replayed); got.Signature != expected {
			t.Errorf("%+v: got %s, expected %s", answer, got.Signature, expected)
		}
	}
}
