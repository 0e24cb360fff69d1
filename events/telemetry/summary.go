package telemetry

import (
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// Summary accounts for every row that was read.
type Summary struct {
	Rows    int          `json:"rows"`
	Skipped int          `json:"skipped"` // rows that produced no fact; Notes has the reasons
	SuzieQ  []TableCount `json:"suzieq,omitempty"`
	Notes   []*Note      `json:"notes"`

	Aliases   []events.Alias `json:"joined,omitempty"` // the spellings that were joined
	Ambiguous []Ambiguity    `json:"ambiguous,omitempty"`
	Inferred  []string       `json:"inferred,omitempty"` // a sentence for each MLAG pair, edge trunk, endpoint and shared segment
	Endpoints []string       `json:"-"`                  // the LLDP neighbors that are not switches
}

// Ambiguity is a set of names that are kept apart, although some may denote one object.
type Ambiguity struct {
	Switch string   `json:"switch,omitzero"` // the switch whose ports Names are; empty if they are switches
	Names  []string `json:"names"`
}

// TableCount holds the statistics of one SuzieQ table.
type TableCount struct {
	Table   string `json:"table"`
	Rows    int    `json:"rows"`
	Devices int    `json:"devices"`
	Kept    int    `json:"kept"` // rows that were not skipped
}

// Note counts the occurrences of one kind of skipped, merged or assumed input.
type Note struct {
	Text    string `json:"text"` // a plural noun phrase, to follow Count
	Count   int    `json:"count"`
	First   string `json:"first"`   // the file and line of the first occurrence
	Skipped bool   `json:"skipped"` // the rows counted produced no fact
	Hints   []Hint `json:"-"`       // the options that change how this input is read
}

// position locates a row in the input.
type position struct {
	file      string
	line      int
	rowInLine int // counts from 1 in JSON, where one line may hold a whole array; 0 in CSV
}

func (p position) String() string { return p.file + ": " + p.formatLine() }

// formatLine formats p without its file name.
func (p position) formatLine() string {
	if p.rowInLine > 1 {
		return fmt.Sprintf("line %d, row %d", p.line, p.rowInLine)
	}
	return fmt.Sprintf("line %d", p.line)
}

// addNote increments the note with the given text, which it creates on the first occurrence. The search is linear
// because there are few distinct texts.
func (r *Reader) addNote(at position, text string, hints ...Hint) *Note {
	index := slices.IndexFunc(r.summary.Notes, func(note *Note) bool { return note.Text == text })
	if index < 0 {
		index = len(r.summary.Notes)
		r.summary.Notes = append(r.summary.Notes, &Note{Text: text, First: at.String(), Hints: slices.Clone(hints)})
	}
	note := r.summary.Notes[index]
	note.Count++
	return note
}

// skipRow counts a row that produces no fact.
func (r *Reader) skipRow(at position, reason string) {
	r.addNote(at, reason).Skipped = true
	r.summary.Skipped++
}

// maxNotes bounds the number of notes for input with arbitrarily many distinct column names.
const maxNotes = 60

// noteIgnoredColumn counts a value in a column that maps to no field.
func (r *Reader) noteIgnoredColumn(columnName string) {
	if len(r.summary.Notes) >= maxNotes {
		columnName = "..."
	}
	text := fmt.Sprintf("values ignored in the column %.40q, which maps to no field", columnName)
	r.addNote(r.position, text, Hint{Option: OptionColumns, Example: "FIELD=NAME"})
}
