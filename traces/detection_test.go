package traces

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/guarded"
)

// detection is the outcome of a search for a bug's first failure.
type detection struct {
	failure    *events.Result // nil if the bug was not detected
	trialCount int
	duration   time.Duration // includes connecting to the database
	// The facts and the queries that the tracer had been sent when it answered the failed query, in all trials.
	factCount, queryCount int
}

// detectBug injects b into guarded, and runs up to maxTrials trials of source until one fails or ctx's deadline passes.
func detectBug(ctx context.Context, t testing.TB, b bug, source trialSource, maxTrials, workerCount int) (result detection) {
	lab := newLab(t, b.inject(t, guarded.Algorithm), workerCount)
	defer lab.Close()
	start := time.Now()
	for trial, err := range lab.Trials(ctx, 0, maxTrials, source) {
		if err != nil {
			if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				t.Fatalf("%s: %v", b.name, err)
			}
			break
		}
		result = detection{failure: findFailure(trial.Results), trialCount: result.trialCount + 1, duration: time.Since(start)}
		if result.failure != nil {
			break
		}
	}
	return result
}

// countTraffic sets d.factCount and d.queryCount, by generating the trials of source again. d.failure must not be nil.
func (d *detection) countTraffic(t testing.TB, source trialSource) {
	for index := range d.trialCount {
		for _, event := range must(source(index).ReadEvents())(t) {
			switch {
			case event.Arrival != nil:
				d.factCount += len(event.Arrival.Report.Facts)
			case event.Input != nil && event.Input.Kind == events.Query:
				d.queryCount++
				if index == d.trialCount-1 && isResultOf(d.failure, event.Input) {
					return
				}
			}
		}
	}
}

func isResultOf(result *events.Result, query *events.Input) bool {
	return result.ID.Input == query.ID.Input
}

// seedSpacing separates the first seeds of two searches, so that they share no trial.
const seedSpacing = 1_000_000

var (
	firstSeed        = flag.Uint64("first-seed", seedSpacing, "the seed of each bug's first search; the others follow at intervals of a million")
	seedCount        = flag.Int("seeds", 5, "the number of searches for each bug")
	sweepSeedCount   = flag.Int("swept-seeds", 0, "the number of searches for each bug that the frozen sweep runs; each takes about 10 minutes")
	detectionTimeout = flag.Duration("search-timeout", 10*time.Second, "the time limit of each search")
)

// BenchmarkPlantedBugs prints the time, the trials, the facts and the queries that are needed to detect each bug.
//
//	go test ./traces -run '^$' -bench PlantedBugs -benchtime 1x -timeout 0
func BenchmarkPlantedBugs(b *testing.B) {
	for _, group := range bugGroups {
		b.Run("fuzz/"+group.name, func(b *testing.B) { printDetectionTable(b, group.bugs, newFuzzSource, *seedCount) })
		if *sweepSeedCount > 0 {
			b.Run("frozen/"+group.name, func(b *testing.B) { printDetectionTable(b, group.bugs, newSweepSource, *sweepSeedCount) })
		}
	}
}

// printDetectionTable searches for each of bugs searchCount times, and prints a row for each bug and a row for all.
func printDetectionTable(b *testing.B, bugs []bug, newSource func(seed uint64) trialSource, searchCount int) {
	for b.Loop() {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "\n%s\tcaught\tseconds (median, max)\ttrials\tfacts\tqueries\n", b.Name())
		var allResults detections
		for _, bug := range bugs {
			var results detections
			for i := range uint64(searchCount) {
				results = append(results, measureDetection(b, bug, newSource(*firstSeed+i*seedSpacing)))
			}
			fmt.Fprintf(table, "%s\t%v\n", bug.name, results)
			allResults = append(allResults, results...)
		}
		fmt.Fprintf(table, "all\t%v\n", allResults)
		if err := table.Flush(); err != nil {
			b.Fatal(err)
		}
	}
}

func measureDetection(t testing.TB, b bug, source trialSource) detection {
	ctx, cancel := context.WithTimeout(t.Context(), *detectionTimeout)
	defer cancel()
	result := detectBug(ctx, t, b, source, math.MaxInt, oneWorkerPerCPU)
	if result.failure != nil {
		result.countTraffic(t, source)
	}
	return result
}

type detections []detection

// String returns five tab-separated cells: the number of searches that detected their bug, then the median and the
// maximum of those searches' seconds, trials, facts and queries.
func (results detections) String() string {
	detected := slices.DeleteFunc(slices.Clone(results), func(d detection) bool { return d.failure == nil })
	if len(detected) == 0 {
		return fmt.Sprintf("0/%d\t-\t-\t-\t-", len(results))
	}
	return fmt.Sprintf("%d/%d\t%s\t%s\t%s\t%s", len(detected), len(results),
		formatMedianAndMax(detected, "%.2f", func(d detection) float64 { return d.duration.Seconds() }),
		formatMedianAndMax(detected, "%d", func(d detection) int { return d.trialCount }),
		formatMedianAndMax(detected, "%d", func(d detection) int { return d.factCount }),
		formatMedianAndMax(detected, "%d", func(d detection) int { return d.queryCount }))
}

// formatMedianAndMax formats, with the given fmt verb, the median and the maximum of getValue over results.
func formatMedianAndMax[T cmp.Ordered](results detections, verb string, getValue func(detection) T) string {
	values := make([]T, len(results))
	for i, result := range results {
		values[i] = getValue(result)
	}
	slices.Sort(values)
	return fmt.Sprintf(verb+", "+verb, values[len(values)/2], values[len(values)-1])
}
