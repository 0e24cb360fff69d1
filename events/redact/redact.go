// Package redact keeps the command line of a tracer, which may contain credentials, out of traces and reports.
package redact

import (
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// Mask replaces each redacted substring.
const Mask = "***"

const (
	minCredentialLength = 3 // bytes; a shorter value would match unrelated text
	minArgumentLength   = 6 // bytes, for an argument that is not marked as a credential
	fragmentLength      = 8 // bytes of a secret that are redacted even if the rest is truncated or escaped
)

// valuePattern captures one shell token that is not a flag.
const valuePattern = `("[^"]*"|'[^']*'|[^\s;|&'"-](?:\\.|[^\s;|&'"])*)`

var (
	// credentialPattern captures the password of a URL, or the value of a flag or variable that names a credential.
	credentialPattern = regexp.MustCompile(`://[^:/\s]*:([^\s/]+)@|(?i:password|passwd|secret|token)(?:=|[ \t]+)` + valuePattern)
	// optionPattern captures the value of an assignment or a flag. The flags -c, -e and -m take code or a module name.
	optionPattern = regexp.MustCompile(`(?:\w=|\s(?:--[\w-]+|-[^cem\s])[ \t]+)` + valuePattern)
	tokenPattern  = regexp.MustCompile("[^\\s'\"`;|&<>(){}\\[\\],=:@\\\\]+")
	// scriptNamePattern matches a script, which a collector names relative to its own directory.
	scriptNamePattern = regexp.MustCompile(`^[\w./-]+\.(py|pl|sh|rb|m?js)$`)
	// publicTokenPattern matches a long flag or a plain word, such as a subcommand.
	publicTokenPattern = regexp.MustCompile(`^(--[a-z-]+|[A-Za-z][a-z]*)$`)
)

// Redactor masks shell commands, and those of their arguments that may be secrets, in a program's output.
type Redactor struct {
	commands  []string
	fragments map[string]bool // the substrings to mask, of at most fragmentLength bytes each
}

// NewRedactor returns a Redactor for commands. It masks each whole command, credentials, the values of flags and
// variables, and every other argument that is neither a plain word nor the name of a file or an executable.
func NewRedactor(commands ...string) *Redactor {
	r := &Redactor{fragments: map[string]bool{}}
	for _, command := range commands {
		if strings.ContainsAny(strings.TrimSpace(command), " \t\n") {
			r.commands = append(r.commands, command)
		}
		for _, match := range credentialPattern.FindAllStringSubmatch(command, -1) {
			r.addSecret(match[1]+match[2], minCredentialLength)
		}
		for _, match := range optionPattern.FindAllStringSubmatch(command, -1) {
			r.addArgument(match[1])
		}
		for _, token := range tokenPattern.FindAllString(command, -1) {
			if !publicTokenPattern.MatchString(token) {
				r.addArgument(token)
			}
		}
	}
	return r
}

func (r *Redactor) addArgument(argument string) {
	if isFileName(strings.Trim(argument, `'"`)) {
		return
	}
	if len(argument) > 2 && argument[0] == '-' {
		argument = argument[2:] // the value of a short flag, as in -pVALUE
	}
	r.addSecret(argument, minArgumentLength)
}

func isFileName(name string) bool {
	if _, err := os.Stat(name); err == nil || scriptNamePattern.MatchString(name) {
		return true
	}
	_, err := exec.LookPath(name)
	return err == nil
}

// addSecret registers a shell token in its literal, unescaped and percent-decoded forms.
func (r *Redactor) addSecret(token string, minLength int) {
	literal := strings.Trim(token, `'"`)
	decoded, _ := url.PathUnescape(literal) // empty if literal is not percent-encoded
	for _, secret := range []string{literal, strings.ReplaceAll(literal, `\`, ""), decoded} {
		if len(secret) < minLength {
			continue
		}
		length := min(len(secret), fragmentLength)
		for start := 0; start+length <= len(secret); start++ {
			r.fragments[secret[start:start+length]] = true
		}
	}
}

// Redact returns text with each command and secret replaced by Mask.
func (r *Redactor) Redact(text string) string {
	for _, command := range r.commands {
		text = strings.ReplaceAll(text, command, Mask)
	}
	if len(r.fragments) == 0 {
		return text
	}
	var redacted strings.Builder
	maskEnd := 0 // the index after the last masked byte
	for i := range len(text) {
		length := r.matchFragment(text[i:])
		if length > 0 && i >= maskEnd {
			redacted.WriteString(Mask)
		}
		maskEnd = max(maskEnd, i+length)
		if i >= maskEnd {
			redacted.WriteByte(text[i])
		}
	}
	return strings.ToValidUTF8(redacted.String(), "")
}

// matchFragment returns the length of the longest fragment that is a prefix of text, or 0.
func (r *Redactor) matchFragment(text string) int {
	for length := min(len(text), fragmentLength); length >= minCredentialLength; length-- {
		if r.fragments[text[:length]] {
			return length
		}
	}
	return 0
}

// RemoveCredentials returns command without the values that it marks as passwords, secrets or tokens.
func RemoveCredentials(command string) string {
	var result strings.Builder
	copied := 0
	for _, match := range credentialPattern.FindAllStringSubmatchIndex(command, -1) {
		result.WriteString(command[copied:max(match[2], match[4])]) // the group that did not match has index -1
		copied = max(match[3], match[5])
	}
	return result.String() + command[copied:]
}
