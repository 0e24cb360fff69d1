package sweep

import (
	"slices"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// GetShardFields implements campaign.ShardSettings.
func (s *Settings) GetShardFields() (shard *campaign.Shard, tracer *string) {
	return &s.Shard, &s.Tracer
}

// MergeShards is campaign.MergeShards for a sweep. Each shard must have run all its trials.
func MergeShards(directory *results.Directory, settings Settings, shardDirs []string) (*Record, error) {
	merged, err := readRecord(directory.Dir, settings)
	if err != nil {
		return nil, err
	}
	var shards []*Record
	for index, dir := range shardDirs {
		shard, err := readRecord(dir, settings)
		if err != nil {
			return nil, err
		}
		expectedTrials := campaign.Shard{Index: index + 1, Count: len(shardDirs)}.CountTrials(settings.Trials)
		if slices.ContainsFunc(shard.Cells, func(cell Cell) bool { return cell.Trials != expectedTrials }) {
			return nil, campaign.NewUnfinishedShardError(dir, shard.Trials)
		}
		merged.Seconds += shard.Seconds
		shards = append(shards, shard)
	}
	return merged, campaign.MergeRecords(directory, merged, settings.Seed, shards, shardDirs)
}
