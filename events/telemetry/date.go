package telemetry

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// DateOrder is the order of the day and the month in a date such as 01/02/2025.
type DateOrder string

// The date orders. With the zero value, a date that is valid in both orders is an error.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The layouts match dates whose separators have been replaced by single spaces. Each has a year, a month and a day,
// so no component is ever assumed.
var (
	dayFirstLayouts    = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts  = []string{"1 2 2006", "1 2 06"}
	shortDateLayouts   = []string{"2 Jan 06"}
	unambiguousLayouts = []string{
		"2006 1 2",
		"2 Jan 2006", "Jan 2 2006", "2006 Jan 2", "Jan 2 06",
		"2 January 2006", "January 2 2006", "2006 January 2", "January 2 06",
	}
)

var (
	weekdayPattern     = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	numericDatePattern = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d|\d{4})$`)
	// shortDatePattern matches 14-Mar-24, which Oracle and spreadsheets write with the day first. Other forms with a
	// two-digit number on each side of the month are rejected, because either number could be the year.
	shortDatePattern = regexp.MustCompile(`(?i)^\d\d?[-/ ][a-z]{3,4}\.?[-/ ]\d\d$`)
	ordinalPattern   = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th)$`)
)

// parseDate returns midnight UTC of the date in text. It ignores a leading weekday.
func (p TimeParser) parseDate(text string) (time.Time, error) {
	text = weekdayPattern.ReplaceAllString(text, "")
	if shortDatePattern.MatchString(text) {
		return parseWithLayouts(normalizeDate(text), shortDateLayouts)
	}
	match := numericDatePattern.FindStringSubmatch(text)
	if match == nil {
		return parseWithLayouts(normalizeDate(text), unambiguousLayouts)
	}
	normalized := strings.Join(match[1:], " ")
	dayFirst, dayFirstErr := parseWithLayouts(normalized, dayFirstLayouts)
	monthFirst, monthFirstErr := parseWithLayouts(normalized, monthFirstLayouts)
	isDayFirst, isMonthFirst := dayFirstErr == nil, monthFirstErr == nil
	hasShortYear := len(match[3]) == 2 // 24/03/14 could also begin with the year
	switch {
	case p.Order == DayFirst && !isDayFirst && isMonthFirst, p.Order == MonthFirst && !isMonthFirst && isDayFirst:
		return time.Time{}, NewOptionError(fmt.Errorf("does not match the date order %s", p.Order), Hint{Option: OptionOrder})
	case p.Order == "" && (hasShortYear || isDayFirst && isMonthFirst && !dayFirst.Equal(monthFirst)):
		return time.Time{}, NewOptionError(errors.New("has an ambiguous order of day and month"),
			Hint{Option: OptionOrder, Example: string(DayFirst)}, Hint{Option: OptionOrder, Example: string(MonthFirst)})
	case p.Order == DayFirst || !isMonthFirst:
		return dayFirst, dayFirstErr
	}
	return monthFirst, nil
}

// normalizeDate rewrites text for the layouts: "Sept. 3rd, '24" becomes "sep 3 24".
func normalizeDate(text string) string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" -/.,'年月日", r) }
	tokens := strings.FieldsFunc(strings.ToLower(text), isSeparator)
	for i, token := range tokens {
		if token == "sept" {
			tokens[i] = "sep"
		} else if match := ordinalPattern.FindStringSubmatch(token); match != nil {
			tokens[i] = match[1]
		}
	}
	return strings.Join(tokens, " ")
}

// parseWithLayouts parses text with the first of layouts that matches it.
func parseWithLayouts(text string, layouts []string) (time.Time, error) {
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, errInvalidTime
}
