package queue

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/falsepath/falsepath/replayer/campaign"
)

// WorkerGroup identifies a group of interchangeable workers. A job's group only selects the workers that may fetch it: a
// worker runs its own tracer, never a command from a job.
type WorkerGroup struct {
	Tracer  string `json:"tracer"`
	Version string `json:"version"` // of falsepath, since another version may generate another history from a seed
}

// queueName returns the name of the River queue that holds the group's jobs.
func (g WorkerGroup) queueName() string {
	sum := sha256.Sum256([]byte(g.Version + "\x00" + g.Tracer))
	return hex.EncodeToString(sum[:16])
}

func (g WorkerGroup) String() string {
	return fmt.Sprintf("the tracer %q and falsepath %s", g.Tracer, g.Version)
}

// jobArgs is the input of a River job. Other versions of falsepath that share the database read Group.
type jobArgs struct {
	Group WorkerGroup  `json:"crew"`
	Job   campaign.Job `json:"job"`
}

func (jobArgs) Kind() string { return "trials" }

// jobOutput is the result that a worker records in a River job.
type jobOutput struct {
	Seconds float64 `json:"seconds"`
	Batch   []byte  `json:"batch"` // gob: a run's first batches are megabytes as JSON, and jsonb cannot hold a NUL
}

func encodeOutput(batch *campaign.Batch, elapsed time.Duration) (jobOutput, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(batch)
	return jobOutput{Seconds: elapsed.Seconds(), Batch: encoded.Bytes()}, err
}

// decodeOutput returns the batch of the completed job row, and how long it took to run.
func decodeOutput(row *rivertype.JobRow) (batch *campaign.Batch, seconds float64, err error) {
	var output jobOutput
	if err := json.Unmarshal(row.Output(), &output); err != nil {
		return nil, 0, err
	}
	batch = new(campaign.Batch)
	err = gob.NewDecoder(bytes.NewReader(output.Batch)).Decode(batch)
	return batch, output.Seconds, err
}

// formatSeeds names the seeds of the trials of job, which must have at least one.
func formatSeeds(job campaign.Job) string {
	first := job.Trace(job.From).Seed
	last := job.Trace(job.To - 1).Seed
	switch {
	case first == last:
		return fmt.Sprintf("seed %d", first)
	case job.Shard == campaign.Shard{}:
		return fmt.Sprintf("seeds %d to %d", first, last)
	}
	return fmt.Sprintf("seeds %d to %d of shard %v", first, last, &job.Shard)
}
