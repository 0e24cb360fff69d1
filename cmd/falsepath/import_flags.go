package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for --timezone in a container that has no zone files

	"github.com/spf13/pflag"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/incident"
)

// importFlags holds the flags of the import command. The query's flags stay unparsed until the time zone and the date
// order are known.
type importFlags struct {
	output    string
	anonymize bool
	switches  []string
	options   telemetry.Options

	src, dst, vlan, at, asked, truth string
}

// noPath is the value of --truth for a frame that did not arrive.
const noPath = "none"

func (f *importFlags) addImportFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", "", "write the trace to `FILE`, a .trace or .jsonl")
	flags.StringVar(&f.src, "src", "", "add a query from this `MAC`")
	flags.StringVar(&f.dst, "dst", "", "... to this `MAC`")
	flags.StringVar(&f.vlan, "vlan", "", "... in VLAN `N` (default: the only VLAN of the source)")
	flags.StringVar(&f.at, "at", "", "... about this `TIME` (default: the time of the last report)")
	flags.StringVar(&f.asked, "asked", "", "... asked at this later `TIME`, with the reports received until then (default: --at)")
	flags.StringVar(&f.truth, "truth", "", "... whose true path is these `SWITCHES`, such as a,b,c, or none if the frame did not arrive")
	flags.StringArrayVar(&f.switches, "switch", nil, "add a switch with this `NAME`, which appears in no row; may be repeated")
	flags.BoolVar(&f.anonymize, "anonymize", false, "rename switches, ports and MACs, shift the times, and check that the tracer's answers are unchanged")
	f.addRowFlags(flags)
}

// addRowFlags adds the flags that set f.options.
func (f *importFlags) addRowFlags(flags *pflag.FlagSet) {
	options := &f.options
	flags.StringToStringVar(&options.Columns, "column", nil, "read each `FIELD=NAME` from the column of that name, as in time=seen_at,switch=device")
	flags.StringToStringVar(&options.Defaults, "default", nil, "use each `FIELD=VALUE` for rows in which the field is empty, as in table=mac,source=poll")
	flags.Func("complete", "treat each report of these `SOURCES` (poll, stream) as a dump of all tables, unless its rows set the complete field", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			source, err := events.ParseSource(strings.TrimSpace(name))
			if err != nil {
				return err
			}
			options.Complete = append(options.Complete, source)
		}
		return nil
	})
	flags.Func("timezone", "the `ZONE` of times without a UTC offset, such as Europe/Paris (default UTC)", func(name string) (err error) {
		options.Zone, err = time.LoadLocation(name)
		return err
	})
	flags.Func("date-order", "read a date such as 01/02/2025 in this `ORDER`: dmy or mdy", func(text string) error {
		options.Order = telemetry.DateOrder(strings.ToLower(text))
		if options.Order != telemetry.DayFirst && options.Order != telemetry.MonthFirst {
			return errors.New("use dmy or mdy")
		}
		return nil
	})
	flags.StringToStringVar(&options.Aliases, "alias", nil, "read each `OLD=NEW` as one name; OLD is a switch, a port of any switch, or SWITCH:PORT")
	flags.BoolVar(&options.OriginalNames, "original-names", false, "give the tracer the names as the rows have them, and resolve them only for the verdict")
	flags.BoolVar(&options.Verbatim, "verbatim", false, "join no names, infer no topology, and treat a table without rows as empty")
	flags.Func("mlag", "treat the switches `A,B` as an MLAG pair; may be repeated", func(text string) error {
		pair, err := parseChain(text)
		if err != nil || len(pair) != 2 {
			return errors.New("name two switches, as in leaf1,leaf2")
		}
		options.MLAGPairs = append(options.MLAGPairs, [2]string(pair))
		return nil
	})
	flags.StringVar(&options.Namespace, "namespace", "", "import the SuzieQ rows of the namespace `NAME`")
}

