package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

const (
	maxSamples      = 32  // of a campaign or of a sweep's cell: those of its first trials
	maxQueryDigests = 128 // of a sample: those of its first queries
	digestLength    = 8   // bytes
)

// Sample holds the digests of one recorded trial. Comparing them with those of a replay shows whether the
// generator, the tracer or the checker has changed.
type Sample struct {
	Trial    int    `json:"trial"` // the index in the unsharded run
	Inputs   string `json:"inputs"`
	Answers  string `json:"answers"`
	Verdicts string `json:"verdicts"`
	Queries  []byte `json:"query_digests"` // one byte per answer, to compare a nondeterministic tracer by query
}

// MergeSamples returns the samples of the first maxSamples trials in a and b. The result does not depend on how the
// trials were split into batches or shards.
func MergeSamples(a, b []Sample) []Sample {
	if len(b) == 0 {
		return a
	}
	merged := slices.Concat(a, b)
	slices.SortFunc(merged, func(x, y Sample) int { return cmp.Compare(x.Trial, y.Trial) })
	return merged[:min(len(merged), maxSamples)]
}

// sampleTrial returns the sample of trial if it is among the first maxSamples of its shard, and otherwise nil.
func (s *Settings) sampleTrial(trial Trial) []Sample {
	if trial.digest == nil {
		return nil
	}
	sample := trial.digestAllResults()
	sample.Trial = int(trial.Trace.Seed - s.Seed)
	sample.Inputs = trial.digest.String()
	return []Sample{sample}
}

// digestAllResults returns digestResults of the results of t, followed in a comparison by those of the reference.
func (t *Trial) digestAllResults() Sample {
	if t.comparison == nil {
		return digestResults(t.Results)
	}
	return digestResults(slices.Concat(t.Results, t.comparison.referenceResults))
}

// historyDigest accumulates the digest of the inputs and arrivals of a history.
type historyDigest struct {
	hash   hash.Hash
	buffer []byte
}

func newHistoryDigest() *historyDigest { return &historyDigest{hash: sha256.New()} }

// addEvent adds e, unless it is a result.
func (d *historyDigest) addEvent(e events.Event) {
	switch {
	case e.Input != nil:
		d.buffer = fmt.Appendln(d.buffer[:0], e.Input.ID.Input, int64(e.Input.Time), e.Input)
	case e.Arrival != nil:
		d.buffer = strconv.AppendInt(d.buffer[:0], int64(e.Arrival.GeneratedAt), 10)
		d.buffer = e.Arrival.Report.AppendJSON(d.buffer)
	default:
		return
	}
	d.hash.Write(d.buffer)
}

func (d *historyDigest) String() string { return hex.EncodeToString(d.hash.Sum(nil)[:digestLength]) }

// digestInputs digests the inputs and arrivals of t. An error, or the end of ctx, gives a digest that no valid trace has.
func digestInputs(ctx context.Context, t events.Trace) string {
	digest := newHistoryDigest()
	for event, err := range t.WithCancellation(ctx).Events {
		if err != nil {
			return "invalid"
		}
		digest.addEvent(event)
	}
	return digest.String()
}

// digestAnswer omits the error text and stderr, which may contain timestamps or process IDs.
func digestAnswer(answer events.Answer) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", answer.Termination, []events.Hop(answer.Hops), answer.Fault))
}

// digestResults returns a Sample with the digests of results.
func digestResults(results []*events.Result) Sample {
	var sample Sample
	answers, verdicts := sha256.New(), sha256.New()
	for i, result := range results {
		answer := digestAnswer(result.Answer)
		answers.Write(answer[:])
		fmt.Fprintf(verdicts, "%s %t\n", result.Verdict, result.Failed)
		if i < maxQueryDigests {
			sample.Queries = append(sample.Queries, answer[0])
		}
	}
	sample.Answers = hex.EncodeToString(answers.Sum(nil)[:digestLength])
	sample.Verdicts = hex.EncodeToString(verdicts.Sum(nil)[:digestLength])
	return sample
}

// countChangedQueries counts the queries to which all replays give one answer that is not the recorded one.
func (s Sample) countChangedQueries(replays []Sample) (count int) {
	for i, recorded := range s.Queries {
		answers := map[byte]bool{}
		for _, replay := range replays {
			if i < len(replay.Queries) {
				answers[replay.Queries[i]] = true
			}
		}
		if len(answers) == 1 && !answers[recorded] {
			count++
		}
	}
	return count
}
