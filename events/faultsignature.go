package events

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// FaultSignature returns the signature of an answer that has a Fault. names are the switch, port and host names of
// the history. An answer with no Request, as a custom Player may give, counts as a fault of the query.
func FaultSignature(answer Answer, names []string) Signature {
	signature := Signature{Verdict: answer.Fault, Request: cmp.Or(answer.Request, QueryRequest)}
	if answer.Fault == Crash {
		signature.Error = NormalizeError(answer.causeLine(), names)
	}
	return signature
}

// causeLine returns the line of Cause, or else of Error, that states the error: the last line of a Python
// traceback, and the first line of any other text.
func (a Answer) causeLine() string {
	text := strings.TrimSpace(cmp.Or(a.Cause, a.Error))
	if strings.HasPrefix(text, "Traceback ") {
		return FindErrorLine(text)
	}
	line, _, _ := strings.Cut(text, "\n")
	return line
}

var (
	goPanicLine = regexp.MustCompile(`(?m)^(?:panic|fatal error): .*`)
	// trailerLine matches what runtimes and Postgres drivers print after an error: stack frames, details and versions.
	trailerLine = regexp.MustCompile(`^(?:\s|$|[\]})]|Node\.js v|note: run with |exit status \d|(?:DETAIL|HINT|CONTEXT|QUERY|LINE \d+):)`)
)

// FindErrorLine returns the line of a terminated program's stderr that states its error: the message of a Go panic,
// or else the last line that is not a stack frame or a runtime's trailer. It returns "" if there is no such line.
func FindErrorLine(stderr string) string {
	if line := goPanicLine.FindString(stderr); line != "" && strings.Contains(stderr, "\ngoroutine ") {
		return line
	}
	for _, line := range slices.Backward(strings.Split(stderr, "\n")) {
		if !trailerLine.MatchString(line) {
			return line
		}
	}
	return ""
}

// maxErrorLength is the maximum length in bytes of a normalized error.
const maxErrorLength = 60

var (
	quotedValue    = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\B'[^'\n]*'|\bb'[^'\n]*'|` + "`[^`\n]*`")
	bracketedValue = regexp.MustCompile(`\([^()\n]*\)|\[[^\[\]\n]*\]|\{[^{}\n]*\}`)
	// variableValue matches a path, a MAC address, and the parts of a date that have no digit.
	variableValue = regexp.MustCompile(`\S*/\S*|\b[[:xdigit:]]{2,4}(?:[:.-][[:xdigit:]]{2,4}){2,5}\b|` +
		`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|UTC|GMT)\b`)
	numericToken = regexp.MustCompile(`[\pL\pN_.-]*\pN[\pL\pN_.-]*`)
)

// NormalizeError reduces message to the words that do not vary between occurrences of one error. It removes names,
// quoted and bracketed values, paths, MAC addresses, dates, tokens with a digit, and single letters. The result has
// 1 to maxErrorLength characters from [a-z0-9_], so it is valid in a file name. If it had to be truncated or has
// lost non-ASCII letters, it ends in a checksum of all the words, so that distinct errors stay distinct.
func NormalizeError(message string, names []string) string {
	text := strings.Join(extractWords(message, names), "_")
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, text)
	if ascii == text && len(text) <= maxErrorLength {
		return cmp.Or(text, "unknown")
	}
	suffix := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(text)))
	prefix := ascii[:min(len(ascii), maxErrorLength-len(suffix))]
	return strings.TrimPrefix(strings.Trim(prefix, "_")+suffix, "_")
}

// extractWords returns the words of message that NormalizeError keeps, in lower case.
func extractWords(message string, names []string) []string {
	message = quotedValue.ReplaceAllString(message, " ")
	message = removeNames(message, names)
	for bracketedValue.MatchString(message) {
		message = bracketedValue.ReplaceAllString(message, " ")
	}
	message = variableValue.ReplaceAllString(message, " ")
	message = numericToken.ReplaceAllString(message, " ")
	words := strings.FieldsFunc(strings.ToLower(message), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return utf8.RuneCountInString(word) < 2 })
}

// removeNames replaces each whole-word occurrence of a name in message by a digit. The token around it is then
// removed as it would be around a generated name such as s1, so the result does not depend on the naming scheme.
func removeNames(message string, names []string) string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || !strings.Contains(message, name) })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	isWordRune := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, name := range slices.Compact(names) {
		segments := strings.Split(message, name)
		var result strings.Builder
		result.WriteString(segments[0])
		for _, segment := range segments[1:] {
			before, _ := utf8.DecodeLastRuneInString(result.String())
			after, _ := utf8.DecodeRuneInString(segment)
			if isWordRune(before) || isWordRune(after) {
				result.WriteString(name)
			} else {
				result.WriteString("0")
			}
			result.WriteString(segment)
		}
		message = result.String()
	}
	return message
}

// UpgradeSignature returns the recorded result r in a form that can be compared with replayed, a later result of the
// same query. If r has a bare fault signature and replayed shows the same fault, it returns a copy of r with the
// signature of replayed. Otherwise it returns r, so a bare signature never matches a different fault.
func (r *Result) UpgradeSignature(replayed *Result) *Result {
	if !ParseSignature(r.Signature).IsBareFault() || !r.Answer.describesFault(replayed.Answer) {
		return r
	}
	upgraded := *r
	upgraded.Signature = replayed.Signature
	return &upgraded
}

// describesFault reports whether a, an answer of format 1, describes the fault of replayed. Format 1 has the request
// and the cause only within the text of Error and Stderr. An anonymized answer has neither, so it describes any crash.
func (a Answer) describesFault(replayed Answer) bool {
	if request := a.inferRequest(); a.Fault != replayed.Fault || request != "" && request != replayed.Request {
		return false
	}
	if a.Fault == Timeout || a.Error == "" && a.Stderr == "" {
		return true
	}
	joinWords := func(text string) string { return " " + strings.Join(extractWords(text, nil), " ") + " " }
	cause := joinWords(replayed.causeLine())
	return strings.Contains(joinWords(a.Error), cause) || joinWords(FindErrorLine(a.Stderr)) == cause
}

// format1Requests maps the beginning of a format 1 Error to the request that failed.
var format1Requests = map[Request]*regexp.Regexp{
	HelloRequest:  regexp.MustCompile(`^hello: `),
	ResetRequest:  regexp.MustCompile(`^reset: `),
	IngestRequest: regexp.MustCompile(`^(?:ingest: |[^:]*\bload\.sql:)`),
	QueryRequest:  regexp.MustCompile(`^(?:query: |[^:]*\bquery\.sql:)`),
	RebootRequest: regexp.MustCompile(`^after a reboot, `),
}

// inferRequest returns the request that the Error of a format 1 answer names, or "" if it names none.
func (a Answer) inferRequest() Request {
	for _, request := range Requests {
		if format1Requests[request].MatchString(a.Error) {
			return request
		}
	}
	return ""
}
