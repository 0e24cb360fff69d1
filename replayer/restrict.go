package replayer

import "github.com/falsepath/falsepath/events"

// restrictArrival returns a as a collector would report it that reads no table or column that limits exclude. The
// tracer and the checker both receive the result.
func restrictArrival(a events.Arrival, limits events.Limits) *events.Arrival {
	report := &a.Report
	if report.Tables != events.AllTables && !limits.TablePolls {
		report.Tables = events.AllTables
		report.Complete = false // it must not delete the rows of the tables that it did not cover
	}
	var isTableIncluded [events.TableCount]bool
	var excludedColumns [events.TableCount][]*events.Column
	for table := range events.TableCount {
		isTableIncluded[table] = limits.Has(table.Capability())
		for _, column := range table.Columns() {
			if !limits.Has(column.Capability) {
				excludedColumns[table] = append(excludedColumns[table], column)
			}
		}
	}
	facts := make([]events.Fact, 0, len(report.Facts))
	for _, fact := range report.Facts {
		if !isTableIncluded[fact.Table] {
			continue
		}
		facts = append(facts, fact)
		restricted := &facts[len(facts)-1]
		key := restricted.Key()
		for _, column := range excludedColumns[fact.Table] {
			clearColumn(restricted, column)
		}
		if restricted.Key() != key { // it would overwrite another row
			facts = facts[:len(facts)-1]
		}
	}
	report.Facts = facts
	return &a
}

func clearColumn(fact *events.Fact, column *events.Column) {
	switch {
	case column.Text != nil:
		*column.Text(fact) = ""
	case column.Bool != nil:
		*column.Bool(fact) = false
	case column.Integer != nil:
		*column.Integer(fact) = 0
	}
}
