// Package telemetry converts the telemetry of a real network to reports, and reports back to rows. It reads rows in
// CSV or JSON, and SuzieQ's tables. Everything that it skips, merges or assumes is counted in a [Note].
package telemetry

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// Limits on one import, far above real use.
const (
	MaxRows        = 10_000_000
	MaxRowBytes    = 1 << 20
	MaxReportFacts = 500_000
)

// prefixBytes is the length of the file prefix in which the format and the CSV header are detected.
const prefixBytes = 64 << 10

// Reader groups the rows of any number of files into reports.
type Reader struct {
	options       Options
	columnFields  map[string]field // keyed by normalized column name
	defaults      row
	internedNames map[string]string    // one copy of each name, shared by all facts
	timeCache     map[string]timestamp // recently parsed timestamps, keyed by their text
	position      position             // of the current row
	row           row                  // the current row; its storage is reused
	fact          events.Fact          // the fact being parsed; a local variable would escape through the column accessors

	batchesByKey  map[batchKey]*batch
	batches       []*batch          // in the order of their first rows
	chassisOwners map[string]string // the switch of each chassis ID
	suzieQRows    []suzieQRow
	summary       Summary
}

// NewReader returns a Reader, or an [OptionError] if options is invalid.
func NewReader(options Options) (*Reader, error) {
	columnFields, err := mapColumns(options.Columns)
	if err != nil {
		return nil, events.WrapBadInput(NewOptionError(err, Hint{Option: OptionColumns}))
	}
	defaults, err := parseDefaults(options.Defaults)
	if err != nil {
		return nil, events.WrapBadInput(NewOptionError(err, Hint{Option: OptionDefaults}))
	}
	return &Reader{
		options:       options,
		columnFields:  columnFields,
		defaults:      defaults,
		internedNames: map[string]string{},
		timeCache:     map[string]timestamp{},
		row:           newRow(),
		batchesByKey:  map[batchKey]*batch{},
		chassisOwners: map[string]string{},
		summary:       Summary{Notes: []*Note{}},
	}, nil
}

// ErrTraceFile is returned by [Reader.Read] for a file that contains a trace instead of rows.
var ErrTraceFile = errors.New("the file is a trace, which cannot be imported together with other files")

var (
	tracePrefixPattern = regexp.MustCompile(`^(falsepath\n|\s*\{\s*"header"\s*:\s*\{)`)
	jsonPrefixPattern  = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
)

// Read adds the rows of file. It detects the format from the content and from the extension of fileName.
func (r *Reader) Read(fileName string, file io.Reader) error {
	input := bufio.NewReaderSize(events.NewTextReader(file), prefixBytes)
	prefix, err := input.Peek(prefixBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r.position = position{file: fileName}
	formatIndex := slices.IndexFunc(r.options.Formats, func(f Format) bool { return f.Detect(fileName, prefix) })
	switch extension := strings.ToLower(filepath.Ext(fileName)); {
	case tracePrefixPattern.Match(prefix) || extension == ".scenario":
		return ErrTraceFile
	case formatIndex >= 0:
		err = r.options.Formats[formatIndex].Read(&Sink{FileName: fileName, reader: r}, input)
	case bytes.IndexByte(prefix, 0) >= 0:
		return errors.New("the file is not UTF-8 text: decompress it, or save it as CSV in UTF-8")
	case jsonPrefixPattern.Match(prefix) || slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension):
		err = r.readJSON(input)
	default:
		err = r.readCSV(prefix, input)
	}
	if err != nil && r.position.line > 0 {
		return fmt.Errorf("%s: %w", r.position.formatLine(), err)
	}
	return err
}

// BuildReports returns the reports of all files in arrival order, without IDs. Call it once, after the last Read.
func (r *Reader) BuildReports() ([]Report, Summary, error) {
	reports, err := r.buildReports()
	return reports, r.summary, events.WrapBadInput(err)
}

func (r *Reader) buildReports() ([]Report, error) {
	if err := r.convertSuzieQRows(); err != nil {
		return nil, err
	}
	names, err := r.resolveNames()
	if err != nil {
		return nil, err
	}
	if !r.options.OriginalNames {
		r.renameBatches(names)
		names = nil
	}
	if !r.options.Verbatim {
		r.markSharedSegments(names)
	}
	reports, err := r.assembleReports()
	if err != nil {
		return nil, err
	}
	return reports, r.inferTopology(reports, names)
}

// countRow counts one input row, and enforces [MaxRows].
func (r *Reader) countRow() error {
	r.summary.Rows++
	if r.summary.Rows > MaxRows {
		return fmt.Errorf("there are more than %d rows: export a shorter time range", MaxRows)
	}
	return nil
}
