// Package incident builds a trace from imported reports and user-supplied queries, and anonymizes it.
package incident

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

// Incident is an editable imported trace. [Incident.Trace] assigns the event IDs.
type Incident struct {
	events.Header
	// Verbatim means that the reports are all that there was to report, as a simulation's are. So a query that is added
	// is judged even if a table has no rows.
	Verbatim bool
	Reports  []telemetry.Report // in arrival order
	Queries  []events.Input     // sorted by time
}

// New returns an incident with the given reports. Its switches are those that report and those that a fact names,
// other than endpoints.
func New(reports []telemetry.Report, endpoints ...string) (*Incident, error) {
	if len(reports) == 0 {
		return nil, errors.New("no row produces a report, so there is nothing to import")
	}
	switchNames := map[string]bool{}
	for i := range reports {
		switchNames[reports[i].Switch] = true
		for j := range reports[i].Facts {
			fact := &reports[i].Facts[j]
			for _, column := range fact.Columns() {
				if column.Type == events.SwitchNameType && !column.IsZero(fact) {
					switchNames[column.Format(fact)] = true
				}
			}
		}
	}
	for _, name := range endpoints {
		delete(switchNames, name)
	}
	inc := &Incident{Imported: true, Reports: reports}
	return inc, inc.AddSwitches(slices.Sorted(maps.Keys(switchNames)))
}

// FromTrace reads the imported trace t. It drops the results, which added queries or changed names would invalidate.
func FromTrace(t events.Trace) (*Incident, error) {
	inc := &Incident{Header: t.Header}
	for event, err := range t.Events {
		switch {
		case err != nil:
			return nil, err
		case event.Arrival != nil:
			inc.Reports = append(inc.Reports, telemetry.Report{Report: event.Arrival.Report, TrueTime: event.Arrival.GeneratedAt})
		case event.Input != nil && event.Input.ImportedQuery != nil:
			inc.Queries = append(inc.Queries, *event.Input)
		}
	}
	return inc, nil
}

// AddSwitches appends to inc.Switches each of names that it does not contain.
func (inc *Incident) AddSwitches(names []string) error {
	indexes := indexByName(inc.Switches)
	for _, name := range names {
		if err := events.CheckName(name); err != nil {
			return err
		}
		if _, found := indexes[name]; !found {
			indexes[name] = len(inc.Switches)
			inc.Switches = append(inc.Switches, name)
		}
	}
	if len(inc.Switches) > events.MaxSwitches {
		return fmt.Errorf("there are more than %d switches: export one site", events.MaxSwitches)
	}
	return nil
}

// indexByName maps each of names to the index of its last occurrence.
func indexByName(names []string) map[string]int {
	indexes := make(map[string]int, len(names))
	for i, name := range names {
		indexes[name] = i
	}
	return indexes
}

// CountFacts returns the total number of facts in inc.Reports.
func (inc *Incident) CountFacts() int {
	count := 0
	for i := range inc.Reports {
		count += len(inc.Reports[i].Facts)
	}
	return count
}

// TimeRange returns the earliest and the latest time of any arrival or query, or zeros if there is none.
func (inc *Incident) TimeRange() (first, last events.Time) {
	var bounds []events.Time
	if n := len(inc.Reports); n > 0 {
		bounds = append(bounds, inc.Reports[0].Received, inc.Reports[n-1].Received)
	}
	if n := len(inc.Queries); n > 0 {
		bounds = append(bounds, inc.Queries[0].Time, inc.Queries[n-1].Time)
	}
	if bounds == nil {
		return 0, 0
	}
	return slices.Min(bounds), slices.Max(bounds)
}

// Trace returns the switch declarations, followed by the arrivals and queries in time order, with consecutive IDs.
// A query follows the arrivals that have the same time.
func (inc *Incident) Trace() events.Trace {
	return events.Trace{Header: inc.Header, Events: func(yield func(events.Event, error) bool) {
		start, _ := inc.TimeRange()
		for i, name := range inc.Switches {
			declaration := events.Input{ID: events.ID{Input: int32(i)}, Time: start, Kind: events.Switch, Switch: name}
			if !yield(events.Event{Input: &declaration}, nil) {
				return
			}
		}
		switchIndexes := indexByName(inc.Switches)
		reports, queries := inc.Reports, inc.Queries
		for inputID := int32(len(inc.Switches)); len(reports)+len(queries) > 0; inputID++ {
			var event events.Event
			if len(queries) == 0 || len(reports) > 0 && reports[0].Received <= queries[0].Time {
				event.Arrival = newArrival(reports[0], inputID, int32(switchIndexes[reports[0].Switch]))
				reports = reports[1:]
			} else {
				event.Input = new(queries[0])
				event.Input.ID = events.ID{Input: inputID}
				event.Input.Parents = nil
				queries = queries[1:]
			}
			if !yield(event, nil) {
				return
			}
		}
	}}
}

// newArrival returns the arrival of report, whose parent is the declaration of the switch at switchIndex.
func newArrival(report telemetry.Report, inputID, switchIndex int32) *events.Arrival {
	report.ID = events.ID{Input: inputID, Switch: switchIndex, Class: events.ArrivalClass}
	meta := events.Meta{ID: report.ID, Time: report.Received, Parents: []events.ID{{Input: switchIndex}}}
	return &events.Arrival{Meta: meta, GeneratedAt: report.TrueTime, Report: report.Report}
}
