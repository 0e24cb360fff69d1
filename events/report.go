package events

import (
	"fmt"
	"slices"
)

// Source is the method by which a report was collected.
type Source string

// The sources.
const (
	Streamed Source = "stream"
	Polled   Source = "poll"
)

// Sources lists every source.
var Sources = []Source{Streamed, Polled}

// ParseSource reads the name of a source, in any letter case.
func ParseSource(text string) (Source, error) { return parseEnum("source", text, Sources) }

// Report is the telemetry of one switch at one time, as a tracer receives it. Facts is in key order, and is shared:
// no receiver may modify it.
type Report struct {
	ID        ID        `json:"id"`
	Switch    string    `json:"switch"`
	Source    Source    `json:"source"`
	Complete  bool      `json:"complete"`  // a full dump of Tables: a row that it omits is gone
	Tables    TableSet  `json:"tables"`    // the tables that the report covers; it says nothing about any other
	Heartbeat bool      `json:"heartbeat"` // a stream's repeat of every current row
	Backdated bool      `json:"backdated"` // Time is when the switch's tables last changed
	Time      Time      `json:"time"`      // by the device's clock
	Received  Time      `json:"received"`  // by the collector's clock
	Transport Transport `json:"transport"`
	Facts     []Fact    `json:"facts"`
}

// IsCompleteFor reports whether the rows of table that r omits are gone.
func (r *Report) IsCompleteFor(table Table) bool { return r.Complete && r.Tables.Contains(table) }

// Arrival is the event of a report reaching the tracer.
type Arrival struct {
	Meta
	GeneratedAt Time   `json:"made"` // the true time of the report, which the tracer never sees
	Report      Report `json:"report"`
}

// DescribeKind returns the type of the report for messages, such as "partial poll".
func (r *Report) DescribeKind() string {
	switch {
	case r.Source == Polled && r.Complete && r.Tables != AllTables:
		return "poll of " + r.Tables.String()
	case r.Source == Polled && r.Complete:
		return "poll"
	case r.Source == Polled:
		return "partial poll"
	case r.Complete:
		return "stream dump"
	case r.Heartbeat:
		return "heartbeat"
	}
	return "stream update"
}

func (a *Arrival) String() string {
	report := &a.Report
	text := fmt.Sprintf("%s's %s arrives, %d fact", Quote(report.Switch), report.DescribeKind(), len(report.Facts))
	if len(report.Facts) != 1 {
		text += "s"
	}
	if a.GeneratedAt != a.Time {
		text += fmt.Sprintf(", %v late", a.Time-a.GeneratedAt)
	}
	if report.Time != a.GeneratedAt {
		text += ", dated " + report.Time.FormatInstant()
	}
	return text
}

func (a *Arrival) validate() error {
	report := &a.Report
	if !slices.Contains(Sources, report.Source) {
		return fmt.Errorf("the source %.40q is not stream or poll", report.Source)
	}
	for i := range report.Facts {
		fact := &report.Facts[i]
		if err := fact.Validate(); err != nil {
			return fmt.Errorf("fact %d: %w", i+1, err)
		}
		if !report.Tables.Contains(fact.Table) {
			return fmt.Errorf("fact %d (%v) is not of the tables that the report covers: %v", i+1, fact, report.Tables)
		}
		if i > 0 && report.Facts[i-1].Key().Compare(fact.Key()) >= 0 {
			return fmt.Errorf("fact %d (%v) is repeated or out of order: sort by table, VLAN, then port or MAC", i+1, fact)
		}
	}
	if err := CheckName(report.Switch); err != nil {
		return err
	}
	return checkTimes(a.GeneratedAt, report.Time, report.Received)
}
