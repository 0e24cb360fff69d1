package example_test

import (
	"context"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/example"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// open makes one instance of the tracer. A campaign has one for each worker.
func open(context.Context, catalog.Spec) (trace.Player, error) {
	return trace.Stepwise(trace.Info{Name: "example", Limits: events.Limits{NoPast: true}}, &example.Tracer{}), nil
}

func TestMain(m *testing.M) {
	campaign.Serve(open) // minimization runs this test binary again, as its workers
	m.Run()
}

func TestCampaign(t *testing.T) {
	options := campaign.Options{
		Tracer: "example", Seed: 1, Config: generate.DefaultConfig(),
		Trials: 100,
	}
	folder, err := campaign.OpenFolder(t.ArtifactDir(), options.Settings) // go test -artifacts keeps it
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	lab := campaign.NewLab(catalog.Spec{Name: "example"}, open, 0)
	defer lab.Close()
	report, err := lab.Fuzz(t.Context(), folder, options)
	if err != nil {
		t.Fatal(err)
	}

	// Your own test would call t.Errorf for each finding. This tracer is naive, so here one is expected.
	found := report.Findings.Findings
	if len(found) != 1 || !found[0].Verified || found[0].InputsAfter > 20 {
		t.Fatalf("want one small case, got %+v", found)
	}
	t.Logf("%s:\n%s", found[0].Signature, found[0].Scenario)
}
