package campaign

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// FuzzReport checks that ReportFile, as known cases and a merge read it, is either usable or bad input.
func FuzzReport(f *testing.F) {
	settings := Settings{Seed: 1, Config: generate.DefaultConfig()}
	settings.Config.Inputs = 5
	settings.Config.Fabric = generate.Fabric{Switches: new(1), Hosts: new(2), VLANs: new(1)}
	dir := f.TempDir()
	if err := files.WriteJSON(filepath.Join(dir, results.SettingsFile), settings); err != nil {
		f.Fatal(err)
	}
	merged, err := OpenFolder(f.TempDir(), settings)
	if err != nil {
		f.Fatal(err)
	}
	defer merged.Close()
	const signature = "false_negative/flood"
	f.Add(`{"tracer":"exec:sh x","trials":9,"graded":3,"verdicts":{"success":1},"terminations":{"flood":2},"kinds":{"poll":1},` +
		`"samples":[{"trial":0,"inputs":"` + digestInputs(f.Context(), settings.Trace(0)) + `","query_digests":"AA=="}],"stop_reason":"trials",` +
		`"transitions":{"success->crash":1},"groups":[{"signature":"` + signature + `","count":2,"seeds":[1]}],` +
		`"findings":[{"signature":"` + signature + `","seed":2,"result":{"id":"1","verdict":"false_negative"}}],"known":[{"file":"a"}]}`)
	f.Add(`{"groups":[null],"findings":[null],"verdicts":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(dir, ReportFile)
		_ = os.Remove(path) // a new file is much faster than one rewritten
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		known := knownSet{settings: settings, examples: map[string][]*knownExample{signature: {{}}}}
		knownErr := known.readCounts(t.Context(), []string{filepath.Join(dir, "finding", results.CaseFile)})
		if reason := known.describeRateJump(&results.Group{Signature: signature}, 100); reason != "" {
			t.Errorf("a group without failures has the reason %q", reason)
		}
		shards, mergeErr := ReadShardReports(settings, []string{dir})
		if mergeErr == nil {
			_, mergeErr = MergeShards(merged, settings, shards, []string{dir})
		}
		for _, err := range []error{knownErr, mergeErr} {
			if err != nil && !errors.Is(err, events.ErrBadInput) {
				t.Error(err)
			}
		}
	})
}
