package campaign

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// The reasons why directories cannot be merged.
var (
	ErrNotShard        = errors.New("this run is not a shard")
	ErrShardMismatch   = errors.New("this is a shard of another run")
	ErrShardUnfinished = errors.New("this shard is unfinished")
)

// ShardSettings is a pointer to the settings S of a run that can be sharded.
type ShardSettings[S any] interface {
	*S
	// GetShardFields returns the addresses of the fields that differ between a shard and the merged run.
	GetShardFields() (shard *Shard, tracer *string)
}

// GetShardFields implements [ShardSettings].
func (s *Settings) GetShardFields() (shard *Shard, tracer *string) { return &s.Shard, &s.Tracer }

// ReadShards checks that dirs are exactly the shards of one run. It returns the settings of the unsharded run, without
// the tracer's command line, and dirs in shard order.
func ReadShards[S any, P ShardSettings[S]](dirs []string) (merged S, orderedDirs []string, err error) {
	for i, dir := range dirs {
		var settings S
		if err := files.ReadJSON(filepath.Join(dir, results.SettingsFile), &settings); err != nil {
			return merged, nil, err
		}
		shardField, _ := P(&settings).GetShardFields()
		shard := *shardField
		if !shard.isValid() {
			return merged, nil, files.WrapPathError(dir, ErrNotShard)
		}
		*shardField = Shard{}
		if i == 0 {
			merged = settings
			orderedDirs = make([]string, shard.Count)
		}
		if shard.Count != len(orderedDirs) || !reflect.DeepEqual(settings, merged) {
			return merged, nil, files.WrapPathError(dir, fmt.Errorf("%w than %s: compare their %s", ErrShardMismatch, dirs[0], results.SettingsFile))
		}
		if other := orderedDirs[shard.Index-1]; other != "" {
			return merged, nil, files.WrapPathError(dir, fmt.Errorf("this is shard %v, and so is %s: give each once", shard, other))
		}
		orderedDirs[shard.Index-1] = dir
	}
	if i := slices.Index(orderedDirs, ""); i >= 0 {
		return merged, nil, events.WrapBadInput(fmt.Errorf("shard %d/%d is missing: give the directories of all shards", i+1, len(orderedDirs)))
	}
	_, tracer := P(&merged).GetShardFields()
	*tracer = redact.TracerLabel(*tracer)
	return merged, orderedDirs, nil
}

// MergeRecords adds shards, the records in shardDirs, to merged, and saves it and its cases in directory. firstSeed is
// the seed of the run's first trial. shardDirs are only read.
func MergeRecords[R Record](directory *results.Directory, merged R, firstSeed uint64, shards []R, shardDirs []string) error {
	findingsByDir := map[string]*results.Findings{}
	for i, shard := range shards {
		for jobIndex, total := range shard.ListTotals() {
			merged.AddBatch(jobIndex, total)
		}
		findingsByDir[shardDirs[i]] = shard.GetFindings()
	}
	if err := merged.GetFindings().MergeFindings(directory.Dir, firstSeed, findingsByDir); err != nil {
		return err
	}
	return merged.Save(directory, 0)
}

// ReadShardReports reads the report in each of dirs, which are in shard order. It refuses a shard that is unfinished,
// and shards that differ in their trial limit or in the capabilities of their tracer.
func ReadShardReports(settings Settings, dirs []string) ([]*Report, error) {
	reports := make([]*Report, len(dirs))
	limitIndex := -1 // of the first report that records its trial limit
	for index, dir := range dirs {
		report := newReport(&settings)
		found, err := results.ReadOptionalJSON(filepath.Join(dir, ReportFile), report)
		if err != nil {
			return nil, err
		}
		if !found || report.StopReason == StopUnfinished {
			return nil, NewUnfinishedShardError(dir, report.Trials)
		}
		reports[index] = report
		if report.Limits != reports[0].Limits {
			return nil, files.WrapPathError(dir, fmt.Errorf("this shard's tracer declared other capabilities than that of %s: compare \"limits\" in their %s", dirs[0], ReportFile))
		}
		if report.StopReason == "" {
			continue
		}
		if limitIndex < 0 {
			limitIndex = index
		}
		if limit := reports[limitIndex].TrialLimit; report.TrialLimit != limit {
			return nil, files.WrapPathError(dir, fmt.Errorf("this shard has trial_limit=%d, but %s has trial_limit=%d: resume the shards with the same number of trials",
				report.TrialLimit, dirs[limitIndex], limit))
		}
	}
	return reports, nil
}

// NewUnfinishedShardError returns ErrShardUnfinished for the shard in dir, which has run trialCount trials.
func NewUnfinishedShardError(dir string, trialCount int) error {
	return files.WrapPathError(dir, fmt.Errorf("%w after %d trials: run its command again to finish it", ErrShardUnfinished, trialCount))
}

// MergeShards writes to directory, which was opened for the unsharded settings, what that campaign would have written.
// shards is the result of ReadShardReports for shardDirs.
func MergeShards(directory *results.Directory, settings Settings, shards []*Report, shardDirs []string) (*Report, error) {
	merged := newReport(&settings)
	merged.Dir = directory.Dir
	merged.StopReason = StopTrials // unless a shard stopped for another reason
	trialCount, endTrial := 0, 0
	for index, shard := range shards {
		merged.Seconds += shard.Seconds
		merged.Limits = shard.Limits
		merged.DroppedLimits = shard.DroppedLimits
		merged.Known = shard.Known
		merged.TrialLimit = max(merged.TrialLimit, shard.TrialLimit)
		if shard.StopReason != StopTrials {
			merged.StopReason = shard.StopReason
		}
		trialCount += shard.Trials
		if shard.Trials > 0 {
			endTrial = max(endTrial, 1+Shard{Index: index + 1, Count: len(shards)}.toGlobalIndex(shard.Trials-1))
		}
	}
	merged.Skipped = endTrial - trialCount
	return merged, MergeRecords(directory, merged, settings.Seed, shards, shardDirs)
}
