package store

import (
	"math"
	"sort"

	"github.com/falsepath/falsepath/events"
)

// Forever is the end time of a row that is still open.
const Forever events.Time = math.MaxInt64

// Row records that Fact is valid in the interval [From, To) of device time.
type Row struct {
	Fact      *events.Fact // a delete is a tombstone, which the ingest function sees and Postgres does not
	From, To  events.Time
	LastSeen  events.Time
	knownFrom int32 // the report count at which this version of the row was created
	polled    bool
}

// Timeline is the rows of one key, in time order. Their intervals do not overlap.
type Timeline struct {
	rows      gapBuffer[Row]
	key       events.Key
	partition *Partition
}

// Table returns the table of the timeline's key.
func (t *Timeline) Table() events.Table { return t.key.Table }

// countRowsUpTo returns the number of rows with From <= timestamp.
func (t *Timeline) countRowsUpTo(timestamp events.Time) int {
	count := t.rows.size()
	if count == 0 || t.rows.at(count-1).From <= timestamp {
		return count
	}
	return sort.Search(count, func(i int) bool { return t.rows.at(i).From > timestamp })
}

// RowAt returns the row that is valid at timestamp, or nil. A change to the timeline invalidates the pointer.
func (t *Timeline) RowAt(timestamp events.Time) *Row {
	if count := t.countRowsUpTo(timestamp); count > 0 && t.rows.at(count-1).To > timestamp {
		return t.rows.at(count - 1)
	}
	return nil
}

// CloseRow ends the row that is valid at timestamp, if there is one. It returns the time of the next change that is
// already stored, or Forever.
func (t *Timeline) CloseRow(timestamp events.Time) (nextChange events.Time) {
	count := t.countRowsUpTo(timestamp)
	if count == 0 || t.rows.at(count-1).To <= timestamp {
		if count < t.rows.size() {
			return t.rows.at(count).From
		}
		return Forever
	}
	row := t.rows.at(count - 1)
	t.archiveVersion(row)
	nextChange = row.To
	row.To = timestamp
	if row.From == timestamp {
		t.rows.remove(count - 1)
	}
	return nextChange
}

// InsertRow adds a row for fact that is valid in [from, to). No other row may overlap that interval.
func (t *Timeline) InsertRow(fact *events.Fact, from, to events.Time) {
	index := t.countRowsUpTo(from)
	owner := t.partition.owner
	// Later rows use interned facts, so that they do not keep the fact slices of their reports alive.
	if index > 0 && *t.rows.at(index - 1).Fact == *fact {
		fact = t.rows.at(index - 1).Fact
	} else if t.rows.size() > 0 {
		fact = owner.facts.Get(owner.facts.Intern(fact))
	}
	t.rows.insert(index, Row{Fact: fact, From: from, To: to, LastSeen: from, knownFrom: owner.reportCount, polled: owner.isPoll})
}

// UpdateLastSeen records that row was observed again at timestamp. Only MAC rows track this.
func (t *Timeline) UpdateLastSeen(row *Row, timestamp events.Time) {
	if hasLastSeen(row.Fact.Table) && timestamp > row.LastSeen {
		t.archiveVersion(row)
		row.LastSeen = timestamp
	}
}

// archiveVersion adds the current version of row to the batch, ending at the report being ingested. It must be called
// before row is modified.
func (t *Timeline) archiveVersion(row *Row) {
	owner := t.partition.owner
	if owner.filter == nil || owner.filter.isVersionReadable(row) {
		owner.batch.addRow(owner.segmentID, t.partition.switchName, row, owner.reportCount)
	}
	row.knownFrom = owner.reportCount
}

// flushRows adds to the batch the current version of each row that the segment's filter accepts.
func (t *Timeline) flushRows() {
	owner := t.partition.owner
	if owner.filter != nil && !owner.filter.isKeyReadable(t.key) {
		return
	}
	for index := t.rows.size() - 1; index >= 0; index-- {
		if owner.filter != nil {
			index = owner.filter.findReadableRow(t, index)
		}
		if index < 0 {
			return
		}
		owner.batch.addRow(owner.segmentID, t.partition.switchName, t.rows.at(index), math.MaxInt32)
	}
}
