package campaign

import (
	"context"
	"math"
	"path/filepath"
	"slices"

	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// A group's rate has jumped if it is at least minRateRatio times the known one, and the G-test of the two gives at least
// minGStatistic. That is a one-sided p of 4e-6, which leaves room for testing each group after each trial.
const (
	minRateRatio  = 1.25
	minGStatistic = 20
)

// failureRate is the number of trials that belong to a group, out of trialCount.
type failureRate struct{ failureCount, trialCount int }

func (r failureRate) getFraction() float64 {
	return float64(r.failureCount) / float64(max(1, r.trialCount))
}

// computeLogLikelihood returns the binomial log-likelihood of r at its own fraction, without the constant term.
func (r failureRate) computeLogLikelihood() (sum float64) {
	for _, count := range []int{r.failureCount, r.trialCount - r.failureCount} {
		if count > 0 {
			sum += float64(count) * math.Log(float64(count)/float64(r.trialCount))
		}
	}
	return sum
}

// exceeds reports whether r is a jump from known.
func (r failureRate) exceeds(known failureRate) bool {
	pooled := failureRate{r.failureCount + known.failureCount, r.trialCount + known.trialCount}
	gStatistic := 2 * (r.computeLogLikelihood() + known.computeLogLikelihood() - pooled.computeLogLikelihood())
	return gStatistic >= minGStatistic && r.getFraction() >= minRateRatio*known.getFraction()
}

// knownCounts is the sum of the known campaigns that ran the same kind of trials as this run.
type knownCounts struct {
	trialCount    int
	failureCounts map[string]int // by signature
	// isCountedOnly has the signatures of which a campaign counted more failures than it minimized, so that its cases do
	// not show every cause. It has none of a campaign of which only some findings are known cases.
	isCountedOnly map[string]bool
}

// readCounts adds to k.counts each comparable campaign that has a finding among the cases at casePaths.
func (k *knownSet) readCounts(ctx context.Context, casePaths []string) error {
	k.counts = knownCounts{failureCounts: map[string]int{}, isCountedOnly: map[string]bool{}}
	var dirs []string
	for _, path := range casePaths {
		dirs = appendDistinct(dirs, filepath.Dir(filepath.Dir(path)))
	}
	for _, dir := range dirs {
		report, err := k.readComparableReport(ctx, dir)
		if err != nil {
			return err
		}
		if report == nil {
			continue
		}
		k.counts.trialCount += report.Trials
		isWholeCampaign := coversCampaign(casePaths, dir)
		for _, group := range report.Groups {
			k.counts.failureCounts[group.Signature] += group.Count
			if isWholeCampaign && group.Count > len(group.Seeds) {
				k.counts.isCountedOnly[group.Signature] = true
			}
		}
	}
	return nil
}

// coversCampaign reports whether casePaths has every case below dir.
func coversCampaign(casePaths []string, dir string) bool {
	campaignPaths, err := ListKnownFiles(dir)
	return err == nil && !slices.ContainsFunc(campaignPaths, func(path string) bool { return !slices.Contains(casePaths, path) })
}

// readComparableReport returns the report in dir, or nil if there is none or if its trials are of another kind than this
// run's. They are of the same kind if this run's settings generate the inputs of its last sample from its seed.
func (k *knownSet) readComparableReport(ctx context.Context, dir string) (*Report, error) {
	var report Report
	var recorded Settings
	if found, err := results.ReadOptionalJSON(filepath.Join(dir, ReportFile), &report); !found {
		return nil, err
	}
	if found, err := results.ReadOptionalJSON(filepath.Join(dir, results.SettingsFile), &recorded); !found {
		return nil, err
	}
	if len(report.Samples) == 0 || recorded.Against != "" || recorded.Expect != "" || !k.hasSameCriteria(recorded.Rules) {
		return nil, nil
	}
	settings := k.settings
	settings.Seed = recorded.Seed
	sample := report.Samples[len(report.Samples)-1]
	if digestInputs(ctx, settings.generateTrace(recorded.Seed+uint64(sample.Trial))) != sample.Inputs {
		return nil, ctx.Err()
	}
	return &report, nil
}
