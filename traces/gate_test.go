package traces

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/store"
)

func TestMain(m *testing.M) {
	campaign.Serve(openPlanted)
	os.Exit(m.Run())
}

// answersLess gives up at about one query in seven. Its run does not fail on false_negative, so only the loss shows it.
var answersLess = bug{"answers-less", replaceSQL(`WHEN d.up IS NOT TRUE`,
	`WHEN d.switch = (SELECT min(switch) FROM mac_entry WHERE id = d.id) AND d.as_of % 7 = 0 THEN 'conflict' WHEN d.up IS NOT TRUE`)}

// openPlanted opens a built-in tracer by its name, or with a planted bug by TRACER+BUG.
func openPlanted(ctx context.Context, spec catalog.Spec) (trace.Player, error) {
	name, bugName, hasBug := strings.Cut(spec.Name, "+")
	algorithm := catalog.BuiltIn[name]
	if hasBug {
		bugs := append(listBugs(), answersLess)
		if name == "baseline" {
			bugs = baselineBugs
		}
		algorithm = bugs[slices.IndexFunc(bugs, func(b bug) bool { return b.name == bugName })].inject(new(testing.B), algorithm)
	}
	return store.Open(ctx, spec.DSN, algorithm)
}

// runGate runs `falsepath fuzz` with options on tracer, against reference unless that is empty. It returns the report and
// the reason why the run fails, or nil.
func runGate(t testing.TB, tracer, reference string, options campaign.Options) (*campaign.Report, error) {
	lab := campaign.NewLab(catalog.Spec{Name: tracer, DSN: pgtest.DSN(t)}, openPlanted, oneWorkerPerCPU)
	defer lab.Close()
	if reference != "" {
		lab.CompareWith(catalog.Spec{Name: reference, DSN: pgtest.DSN(t)})
	}
	options.Tracer, options.Against = tracer, reference
	options.Config = generate.GrowingConfig()
	options.MaxSuccessLoss = campaign.DefaultMaxSuccessLoss
	directory := must(campaign.OpenFolder(t.TempDir(), options.Settings))(t)
	defer directory.Close()
	report := must(lab.Fuzz(t.Context(), directory, options))(t)
	return report, report.Check(campaign.Criteria{MaxSuccessLoss: options.MaxSuccessLoss})
}

func TestGateFailsEachBugPlantedInBaseline(t *testing.T) {
	for _, planted := range baselineBugs {
		report, _ := runGate(t, "baseline+"+planted.name, "baseline", campaign.Options{Seed: 1, Trials: 200, NoMinimize: true})
		if len(report.ListNewGroups()) == 0 {
			t.Errorf("%s: no regression in %d trials", planted.name, report.Trials)
		}
	}
}

// BenchmarkGate prints the time that `fuzz --against` takes to fail each planted bug, minimization included.
func BenchmarkGate(b *testing.B) {
	for b.Loop() {
		for reference, bugs := range map[string][]bug{"guarded": append(listBugs(), answersLess), "baseline": baselineBugs} {
			var seconds []float64
			for _, planted := range bugs {
				options := campaign.Options{Seed: *firstSeed, Duration: time.Minute}
				if planted.name == answersLess.name {
					options.Rules.FailOn = []events.Verdict{events.FalsePath}
				}
				start := time.Now()
				report, reason := runGate(b, reference+"+"+planted.name, reference, options)
				seconds = append(seconds, time.Since(start).Seconds())
				fmt.Printf("%-46s %5.1fs %4d trials  %v\n", reference+"+"+planted.name, time.Since(start).Seconds(), report.Trials, reason)
			}
			slices.Sort(seconds)
			fmt.Printf("%d bugs against %s: median %.1fs, maximum %.1fs\n", len(bugs), reference, seconds[len(seconds)/2], seconds[len(seconds)-1])
		}
	}
}

var knownDuration = flag.Duration("known-duration", 10*time.Minute, "of the known campaign; each run with its cases gets a tenth")

// BenchmarkKnown runs a campaign of baseline. With that as the known cases, it prints the outcome of a run on new seeds for
// each bug planted in baseline, and of ten runs of baseline itself.
func BenchmarkKnown(b *testing.B) {
	for b.Loop() {
		known, _ := runGate(b, "baseline", "", campaign.Options{Seed: *firstSeed, Duration: *knownDuration, KeepGoing: true})
		fmt.Printf("known: %d groups from %d trials in %.0fs\n", len(known.Groups), known.Trials, known.Seconds)
		var tracers []string
		for _, planted := range baselineBugs {
			tracers = append(tracers, "baseline+"+planted.name)
		}
		for index, tracer := range append(tracers, slices.Repeat([]string{"baseline"}, 10)...) {
			options := campaign.Options{Seed: *firstSeed + uint64(index+1)*seedSpacing, Duration: *knownDuration / 10}
			options.Known = must(campaign.ListKnownFiles(known.Dir))(b)
			start := time.Now()
			report, _ := runGate(b, tracer, "", options)
			fmt.Printf("%-40s %5.1fs %5d trials  %s\n", tracer, time.Since(start).Seconds(), report.Trials, describeFirstGroup(report.ListNewGroups()))
		}
	}
}

func describeFirstGroup(groups []*results.Group) string {
	if len(groups) == 0 {
		return "passes"
	}
	return fmt.Sprintf("fails with %d groups: %s %s", len(groups), groups[0].Signature, groups[0].Reason)
}
