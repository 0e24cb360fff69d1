package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/falsepath/falsepath/events"
)

// TimeParser parses timestamps in the formats of databases, network devices and spreadsheets.
type TimeParser struct {
	Zone  *time.Location // the zone of timestamps that have no UTC offset; nil means UTC
	Order DateOrder
}

// timestamp is a parsed time, with the components that its text omitted.
type timestamp struct {
	time         events.Time
	nanoseconds  int32 // what time omits of the millisecond
	lacksOffset  bool
	lacksSeconds bool
}

func newTimestamp(t time.Time) timestamp {
	return timestamp{time: events.FromCalendar(t), nanoseconds: int32(t.Nanosecond() % int(time.Millisecond))}
}

const (
	minYear        = 1970
	maxYear        = 2200
	maxTimeBytes   = 100
	postgresLayout = "2006-01-02 15:04:05-07"
)

var (
	decimalPattern  = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?$`)
	exponentPattern = regexp.MustCompile(`^[\d.,]+[eE]\+?\d+$`)
	compactPattern  = regexp.MustCompile(`^(20\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(\D.*)?$`)
	// dateTimePattern captures: 1 date, 2 hours and minutes, 3 seconds, 4 AM or PM, 5 zone abbreviation, 6 UTC
	// offset, 7 a year that follows the time of day, as in the output of date(1).
	dateTimePattern = regexp.MustCompile(`(?i)^(.*?)(?:,? at |,? |T|:)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M\b)? ?([A-Z]{1,5})? ?` +
		`([-+]\d\d(?::?\d\d)?)?(?: [A-Z]{3,5}| \(.*\))?( \d{4})?$`)

	errInvalidTime = errors.New("is not a date with a time of day: write it like 2025-03-14T09:26:53Z")
)

// FormatTime formats t as exported rows do: RFC 3339 in UTC, with milliseconds.
func FormatTime(t events.Time) string { return t.Calendar().Format("2006-01-02T15:04:05.000Z") }

// Parse parses text as a date with a time of day, or as a Unix time, and truncates it to milliseconds.
func (p TimeParser) Parse(text string) (events.Time, error) {
	parsed, err := p.parseTimestamp(strings.TrimSpace(text))
	return parsed.time, err
}

// parseTimestamp checks the range of the year, and prefixes any error with text.
func (p TimeParser) parseTimestamp(text string) (timestamp, error) {
	parsed, err := p.parseAnyFormat(text)
	if err != nil {
		return timestamp{}, fmt.Errorf("%.40q %w", text, err)
	}
	if year := parsed.time.Calendar().Year(); year < minYear || year > maxYear {
		return timestamp{}, fmt.Errorf("%.40q is not in a year from %d to %d", text, minYear, maxYear)
	}
	return parsed, nil
}

func (p TimeParser) parseAnyFormat(text string) (timestamp, error) {
	// The two most common formats bypass the regular expressions, which are much slower.
	for _, layout := range []string{time.RFC3339, postgresLayout} {
		if t, err := time.Parse(layout, text); err == nil {
			return newTimestamp(t), nil
		}
	}
	switch {
	case len(text) > maxTimeBytes:
		return timestamp{}, errInvalidTime
	case exponentPattern.MatchString(text):
		return timestamp{}, errors.New("has an exponent, so a spreadsheet may have dropped digits: export it with all digits")
	case decimalPattern.MatchString(text) && !compactPattern.MatchString(text):
		return parseUnixTime(text)
	}
	singleSpaced := strings.Join(strings.Fields(text), " ")
	return p.parseDateTime(compactPattern.ReplaceAllString(singleSpaced, "$1-$2-$3 $4:$5:$6$7"))
}

// parseUnixTime infers the unit from the number of integer digits, which is valid from 2001 to 2286.
func parseUnixTime(text string) (timestamp, error) {
	match := decimalPattern.FindStringSubmatch(text)
	integer, fraction := match[1], match[2]
	if n := len(integer); n != 10 && n != 13 && n != 16 && n != 19 {
		return timestamp{}, errors.New("is not a Unix time in s, ms, µs or ns: if it is a spreadsheet's day number, format the column as a date and time")
	}
	nanoseconds, err := strconv.ParseUint((integer + fraction + "000000000")[:19], 10, 64)
	return newTimestamp(time.Unix(int64(nanoseconds/1e9), int64(nanoseconds%1e9))), err
}

// parseDateTime parses the date, the time of day and the zone separately. A single layout would not do, because
// [time.Parse] treats an unknown zone abbreviation as UTC.
func (p TimeParser) parseDateTime(text string) (timestamp, error) {
	match := dateTimePattern.FindStringSubmatch(text)
	if match == nil {
		return timestamp{}, errInvalidTime
	}
	date, err := p.parseDate(match[1] + match[7])
	if err != nil {
		return timestamp{}, err
	}
	hoursMinutes, seconds, offset := match[2], match[3], match[6]
	meridiem, abbreviation := strings.ToUpper(match[4]), strings.ToUpper(match[5])
	layout := "2006-01-02 15:04:05-0700"
	if meridiem != "" {
		layout = "2006-01-02 3:04:05PM-0700"
	}
	if offset == "" && (abbreviation == "Z" || abbreviation == "UTC" || abbreviation == "GMT") {
		offset = "+00"
	}
	fourDigitOffset := (strings.ReplaceAll(cmp.Or(offset, "+00"), ":", "") + "00")[:5]
	t, err := time.Parse(layout, date.Format("2006-01-02 ")+hoursMinutes+cmp.Or(seconds, ":00")+meridiem+fourDigitOffset)
	if err != nil {
		return timestamp{}, errInvalidTime
	}
	if offset == "" {
		t, err = p.resolveLocalTime(t, abbreviation)
	}
	parsed := newTimestamp(t)
	parsed.lacksOffset = offset == ""
	parsed.lacksSeconds = seconds == ""
	return parsed, err
}

// resolveLocalTime returns the unique instant at which the local time in p.Zone is wallClock. If abbreviation is not
// empty, the zone must have that abbreviation, such as CET, at that instant.
func (p TimeParser) resolveLocalTime(wallClock time.Time, abbreviation string) (time.Time, error) {
	zone := cmp.Or(p.Zone, time.UTC)
	var resolved time.Time
	// The candidate offsets are those in effect a day before and a day after, on either side of any transition.
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wallClock.Add(shift).In(zone).Zone()
		candidate := wallClock.Add(-time.Duration(offset) * time.Second)
		actualAbbreviation, actualOffset := candidate.In(zone).Zone()
		if actualOffset != offset || abbreviation != "" && abbreviation != actualAbbreviation {
			continue
		}
		if !resolved.IsZero() && !resolved.Equal(candidate) {
			return time.Time{}, fmt.Errorf("occurs twice in %v, at the end of daylight saving time: export times with their UTC offset", zone)
		}
		resolved = candidate
	}
	switch {
	case !resolved.IsZero():
		return resolved, nil
	case abbreviation != "":
		err := fmt.Errorf("is in the zone %s, which does not match %v at that time: set the time zone", abbreviation, zone)
		return time.Time{}, NewOptionError(err, Hint{Option: OptionZone, Example: "AREA/CITY"})
	}
	err := fmt.Errorf("does not exist in %v, because daylight saving time skips it", zone)
	return time.Time{}, NewOptionError(err, Hint{Option: OptionZone})
}
