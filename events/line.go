package events

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// String returns the input as a scenario line, without its time.
func (in Input) String() string {
	if in.ImportedQuery != nil {
		return in.formatImportedQuery()
	}
	verb := in.Kind.Verb()
	if verb == nil {
		return Quote(string(in.Kind))
	}
	tokens := []string{string(in.Kind)}
	for _, argument := range verb.arguments {
		tokens = append(tokens, argument.format(&in))
	}
	for _, clause := range verb.clauses {
		if !clause.isPresent(&in) {
			continue
		}
		tokens = append(tokens, clause.keyword)
		if clause.value.format != nil {
			tokens = append(tokens, clause.value.format(&in))
		}
	}
	return strings.Join(tokens, " ")
}

// FormatLine returns the input as the scenario line that follows previous. The line has a time only if in.Time
// differs from the default.
func (in Input) FormatLine(previous *Input) string {
	if in.Time == NextMeta(previous).Time {
		return in.String()
	}
	return "@" + in.Time.String() + " " + in.String()
}

// ParseLine reads one line of a scenario as the input that follows previous. It returns nil for a blank line or a
// comment.
func ParseLine(line string, previous *Input) (*Input, error) {
	tokens, err := tokenize(line)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	in := &Input{Meta: NextMeta(previous)}
	if timeText, hasTime := strings.CutPrefix(tokens[0].text, "@"); hasTime {
		if in.Time, err = ParseTime(strings.ToLower(timeText)); err != nil {
			return nil, err
		}
		if in.Time < 0 {
			return nil, fmt.Errorf("the time %v is negative: a scenario's times begin at 0s", in.Time)
		}
		tokens = tokens[1:]
	}
	if len(tokens) == 0 {
		return nil, errors.New("a time needs an input after it")
	}
	verb, err := ParseVerb(tokens[0].text)
	if err != nil {
		return nil, err
	}
	return in, verb.parseOperands(in, tokens[1:])
}

// parseOperands sets the fields of in from the tokens that follow the verb.
func (v *Verb) parseOperands(in *Input, tokens []token) error {
	in.Kind = v.Kind
	if len(tokens) < len(v.arguments) {
		return fmt.Errorf("too few arguments: write %s", v.Usage())
	}
	for i, argument := range v.arguments {
		if err := argument.parse(in, tokens[i]); err != nil {
			return err
		}
	}
	for remaining := tokens[len(v.arguments):]; len(remaining) > 0; remaining = remaining[1:] {
		clause := v.findUnusedClause(in, remaining[0])
		if clause == nil {
			return fmt.Errorf("unexpected %v: write %s", remaining[0], v.Usage())
		}
		if clause.option != "" {
			in.Option = clause.option
		}
		if clause.flag != nil {
			*clause.flag(in) = true
		}
		if clause.value.parse == nil {
			continue
		}
		remaining = remaining[1:]
		if len(remaining) == 0 {
			return fmt.Errorf("%s needs a value: write %s", clause.keyword, v.Usage())
		}
		if err := clause.value.parse(in, remaining[0]); err != nil {
			return err
		}
	}
	return nil
}

// findUnusedClause returns the clause that keyword begins, or nil if v has none or in cannot take it any more.
func (v *Verb) findUnusedClause(in *Input, keyword token) *clause {
	index := slices.IndexFunc(v.clauses, func(c clause) bool { return strings.EqualFold(c.keyword, keyword.text) })
	if index < 0 || keyword.port != "" {
		return nil
	}
	found := &v.clauses[index]
	if found.isPresent(in) || found.option != "" && in.Option != "" {
		return nil
	}
	return found
}

// token is a bare or quoted name, and the name after its colon if it has one.
type token struct{ text, port string }

func (t token) String() string { return FormatEndpoint(t.text, t.port) }

func tokenize(line string) (tokens []token, err error) {
	for {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		if line == "" || line[0] == '#' {
			return tokens, nil
		}
		var next token
		if next.text, line, err = cutName(line); err != nil {
			return nil, err
		}
		if afterColon, hasPort := strings.CutPrefix(line, ":"); hasPort {
			if next.port, line, err = cutName(afterColon); err != nil {
				return nil, err
			}
		}
		if strings.HasPrefix(line, ":") {
			return nil, errors.New("a name with a colon goes in double quotes")
		}
		tokens = append(tokens, next)
	}
}

// cutName splits line after its first name, which is bare or quoted.
func cutName(line string) (name, remainder string, err error) {
	if strings.HasPrefix(line, `"`) {
		quoted, err := strconv.QuotedPrefix(line)
		if err != nil {
			return "", "", errors.New(`a quoted name has no closing quote, or a lone backslash (write \\)`)
		}
		name, _ = strconv.Unquote(quoted) // QuotedPrefix has validated it
		return name, line[len(quoted):], CheckName(name)
	}
	end := strings.IndexFunc(line, func(r rune) bool { return r == ':' || r == '#' || unicode.IsSpace(r) })
	if end < 0 {
		end = len(line)
	}
	return line[:end], line[end:], CheckName(line[:end])
}
