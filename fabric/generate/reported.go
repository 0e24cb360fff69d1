package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// reportedRow is the latest delivered observation of one key of a switch, from either source.
type reportedRow struct {
	fact      *events.Fact // has the key; it has the value too if isPresent
	isPresent bool
	isClaimed bool        // findRow has returned it
	time      events.Time // the true time of the observation
	changedBy int32       // the ID of the last input that delivered another value, in order or late
}

// reportedTables holds the rows of one switch that have been reported or looked up, in key order. It approximates what
// the checker has indexed, and only biases the choice of inputs.
type reportedTables struct{ rows []*reportedRow }

// findRow returns the row of key, which it adds as absent if necessary. Later calls of applyArrival update that row.
func (t *reportedTables) findRow(key events.Key) *reportedRow {
	position, found := t.searchKey(key)
	if !found {
		t.rows = slices.Insert(t.rows, position, &reportedRow{fact: new(key.Delete())})
	}
	t.rows[position].isClaimed = true
	return t.rows[position]
}

// changesClaimedRow reports whether fact gives another value to a row that findRow has returned.
func (t *reportedTables) changesClaimedRow(fact *events.Fact) bool {
	position, found := t.searchKey(fact.Key())
	return found && t.rows[position].isClaimed && t.rows[position].isPresent && *t.rows[position].fact != *fact
}

func (t *reportedTables) searchKey(key events.Key) (position int, found bool) {
	return slices.BinarySearchFunc(t.rows, key, func(row *reportedRow, key events.Key) int { return row.fact.Key().Compare(key) })
}

// applyArrival records the report of arrival, which the input with inputID has delivered. It reports whether
// that changed a row that findRow has returned.
func (t *reportedTables) applyArrival(arrival *events.Arrival, inputID int32) (isClaimChanged bool) {
	report := &arrival.Report
	observe := func(row *reportedRow, fact *events.Fact) {
		if row.observe(fact, arrival.GeneratedAt) {
			row.changedBy = inputID
			isClaimChanged = isClaimChanged || row.isClaimed
		}
	}
	position := 0
	skipTo := func(end int) {
		for ; report.Complete && position < end; position++ {
			if row := t.rows[position]; report.Tables.Contains(row.fact.Table) {
				observe(row, nil)
			}
		}
		position = end
	}
	for i := range report.Facts {
		fact := &report.Facts[i]
		if position == len(t.rows) || t.rows[position].fact.Key() != fact.Key() { // a dump mostly repeats the keys in order
			next, found := t.searchKey(fact.Key())
			skipTo(next)
			if !found {
				t.rows = slices.Insert(t.rows, next, &reportedRow{fact: fact})
			}
		}
		observe(t.rows[position], fact)
		position++
	}
	skipTo(len(t.rows))
	return isClaimChanged
}

// observe records fact, which was true at time, unless r has a later observation. A nil fact is an omission from a
// complete dump. isDifferent reports that fact differs from the previous value of r.
func (r *reportedRow) observe(fact *events.Fact, time events.Time) (isDifferent bool) {
	isPresent := fact != nil && !fact.Deleted
	isDifferent = isPresent != r.isPresent || isPresent && *fact != *r.fact
	if time < r.time {
		return isDifferent
	}
	r.time = time
	r.isPresent = isPresent
	if isDifferent && isPresent {
		r.fact = fact
	}
	return isDifferent
}
