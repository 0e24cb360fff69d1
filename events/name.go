package events

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameBytes is the maximum length of the name of a switch, a host or a port.
const MaxNameBytes = 255

// CheckName returns an error if text cannot name a switch, a host or a port.
func CheckName(text string) error {
	switch {
	case text == "":
		return errors.New("a name is empty")
	case len(text) > MaxNameBytes:
		return fmt.Errorf("the name %.40q... is longer than %d bytes", text, MaxNameBytes)
	case !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0:
		return fmt.Errorf("the name %q is not UTF-8 text", text)
	}
	return nil
}

func checkNames(names []string) error {
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return err
		}
	}
	return nil
}

// Quote formats name as a scenario token: bare if possible, otherwise in double quotes with Go's escapes.
// The result has no control character, so it is safe on a terminal.
func Quote(name string) string {
	needsQuotes := func(r rune) bool {
		return r == ' ' || r == ':' || r == '#' || r == '"' || r == utf8.RuneError || !unicode.IsPrint(r)
	}
	if name == "" || strings.ContainsFunc(name, needsQuotes) {
		return strconv.Quote(name)
	}
	return name
}

// FormatEndpoint returns SWITCH:PORT with each name quoted, or SWITCH alone if port is empty.
func FormatEndpoint(switchName, port string) string {
	if port == "" {
		return Quote(switchName)
	}
	return Quote(switchName) + ":" + Quote(port)
}

// SanitizeText replaces the control characters of untrusted text, other than tabs and line feeds, by U+FFFD.
func SanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, text)
}

// parseEnum returns the value in allowed that equals text in any letter case. Its error names the enumeration by
// description, and lists the values.
func parseEnum[T ~string](description, text string, allowed []T) (T, error) {
	for _, value := range allowed {
		if strings.EqualFold(string(value), text) {
			return value, nil
		}
	}
	return "", fmt.Errorf("unknown %s %.40q: use one of %s", description, text, Join(allowed, ", "))
}

// Join is strings.Join for any string type.
func Join[T ~string](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, separator)
}
