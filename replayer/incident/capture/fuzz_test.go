package capture_test

import (
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer/incident/capture"
)

// fuzzImport checks that a file that is accepted gives reports that are valid events.
func fuzzImport(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(oidReplacer.Replace(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader, err := telemetry.NewReader(telemetry.Options{Defaults: atNine, Formats: capture.NewFormats()})
		if err != nil {
			t.Fatal(err)
		}
		if reader.Read("input", strings.NewReader(text)) != nil {
			return
		}
		reports, _, err := reader.BuildReports()
		if err != nil {
			return
		}
		for i, r := range reports {
			r.ID = events.ID{Input: int32(i), Class: events.ArrivalClass}
			event := events.Event{Arrival: &events.Arrival{ID: r.ID, GeneratedAt: r.TrueTime, Report: r.Report}}
			if err := event.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzSnmpwalk(f *testing.F) { fuzzImport(f, snmpwalkText) }

func FuzzSnmprec(f *testing.F) {
	fuzzImport(f,
		snmprecText+"FDBPORT.1.HOST.1|2|1\nQVLAN.3.1.2.1|4x|40\nQVLAN.3.1.2.20|4x|80\nQVLAN.5.1.1.1|66|20",
		snmprecText+"FDBPORT.131072.HOST.1|2|1\nJUNIPER.3.2|2|40\nJUNIPER.5.2|66|131072",
		snmprecText+"IFENTRY.8.7|2|1\nLLDP.3.2.0|4|a\nLLDP.3.7.1.3.1|4|Gi1\nLLDP.4.1.1.7.0.1.1|4|e1\nLLDP.4.1.1.9.0.1.1|4|sw2")
}

func FuzzGnmicJSON(f *testing.F) {
	fuzzImport(f, gnmicText, formatTaggedMessages("gnmic"))
}

func FuzzTelegrafJSON(f *testing.F) { fuzzImport(f, formatTaggedMessages("Telegraf"), portMetrics) }
