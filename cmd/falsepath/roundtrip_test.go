package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// roundTrip passes a simulated failure through the commands export, import, minimize and import --anonymize.
type roundTrip struct {
	testing.TB
	dir      string
	failure  *events.Result
	switches []string
	exported exportReport
}

// newRoundTrip exports the history of seed up to its first false path that follows at least the given number of rows.
func newRoundTrip(t testing.TB, seed uint64, rows int) *roundTrip {
	config := generate.DefaultConfig()
	config.Inputs = rows/5 + 1000
	config.Swarm = false
	config.Fabric.Switches = new(16)
	config.Fabric.Hosts = new(48)
	simulated := generate.Trace(&config, seed)
	results, err := replayer.CollectResults(t.Context(), openBaselinePlayer(t), simulated)
	if err != nil {
		t.Fatal(err)
	}
	var history []events.Event
	for e, err := range replayer.WithResults(simulated, results).Events {
		if err != nil {
			t.Fatal(err)
		}
		if e.Arrival != nil {
			rows -= len(e.Arrival.Report.Facts)
		}
		if e.Result == nil {
			history = append(history, e)
		} else if rows <= 0 && e.Result.Verdict == events.FalsePath {
			r := &roundTrip{TB: t, dir: t.TempDir(), failure: e.Result, switches: simulated.Switches}
			simulated.Events = events.NewStream(append(history, e))
			if err := files.Write(filepath.Join(r.dir, "original.trace"), simulated); err != nil {
				t.Fatal(err)
			}
			r.exported = r.runForJSON[exportReport]("export", "original.trace", "--output", "rows.csv")
			return r
		}
	}
	t.Fatalf("seed %d has no false path that late", seed)
	return nil
}

func openBaselinePlayer(t testing.TB) trace.Player {
	lab := campaign.NewLab(catalog.Spec{Name: catalog.Default, DSN: pgtest.DSN(t)}, catalog.Open, 1)
	t.Cleanup(lab.Close)
	player, err := lab.Player(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return player
}

func (r *roundTrip) runForJSON[T any](args ...string) (value T) {
	var stderr strings.Builder
	command := exec.CommandContext(r.Context(), "falsepath", append(args, "--json")...)
	command.Dir = r.dir
	command.Stderr = &stderr
	command.Env = append(os.Environ(), "FALSEPATH_DSN="+pgtest.DSN(r))
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &value)
	}
	if err != nil {
		r.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return value
}

// run imports, minimizes and anonymizes the exported rows, and returns the finding.
func (r *roundTrip) run() results.Finding {
	r.runForJSON[importReport](r.exported.Import[1:]...)
	dir := r.TempDir()
	finding := r.runForJSON[results.Finding]("minimize", "imported.trace", "--out", dir)
	found := finding.Result
	if found.Verdict != events.FalsePath || !slices.Equal(found.Answer.Hops, r.failure.Answer.Hops) {
		r.Errorf("%s by %v became %s by %v", r.failure.Signature, r.failure.Answer.Hops, found.Signature, found.Answer.Hops)
	}
	shared := r.runForJSON[importReport]("import", dir, "--anonymize", "--output", "shared.jsonl")
	// A hop claims a mac row, an lldp row, two port rows and two stp rows. The source and the witness add one each.
	maxFacts := 6*len(found.Answer.Hops) + 2
	if shared.Facts > maxFacts || !slices.Equal(shared.Signatures, []string{found.Signature}) {
		r.Errorf("the anonymized case has %d facts (limit %d), and gives %v", shared.Facts, maxFacts, shared.Signatures)
	}
	text, err := os.ReadFile(filepath.Join(r.dir, "shared.jsonl"))
	originals := regexp.MustCompile(`02:00:00:|"(port|neighbor_port|in|out|bundle)":"\d|\b(` + strings.Join(r.switches, "|") + `)\b`)
	if left := originals.Find(text); left != nil || err != nil {
		r.Errorf("the anonymized case contains %q (%v)", left, err)
	}
	return finding
}

func TestFailureIsPreservedByExportAndImport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		newRoundTrip(t, seed+1, 1500).run()
	}
}

// BenchmarkImportedFailure times import, minimize and --anonymize on 100,000 rows of CSV.
func BenchmarkImportedFailure(b *testing.B) {
	for seed := range uint64(10) {
		b.Run(fmt.Sprintf("seed=%d", seed+1), func(b *testing.B) {
			r, finding := newRoundTrip(b, seed+1, 100_000), results.Finding{}
			for b.Loop() {
				finding = r.run()
			}
			b.ReportMetric(float64(r.exported.Rows), "rows")
			b.ReportMetric(float64(finding.ReproFacts), "facts")
			b.ReportMetric(float64(finding.Replays), "replays")
		})
	}
}
