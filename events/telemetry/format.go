package telemetry

import (
	"fmt"
	"io"

	"github.com/falsepath/falsepath/events"
)

// Format reads a file format that this package does not implement. A [Reader] tries each of Options.Formats before it
// treats a file as rows. The reports of all formats share one resolution of names and one inference of topology.
type Format struct {
	// Detect reports whether the file has this format. prefix is the first 64 KiB of its text.
	Detect func(fileName string, prefix []byte) bool
	// Read parses text, which is decoded to UTF-8, and passes its contents to sink.
	Read func(sink *Sink, text io.Reader) error
}

// Sink receives the contents of one file from a [Format].
type Sink struct {
	FileName string
	reader   *Reader
}

// SetLine sets the line, counted from 1, that later notes and reports refer to. It also prefixes an error of
// Format.Read, unless it is 0.
func (s *Sink) SetLine(line int) { s.reader.position.line = line }

// GetOptions returns the options of the import.
func (s *Sink) GetOptions() Options { return s.reader.options }

// CountRow counts one input row, such as a varbind or an update, and enforces [MaxRows].
func (s *Sink) CountRow() error { return s.reader.countRow() }

// SkipRow records that a counted row produces no fact. reason is a plural noun phrase, as [Note.Text] is.
func (s *Sink) SkipRow(reason string) { s.reader.skipRow(s.reader.position, reason) }

// AddNote counts one occurrence of an assumption. text is a plural noun phrase, as [Note.Text] is.
func (s *Sink) AddNote(text string, hints ...Hint) {
	s.reader.addNote(s.reader.position, text, hints...)
}

// AddChassisID records that an lldp row whose neighbor is chassisID denotes switchName.
func (s *Sink) AddChassisID(switchName, chassisID string) {
	s.reader.chassisOwners[chassisID] = switchName
}

// AddReport adds report, whose names are spelled as in the file, and whose facts may be in any order. Several lldp facts
// of one port make it a shared segment if the report is a poll or complete.
func (s *Sink) AddReport(report events.Report) error {
	if err := events.CheckName(report.Switch); err != nil {
		return fmt.Errorf("switch: %w", err)
	}
	key := batchKey{
		switchName: report.Switch, reportLabel: fmt.Sprint("\x00", len(s.reader.batches)), source: report.Source, time: report.Time,
		tables: report.Tables, heartbeat: report.Heartbeat, backdated: report.Backdated,
	}
	entry := batchEntry{isEmpty: len(report.Facts) == 0, completeness: partialReport, received: report.Received, position: s.reader.position}
	if report.Complete {
		entry.completeness = completeReport
	}
	if entry.isEmpty {
		s.reader.addEntry(key, entry)
	}
	for _, entry.fact = range report.Facts {
		if err := entry.fact.Validate(); err != nil {
			return err
		}
		if !report.Tables.Contains(entry.fact.Table) {
			return fmt.Errorf("the fact %v is not of the tables that its report covers: %v", entry.fact, report.Tables)
		}
		s.reader.addEntry(key, entry)
	}
	return nil
}
