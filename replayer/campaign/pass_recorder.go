package campaign

import (
	"time"

	"github.com/falsepath/falsepath/replayer/campaign/results"
)

// passRecorder attributes replays and elapsed time to a finding and to its current pass.
type passRecorder struct {
	*results.Finding
	lastUpdate      time.Time
	recordedReplays int // of this process
}

// updateTotals adds the time and the replays since its last call. replayCount is the total of this process.
func (r *passRecorder) updateTotals(replayCount int) {
	now := time.Now()
	seconds := now.Sub(r.lastUpdate).Seconds()
	newReplays := replayCount - r.recordedReplays
	r.lastUpdate = now
	r.recordedReplays = replayCount
	r.Seconds += seconds
	r.Replays += newReplays
	if len(r.Passes) > 0 {
		pass := &r.Passes[len(r.Passes)-1]
		pass.Seconds += seconds
		pass.Replays += newReplays
		pass.After = r.InputsAfter
	}
}

// appendPass starts the pass name. It drops the previous pass if that made no replay and no change.
func (r *passRecorder) appendPass(name string) {
	if last := len(r.Passes) - 1; last >= 0 && r.Passes[last].Replays == 0 && r.Passes[last].Before == r.Passes[last].After {
		r.Passes = r.Passes[:last]
	}
	r.Passes = append(r.Passes, results.Pass{Name: name, Before: r.InputsAfter, After: r.InputsAfter})
}
