package events

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Time is a virtual instant or a duration, in milliseconds.
type Time int64

const (
	// Second is one second of virtual time.
	Second Time = 1000
	// MaxTime bounds an instant in either direction from time 0.
	MaxTime Time = 250 * 365 * 24 * 3600 * Second
)

// epochUnixMilli is virtual time 0 on the calendar: 2025-01-01T00:00:00Z.
const epochUnixMilli = 1735689600000

// ParseTime reads a Go duration in whole milliseconds, such as 12.5s or 1m30s.
func ParseTime(text string) (Time, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a time: write it like 90s, 1.5s or 2m", text)
	}
	if duration%time.Millisecond != 0 {
		return 0, fmt.Errorf("%q is not a whole number of milliseconds", text)
	}
	return Time(duration.Milliseconds()), nil
}

// FromCalendar returns the virtual time of a calendar instant.
func FromCalendar(instant time.Time) Time { return Time(instant.UnixMilli() - epochUnixMilli) }

// Calendar returns t as the calendar instant that a tracer sees, in UTC.
func (t Time) Calendar() time.Time { return time.UnixMilli(epochUnixMilli + int64(t)).UTC() }

func (t Time) String() string {
	return strconv.FormatFloat(float64(t)/float64(Second), 'f', -1, 64) + "s"
}

// FormatInstant formats t for messages: as String does within a month of time 0, and in RFC 3339 beyond that, where
// imported telemetry lies.
func (t Time) FormatInstant() string {
	if max(t, -t) < 31*24*3600*Second {
		return t.String()
	}
	return t.Calendar().Format(time.RFC3339Nano)
}

// MarshalText writes the calendar instant in RFC 3339.
func (t Time) MarshalText() ([]byte, error) { return t.Calendar().MarshalText() }

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	var instant time.Time
	if err := instant.UnmarshalText(text); err != nil {
		return fmt.Errorf("%q is not an RFC 3339 time", text)
	}
	*t = FromCalendar(instant)
	return nil
}

func checkTimes(times ...Time) error {
	if index := slices.IndexFunc(times, func(t Time) bool { return t < -MaxTime || t > MaxTime }); index >= 0 {
		return fmt.Errorf("the time %s is more than 250 years from 2025", times[index].FormatInstant())
	}
	return nil
}