// importOptionFlags maps each option that a [telemetry.Hint] can name to the flag that sets it.
var importOptionFlags = map[telemetry.Option]string{
	telemetry.OptionColumns:       "--column",
	telemetry.OptionDefaults:      "--default",
	telemetry.OptionComplete:      "--complete",
	telemetry.OptionNamespace:     "--namespace",
	telemetry.OptionAliases:       "--alias",
	telemetry.OptionMLAGPairs:     "--mlag",
	telemetry.OptionOriginalNames: "--original-names",
	telemetry.OptionZone:          "--timezone",
	telemetry.OptionOrder:         "--date-order",
	incident.OptionSrc:            "--src",
	incident.OptionDst:            "--dst",
	incident.OptionVLAN:           "--vlan",
	incident.OptionChain:          "--truth",
	incident.OptionAt:             "--at",
	incident.OptionAsked:          "--asked",
	incident.OptionSwitches:       "--switch",
}

// formatFlagHints returns a message suffix that names the flags for hints, or "" if there are none.
func formatFlagHints(hints []telemetry.Hint) string {
	if len(hints) == 0 {
		return ""
	}
	var usages []string
	for _, hint := range hints {
		usages = append(usages, strings.TrimSpace(importOptionFlags[hint.Option]+" "+hint.Example))
	}
	if hints[0].Example == "" {
		return "; see " + strings.Join(usages, " and ")
	}
	return "; use " + strings.Join(usages, " or ")
}

// addFlagHints appends the flags that resolve err, if it wraps a [telemetry.OptionError].
func addFlagHints(err error) error {
	optionErr, ok := errors.AsType[*telemetry.OptionError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%w%s", err, formatFlagHints(optionErr.Hints))
}

// addFlagHintsToNotes appends the relevant flags to the text of each of notes.
func addFlagHintsToNotes(notes []*telemetry.Note) {
	for _, note := range notes {
		note.Text += formatFlagHints(note.Hints)
	}
}

// parseQuery returns the query that the flags specify, which may consist of the true path alone.
func (f *importFlags) parseQuery() (incident.Query, error) {
	if (f.src == "" || f.dst == "") && f.src+f.dst+f.vlan+f.at+f.asked != "" {
		return incident.Query{}, errors.New("a query needs both --src and --dst")
	}
	parseTime := func(text string) (*events.Time, error) {
		t, err := f.options.Parse(text)
		return &t, err
	}
	query := incident.Query{HasTruth: f.truth != ""}
	var err error
	parseFlag(&err, "src", f.src, &query.Src, telemetry.ParseMAC)
	parseFlag(&err, "dst", f.dst, &query.Dst, telemetry.ParseMAC)
	parseFlag(&err, "vlan", f.vlan, &query.VLAN, telemetry.ParseVLAN)
	parseFlag(&err, "at", f.at, &query.At, parseTime)
	parseFlag(&err, "asked", f.asked, &query.Asked, parseTime)
	parseFlag(&err, "truth", f.truth, &query.Chain, parseChain)
	return query, err
}

// parseFlag parses text, the value of the flag name, into target, and stores any error in firstErr. It does nothing
// if text is empty or firstErr is already set.
func parseFlag[T any](firstErr *error, name, text string, target *T, parse func(string) (T, error)) {
	if text == "" || *firstErr != nil {
		return
	}
	value, err := parse(text)
	if err != nil {
		*firstErr = fmt.Errorf("--%s: %w", name, err)
		return
	}
	*target = value
}

// parseChain parses the value of --truth as a CSV record, so that a quoted name may contain a comma or be "none".
func parseChain(text string) ([]string, error) {
	if strings.EqualFold(text, noPath) {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace = true
	return reader.Read()
}

// formatChain is the inverse of parseChain.
func formatChain(chain []string) string {
	var names []string
	for _, name := range chain {
		if events.Quote(name) != name || strings.Contains(name, ",") || strings.EqualFold(name, noPath) {
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, ","), noPath)
}
