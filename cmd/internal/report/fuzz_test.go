package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func FuzzCampaignRecord(f *testing.F) { fuzzRun(f, "campaign", "campaign.json") }
func FuzzSweepRecord(f *testing.F)    { fuzzRun(f, "sweep", "sweep.json") }
func FuzzFindingStats(f *testing.F)   { fuzzRun(f, "campaign", "false_negative-dead_end-17/stats.json") }

// fuzzRun mutates the file mutatedName in a copy of the directory of a run, and checks that the run either has a page or is
// bad input. runKind is "campaign" or "sweep".
func fuzzRun(f *testing.F, runKind, mutatedName string) {
	dir := f.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../../falsepath/testdata/format1", runKind))); err != nil {
		f.Fatal(err)
	}
	recordPath, mutatedPath := filepath.Join(dir, runKind+".json"), filepath.Join(dir, mutatedName)
	seed, err := os.ReadFile(mutatedPath)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = os.Remove(mutatedPath) // a new file is much faster than one rewritten
		if err := os.WriteFile(mutatedPath, data, 0o666); err != nil {
			t.Fatal(err)
		}
		page, err := RunPage(recordPath)
		if err == nil {
			err = page.WriteHTML(io.Discard)
		}
		if err != nil && !errors.Is(err, events.ErrBadInput) {
			t.Fatal(err)
		}
	})
}
