package sqldir

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/trace"
)

// statement is one statement of a user's file. Postgres can only prepare them one at a time.
type statement struct {
	file          *File
	start, end    int  // byte offsets in file.Text, excluding the semicolon
	hasParameters bool // whether it refers to a parameter such as $1
}

func (s *statement) sql() string { return s.file.Text[s.start:s.end] }

func (s *statement) isCreate() bool { return strings.HasPrefix(strings.ToLower(s.sql()), "create") }

// tokenPattern matches the next SQL token. For a block comment or a dollar quote, it matches only the opening delimiter.
var tokenPattern = regexp.MustCompile(`(?s)^(?:\s+|--[^\r\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*'?|'[^']*'?|"[^"]*"?|` +
	`\$(?:[\pL_][\pL\d_]*)?\$|\$\d|[\pL_][\pL\d_$]*|.)`)

var transactionControl = regexp.MustCompile(`(?i)^(?:begin|start|commit|end)\b`)

// splitStatements splits f at top-level semicolons. It omits BEGIN and COMMIT, because falsepath controls the transactions.
func (f *File) splitStatements() (list []*statement) {
	var current *statement
	var nest nesting
	for offset := 0; offset < len(f.Text); {
		token, blank := scanToken(f.Text[offset:])
		switch {
		case blank:
		case token == ";" && nest.parentheses == 0 && nest.blocks == 0:
			current = nil
			nest = nesting{}
		default:
			if current == nil {
				current = &statement{file: f, start: offset}
				if !transactionControl.MatchString(token) {
					list = append(list, current)
				}
			}
			current.end = offset + len(token)
			current.hasParameters = current.hasParameters || len(token) == 2 && token[0] == '$' && token[1] != '$'
			nest.consumeToken(strings.ToLower(token))
		}
		offset += len(token)
	}
	return list
}

// scanToken returns the first token of text, and whether it is whitespace or a comment.
func scanToken(text string) (token string, blank bool) {
	token = tokenPattern.FindString(text)
	switch {
	case token == "/*":
		return scanBlockComment(text)
	case len(token) > 1 && token[0] == '$' && strings.HasSuffix(token, "$"):
		body, _, _ := strings.Cut(text[len(token):], token)
		return text[:min(len(text), len(body)+2*len(token))], false
	}
	return token, strings.TrimSpace(token) == "" || strings.HasPrefix(token, "--")
}

// scanBlockComment returns the comment at the start of text. An unterminated one is passed on for Postgres to reject.
func scanBlockComment(text string) (comment string, terminated bool) {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i++
			depth++
		case "*/":
			i++
			depth--
			if depth == 0 {
				return text[:i+1], true
			}
		}
	}
	return text, false
}

// nesting tracks the two constructs in which a semicolon does not end a statement: parentheses and BEGIN ATOMIC.
type nesting struct {
	parentheses, blocks int
	previous            string
}

func (n *nesting) consumeToken(token string) {
	switch {
	case token == "(":
		n.parentheses++
	case token == ")" && n.parentheses > 0:
		n.parentheses--
	case token == "atomic" && n.previous == "begin", token == "case" && n.blocks > 0:
		n.blocks++
	case token == "end" && n.blocks > 0:
		n.blocks--
	}
	n.previous = token
}

// sqlError is an error caused by the user's SQL, as opposed to a failure of the database.
type sqlError struct{ error }

func (e sqlError) Unwrap() error { return e.error }

// wrapError returns err as a sqlError with its position in the file, unless it is a failure of the database.
func (s *statement) wrapError(err error) error {
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	if s == nil || !ok || serverErr.SeverityUnlocalized != "ERROR" || strings.HasPrefix(serverErr.Code, "53") || strings.HasPrefix(serverErr.Code, "58") {
		return wrapDatabaseError(err) // classes 53 and 58 are insufficient resources and system errors
	}
	message := s.formatPosition(int(serverErr.Position)) + ": " + serverErr.Message
	for _, detail := range []string{serverErr.Detail, serverErr.Hint, serverErr.Where} {
		if detail != "" {
			message += fmt.Sprintf(" (%.300s)", detail)
		}
	}
	if serverErr.Code == "57014" { // query_canceled
		return sqlError{trace.TimeoutError{Message: message}}
	}
	return sqlError{trace.CauseError{Cause: fmt.Sprintf("%.2000s", serverErr.Message), Err: fmt.Errorf("%.2000s", message)}}
}

func wrapDatabaseError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the database failed: %w", err)
}

// formatPosition returns FILE:LINE:COLUMN of the statement's nth character, counting from 1. For n = 0 it returns the
// position of the statement's start.
func (s *statement) formatPosition(n int) string {
	sql := []rune(s.sql())
	before := s.file.Text[:s.start] + string(sql[:min(len(sql), max(0, n-1))])
	column := 1 + utf8.RuneCountInString(before[1+strings.LastIndexByte(before, '\n'):])
	return fmt.Sprintf("%s:%d:%d", s.file.Path, 1+strings.Count(before, "\n"), column)
}
