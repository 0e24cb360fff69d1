package store

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// Rows is a tracer's current rows for one history. Before a row is modified, its old version is added to the batch with
// its known_to set, so a question can be answered after later reports have been ingested.
type Rows struct {
	ingest          func(*events.Report)
	partitionsByKey map[partitionKey]*Partition
	partitions      []*Partition // in order of creation
	timelineCount   int          // over all partitions
	facts           events.FactInterner

	reportCount int32 // the number of reports ingested, which is the clock of known_from and known_to
	isPoll      bool  // whether the report being ingested is a poll

	// The state of the segment being recorded.
	batch     *batch
	segmentID int32      // the value of the history column
	filter    *rowFilter // nil selects every version of every row
}

type partitionKey struct{ switchName, name string }

// newRows returns the empty state of a history whose segments are added to output.
func (a *Algorithm) newRows(output *batch) *Rows {
	rows := &Rows{partitionsByKey: map[partitionKey]*Partition{}, batch: output}
	rows.ingest = a.NewIngest(rows)
	return rows
}

// GetPartition returns the partition of switchName with the given name, and creates it if necessary.
func (r *Rows) GetPartition(switchName, name string) *Partition {
	key := partitionKey{switchName, name}
	partition := r.partitionsByKey[key]
	if partition == nil {
		partition = &Partition{owner: r, switchName: switchName}
		r.partitionsByKey[key] = partition
		r.partitions = append(r.partitions, partition)
	}
	return partition
}

// recordSegment ingests the reports of steps. It adds their questions to the batch, with the row versions that filter
// selects.
func (r *Rows) recordSegment(segmentID int32, steps []trace.Step, filter *rowFilter) {
	r.segmentID = segmentID
	r.filter = filter
	for _, step := range steps {
		switch {
		case step.Question != nil:
			r.batch.addQuestion(segmentID, r.reportCount, step.Question)
			if filter != nil && len(filter.asOfTimes) > 0 { // a filter without questions selects no row
				filter.lastKnown = r.reportCount
			}
		case step.Report != nil:
			r.reportCount++
			r.isPoll = step.Report.Source == events.Polled
			r.ingest(step.Report)
		}
	}
	if filter != nil && len(filter.asOfTimes) == 0 {
		return
	}
	for _, partition := range r.partitions {
		for i := range partition.timelines {
			partition.timelines[i].flushRows()
		}
	}
}
