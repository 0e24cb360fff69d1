package telemetry

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxTitleLines is the maximum number of lines before the header.
const maxTitleLines = 50

// csvHeader is the line of a CSV file that names its columns.
type csvHeader struct {
	line        int
	offset      int // in bytes, of the start of the line
	separator   rune
	columnNames []string
	fields      []field // the field of each column, or unknownField
	fieldCount  int     // the number of columns that map to a field
}

func newCSVReader(input io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(input)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// parseHeader interprets line as a header with the given separator. A line that is not valid CSV has no columns.
func (r *Reader) parseHeader(line []byte, separator rune) csvHeader {
	header := csvHeader{separator: separator}
	header.columnNames, _ = newCSVReader(bytes.NewReader(line), separator).Read()
	for _, name := range header.columnNames {
		f := r.lookUpField(name)
		header.fields = append(header.fields, f)
		if f != unknownField {
			header.fieldCount++
		}
	}
	return header
}

// findHeader selects the line of prefix and the separator that yield a time field and the most fields in total.
// It adds a note for the lines before the header.
func (r *Reader) findHeader(prefix []byte) (*csvHeader, error) {
	lines := bytes.SplitAfterN(prefix, []byte("\n"), maxTitleLines+2)
	var best csvHeader
	offset := 0
	for i, line := range lines[:min(len(lines), maxTitleLines+1)] {
		for _, separator := range ",;\t|" {
			candidate := r.parseHeader(line, separator)
			if candidate.fieldCount > best.fieldCount && (slices.Contains(candidate.fields, timeField) || r.defaults[timeField] != "") {
				best = candidate
				best.line = i + 1
				best.offset = offset
			}
		}
		offset += len(line)
	}
	if best.fieldCount == 0 {
		err := errors.New("no header line has a time column: add a header, or specify the column")
		return nil, NewOptionError(err, newColumnHint(timeField))
	}
	for i, line := range lines[:best.line-1] {
		if normalizeName(string(line)) != "" {
			r.addNote(position{file: r.position.file, line: i + 1}, "lines above the header, treated as a title")
		}
	}
	r.position.line = best.line
	return &best, r.validateHeader(&best)
}

// validateHeader checks that no field has two columns, and that each required field has a column or a default.
func (r *Reader) validateHeader(header *csvHeader) error {
	for i, f := range header.fields {
		if first := slices.Index(header.fields, f); f != unknownField && first < i {
			return fmt.Errorf("columns %d and %d both map to the field %v: remove or rename one", first+1, i+1, f)
		}
	}
	for _, f := range []field{switchField, sourceField, tableField} {
		if !slices.Contains(header.fields, f) && r.defaults[f] == "" {
			return NewOptionError(fmt.Errorf("there is no %v column", f), newColumnHint(f), newDefaultHint(f))
		}
	}
	return nil
}

// readCSV reads the rows of input, whose first bytes are prefix.
func (r *Reader) readCSV(prefix []byte, input io.Reader) error {
	if !bytes.Contains(prefix, []byte("\n")) { // Excel's "Macintosh CSV" ends lines with a carriage return alone
		prefix = bytes.ReplaceAll(prefix, []byte("\r"), []byte("\n"))
		input = carriageReturnReader{input}
	}
	header, err := r.findHeader(prefix)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, input, int64(header.offset)); err != nil {
		return err
	}
	tracker := &rowTracker{Reader: input, lineCount: header.line - 1}
	reader := newCSVReader(tracker, header.separator)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			r.position.line = tracker.findNextRowLine()
			if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
				return fmt.Errorf("%w: put the whole cell in quotes, and double each quote inside it", parseErr.Err)
			}
			return err
		}
		tracker.advanceTo(reader.InputOffset())
		relativeLine, _ := reader.FieldPos(0)
		if relativeLine == 1 { // the header
			continue
		}
		r.position.line = header.line - 1 + relativeLine
		if err := r.addRecord(header, cells); err != nil {
			return err
		}
	}
}

// carriageReturnReader replaces each carriage return with a line feed.
type carriageReturnReader struct{ io.Reader }

func (c carriageReturnReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// commentPattern matches a comment, and the horizontal rule and the row count that psql prints.
var commentPattern = regexp.MustCompile(`^(#.*|-[-+]+|\(\d+ rows?\))$`)

// addRecord adds cells as a row, unless they are blank, a comment or a repeated header.
func (r *Reader) addRecord(header *csvHeader, cells []string) error {
	hasText := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	isColumnName := func(cell, name string) bool {
		return len(cell) >= len(name) && normalizeName(cell) == normalizeName(name)
	}
	columnCount := len(header.columnNames)
	switch {
	case !slices.ContainsFunc(cells, hasText):
		return nil
	case !slices.ContainsFunc(cells[1:], hasText) && commentPattern.MatchString(cells[0]):
		r.addNote(r.position, "lines treated as comments")
		return nil
	case slices.EqualFunc(cells, header.columnNames, isColumnName):
		r.addNote(r.position, "lines that repeat the header")
		return nil
	case len(cells) < columnCount:
		r.addNote(r.position, "rows with fewer cells than the header, whose last columns were treated as empty")
	case slices.ContainsFunc(cells[columnCount:], hasText):
		return fmt.Errorf("the row has %d cells and the header has %d: quote each cell that contains %q", len(cells), columnCount, header.separator)
	}
	clear(r.row)
	for i, cell := range cells[:min(len(cells), columnCount)] {
		text := unescapeCell(cell)
		if f := header.fields[i]; f != unknownField {
			r.row[f] = text
		} else if text != "" {
			r.noteIgnoredColumn(header.columnNames[i])
		}
	}
	return r.addRow()
}

// unescapeCell returns the value of cell, or "" for a null marker. It is the inverse of [escapeCell].
func unescapeCell(cell string) string {
	cell = strings.TrimSpace(cell)
	if text, isEscaped := strings.CutPrefix(cell, "'"); isEscaped {
		return strings.TrimSuffix(text, "'")
	}
	if cell == `\N` || strings.EqualFold(cell, "null") {
		return ""
	}
	return cell
}

var (
	// safeCellPattern matches text that begins with a letter, and integers that a spreadsheet saves unchanged.
	safeCellPattern = regexp.MustCompile(`^(\pL|[1-9]\d{0,8}$)`)
	// literalCellPattern matches text that begins with a letter but is read as a boolean, a null or a date.
	literalCellPattern = regexp.MustCompile(`(?i)^(true$|false$|null$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*[-/., \d]+$)`)
)

// escapeCell prefixes name with an apostrophe if a spreadsheet would read it as a formula, a date or a different
// number. It appends a second apostrophe if [unescapeCell] would otherwise trim name.
func escapeCell(name string) string {
	if strings.TrimSpace(name) != name || strings.HasSuffix(name, "'") {
		return "'" + name + "'"
	}
	if name != "" && (!safeCellPattern.MatchString(name) || literalCellPattern.MatchString(name)) {
		return "'" + name
	}
	return name
}
