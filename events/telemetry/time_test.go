package telemetry

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

var equivalentTimes = []string{
	"2024-03-14T21:05:09Z", "2024-03-14t21:05:09z", "2024-03-14T22:05:09+01:00", "2024-03-14 21:05:09+00", "2024-03-15 02:35:09+0530",
	"2024-03-14 13:05:09 -0800", "2024-03-14 22:05:09 +0100 CET", "2024-03-14 21:05:09 UTC", "2024-03-14T21:05:09", "2024-03-14 21:05:09,0004",
	"2024/03/14 21:05:09", "2024.03.14 21:05:09", "2024-3-14  9:05:09 pm", "20240314T210509Z", "20240314210509",
	"3/14/2024 9:05:09 PM", "3/14/2024, 9:05:09\u202fPM", "14/03/2024 21:05:09", "14.03.2024 21:05:09", "14-03-2024 21:05:09",
	"14 Mar 2024 21:05:09", "14-Mar-24 21:05:09", "14-MAR-2024 21:05:09", "March 14, 2024 at 9:05:09 PM", "Mar 14, 2024 21:05:09", "14 March 2024 21:05:09",
	"Thu, 14 Mar 2024 21:05:09 GMT", "Thu Mar 14 21:05:09 2024", "Thu Mar 14 21:05:09 UTC 2024", "14/Mar/2024:21:05:09 +0000",
	"Thu Mar 14 2024 22:05:09 GMT+0100 (Central European Time)",
	"2024 Mar 14 21:05:09", "2024-Mar-14 21:05:09", "Thursday, March 14th, 2024 9:05:09 PM", "14th March 2024 21:05:09", "Mar. 14, '24 21:05:09",
	"14. 3. 2024 21:05:09", "2024年03月14日 21:05:09",
	"1710450309", "1710450309.0", "1710450309000", "1710450309000999", "1710450309000999999",
}

func TestParseAcceptsEquivalentTimeFormats(t *testing.T) {
	for _, text := range equivalentTimes {
		if actual, err := (TimeParser{}).Parse(text); err != nil || FormatTime(actual) != "2024-03-14T21:05:09.000Z" {
			t.Errorf("%q parsed as %s, %v", text, FormatTime(actual), err)
		}
	}
}

func TestParseResolvesOrRejectsAmbiguousTimes(t *testing.T) {
	chicago, err := time.LoadLocation("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		parser         TimeParser
		text, expected string
	}{
		{TimeParser{}, "01/02/2024 10:00", "ambiguous"},
		{TimeParser{}, "1.2.2024 10:00", "ambiguous"},
		{TimeParser{}, "24/03/14 10:00", "ambiguous"},
		{TimeParser{}, "02/02/2024 10:00", "2024-02-02T10:00:00.000Z"},
		{TimeParser{Order: DayFirst}, "01/02/2024 12:00 AM", "2024-02-01T00:00:00.000Z"},
		{TimeParser{Order: MonthFirst}, "01/02/24 10:00:01.25", "2024-01-02T10:00:01.250Z"},
		{TimeParser{Order: MonthFirst}, "14/03/2024 10:00", "does not match the date order mdy"},
		{TimeParser{}, "2024-03-14 10:00:00 CST", "is in the zone CST"},
		{TimeParser{Zone: chicago}, "2024-01-14 10:00:00 CST", "2024-01-14T16:00:00.000Z"},
		{TimeParser{Zone: chicago}, "2024-07-14 10:00:00", "2024-07-14T15:00:00.000Z"},
		{TimeParser{Zone: chicago}, "2024-07-14 10:00:00Z", "2024-07-14T10:00:00.000Z"},
		{TimeParser{Zone: chicago}, "2024-11-03 01:30:00", "occurs twice"},
		{TimeParser{Zone: chicago}, "2024-11-03 01:30:00 CDT", "2024-11-03T06:30:00.000Z"},
		{TimeParser{Zone: chicago}, "2024-03-10 02:30:00", "does not exist"},
		{TimeParser{}, "1710450309.25", "2024-03-14T21:05:09.250Z"},
		{TimeParser{}, "Sept. 3, 2024 10:00", "2024-09-03T10:00:00.000Z"},
		{TimeParser{}, "01 02 2024 10:00", "not a date"},
		{TimeParser{}, "March 2024 10:00", "not a date"},
		{TimeParser{}, "2025. 09. 04 10:00", "2025-09-04T10:00:00.000Z"},
		{TimeParser{}, "04.Sep.2025 10:00", "2025-09-04T10:00:00.000Z"},
		{TimeParser{}, "4th Sep 2025 10:00", "2025-09-04T10:00:00.000Z"},
		{TimeParser{}, "25.Sep.04 10:00", "not a date"},
		{TimeParser{}, "'24 Mar 14 10:00", "not a date"},
		{TimeParser{}, "45365.8785", "day number"},
		{TimeParser{}, "1.71045E+12", "exponent"},
		{TimeParser{}, "2024-03-14", "not a date with a time of day"},
		{TimeParser{}, "05:09.0", "not a date"},
		{TimeParser{}, "Mar 14 21:05:09", "not a date"},
		{TimeParser{}, "2024-02-30 10:00:00", "not a date"},
		{TimeParser{}, "2024-03-14 13:00:00 PM", "not a date"},
		{TimeParser{}, "0001-01-01T00:00:00Z", "not in a year"},
	} {
		at, err := test.parser.Parse(test.text)
		actual := FormatTime(at)
		if err != nil {
			actual = err.Error()
		}
		if !strings.Contains(actual, test.expected) {
			t.Errorf("%q parsed as %s, expected %s", test.text, actual, test.expected)
		}
	}
}

func TestParseMACFormats(t *testing.T) {
	for _, text := range []string{"3c:fd:fe:0a:0b:01", "3C-FD-FE-0A-0B-01", "3cfd.fe0a.0b01", "3cfd-fe0a-0b01", "3cfdfe-0a0b01", "3CFDFE0A0B01", "3c:fd:fe:a:b:1", "3C FD FE 0A 0B 01"} {
		if actual, err := ParseMAC(text); actual != 0x3cfdfe0a0b01 {
			t.Errorf("%q parsed as %v, %v", text, actual, err)
		}
	}
	for _, text := range []string{"", "3cfdfe0a0b1", "3c:fd:fe:0a:0b:01:02:03", "192.168.100.200", "3c:fd:fe:0a:0b:0g", "2.00E+10"} {
		if actual, err := ParseMAC(text); err == nil {
			t.Errorf("%q parsed as %v", text, actual)
		}
	}
}

func FuzzTimeParser(f *testing.F) {
	for _, text := range equivalentTimes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		actual, err := TimeParser{}.Parse(text)
		if err != nil {
			return
		}
		if reparsed, err := (TimeParser{}).Parse(FormatTime(actual)); reparsed != actual {
			t.Errorf("%q parsed as %s, which parses as %s, %v", text, FormatTime(actual), FormatTime(reparsed), err)
		}
		dayFirst, dayFirstErr := TimeParser{Order: DayFirst}.Parse(text)
		if monthFirst, monthFirstErr := (TimeParser{Order: MonthFirst}).Parse(text); dayFirstErr == nil && monthFirstErr == nil && dayFirst != monthFirst {
			t.Errorf("the order of %q is ambiguous, but was accepted", text)
		}
	})
}
