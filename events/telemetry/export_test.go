package telemetry

import (
	"encoding/csv"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
)

type exportFunc = func(io.Writer, events.Stream) (int, error)

// checkRoundTrip exports history with write, checks that importing the text yields each report as it first arrived,
// and returns the text.
func checkRoundTrip(t *testing.T, history []events.Event, write exportFunc) string {
	t.Helper()
	var expected []Report
	for _, event := range history {
		if event.Arrival != nil && event.Arrival.ID.Class != events.RepeatClass {
			report := event.Arrival.Report
			report.ID = events.ID{}
			report.Facts = append([]events.Fact{}, report.Facts...)
			expected = append(expected, Report{Report: report, TrueTime: event.Arrival.GeneratedAt})
		}
	}
	var text strings.Builder
	rowCount, err := write(&text, events.NewStream(history))
	if err != nil {
		t.Fatal(err)
	}
	if rowCount == 0 && expected == nil {
		return ""
	}
	actual, summary, err := importTexts(Options{Verbatim: true}, text.String())
	if err != nil || summary.Rows != rowCount || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("%d rows of %d reports were imported as %d rows of %d, or changed (%v):\n%.2000s", rowCount, len(expected), summary.Rows, len(actual), err, &text)
	}
	return text.String()
}

func generateHistory(t testing.TB, seed uint64, inputCount int) []events.Event {
	config := generate.DefaultConfig()
	config.Inputs = inputCount
	config.Limits = events.NewModelLimits(events.ModelVersion)
	history, err := generate.Trace(&config, seed).ReadEvents()
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func TestSimulatedReportsRoundTrip(t *testing.T) {
	for seed := range uint64(12) {
		history := generateHistory(t, seed, 150)
		checkRoundTrip(t, history, WriteCSV)
		checkRoundTrip(t, history, WriteJSONL)
	}
}

func TestEveryColumnRoundTrips(t *testing.T) {
	report := events.Report{Switch: "leaf1", Source: events.Polled}
	for table := range events.TableCount {
		fact := events.Fact{Table: table}
		for i, column := range table.Columns() {
			switch {
			case column.Type == events.VLANSetType:
				*column.Text(&fact) = "10,20-29"
			case column.Text != nil:
				*column.Text(&fact) = "=" + column.Name
			case column.Bool != nil:
				*column.Bool(&fact) = true
			case column.Integer != nil:
				*column.Integer(&fact) = uint16(10 + i)
			default:
				fact.MAC = 0x3cfdfe0a0b01
			}
		}
		report.Facts = append(report.Facts, fact)
	}
	history := []events.Event{{Arrival: &events.Arrival{Report: report}}}
	checkRoundTrip(t, history, WriteCSV)
	checkRoundTrip(t, history, WriteJSONL)
}

func TestCSVHasModel2FieldsOnlyIfReportsNeedThem(t *testing.T) {
	const model1Header = "time,received,report,switch,source,complete,table,vlan,mac,port,role,up,neighbor,neighbor_port,one_way,state,bundle,deleted,heartbeat,backdated\n"
	macFact := events.Fact{Table: events.MACTable, VLAN: 1, MAC: 1, Port: "1"}
	for _, c := range []struct {
		report   events.Report
		isModel1 bool
	}{
		{events.Report{Facts: []events.Fact{macFact}}, true},
		{events.Report{Facts: []events.Fact{macFact}, Tables: events.NewTableSet(events.MACTable, events.STPTable)}, false},
		{events.Report{Tables: events.NewTableSet(events.LLDPTable)}, false},
		{events.Report{Facts: []events.Fact{{Table: events.MLAGTable, Port: "po1", Neighbor: "b"}}}, false},
	} {
		c.report.Switch = "a"
		c.report.Source = events.Polled
		c.report.Complete = true
		history := []events.Event{{Arrival: &events.Arrival{Report: c.report}}}
		checkRoundTrip(t, history, WriteJSONL)
		if text := checkRoundTrip(t, history, WriteCSV); strings.HasPrefix(text, model1Header) != c.isModel1 {
			t.Errorf("expected the model 1 header: %v, got\n%s", c.isModel1, text)
		}
	}
}

func TestCSVExportEscapesNamesForSpreadsheets(t *testing.T) {
	unsafeNames := []string{"=1+1", "+a", "-2", "@SUM(A1)", "\tx", "\rx", " a ", "'", "'a'", "a'", "1/1", "1.10", "007", "1e5", "MAR-1", "true", "NULL", `\N`, "#1", `"a"`}
	safeNames := []string{"leaf1", "Ethernet1/1", "48", "zürich", "a,b", "a\nb", "march-room"}
	for _, name := range slices.Concat(unsafeNames, safeNames) {
		fact := events.Fact{Table: events.LLDPTable, Port: name, Neighbor: name, NeighborPort: name}
		history := []events.Event{{Arrival: &events.Arrival{Report: events.Report{Switch: name, Source: events.Streamed, Facts: []events.Fact{fact}}}}}
		checkRoundTrip(t, history, WriteJSONL)
		records, err := csv.NewReader(strings.NewReader(checkRoundTrip(t, history, WriteCSV))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, columnName := range []string{"switch", "port", "neighbor", "neighbor_port"} {
			if cell := records[1][slices.Index(records[0], columnName)]; strings.HasPrefix(cell, "'") != slices.Contains(unsafeNames, name) {
				t.Errorf("the %v %q became the cell %q", columnName, name, cell)
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	history := generateHistory(b, 1, 20_000)
	for name, write := range map[string]exportFunc{"csv": WriteCSV, "jsonl": WriteJSONL} {
		var text strings.Builder
		rowCount, err := write(&text, events.NewStream(history))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := importTexts(Options{}, text.String()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(rowCount*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
