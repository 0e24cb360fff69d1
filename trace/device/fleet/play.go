package fleet

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/falsepath/falsepath/events"
)

// Play serves the reports of history over both protocols, to any client at any time. It waits between arrivals so that
// virtual time passes speed times as fast as real time, from the first arrival. With speed 0 it does not wait.
func (f *Fleet) Play(ctx context.Context, history events.Stream, speed float64) error {
	var firstArrival *events.Arrival
	startTime := time.Now()
	lastReports := map[*Switch]*events.Report{} // of the switches whose agents are out of date
	for event, err := range history {
		if err != nil {
			return err
		}
		if event.Arrival == nil {
			continue
		}
		if firstArrival == nil {
			firstArrival = event.Arrival
		}
		if speed > 0 {
			elapsed := float64(event.Arrival.Time-firstArrival.Time) / float64(events.Second) * float64(time.Second) / speed
			if delay := time.Duration(min(elapsed, math.MaxInt64/2)) - time.Since(startTime); delay > 0 {
				updateAgents(lastReports)
				sleep(ctx, delay)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		report := new(event.Arrival.Report)
		s, err := f.FindSwitch(report.Switch)
		if err != nil {
			return err
		}
		s.applyReport(report)
		s.Target.SetReport(report)
		lastReports[s] = report
	}
	updateAgents(lastReports)
	return nil
}

func sleep(ctx context.Context, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
}

func (s *Switch) applyReport(report *events.Report) {
	if s.rows == nil {
		s.rows = map[events.Key]events.Fact{}
	}
	if report.Complete {
		maps.DeleteFunc(s.rows, func(_ events.Key, fact events.Fact) bool { return report.IsCompleteFor(fact.Table) })
	}
	for _, fact := range report.Facts {
		if fact.Deleted {
			delete(s.rows, fact.Key())
		} else {
			s.rows[fact.Key()] = fact
		}
	}
}

// updateAgents gives each switch's agent its last report, and empties lastReports. A partial poll is served as it is,
// with its error. Any other report may hold only changes or some tables, so it is served as a poll of the current rows.
func updateAgents(lastReports map[*Switch]*events.Report) {
	for s, report := range lastReports {
		if report.Source != events.Polled || report.Complete {
			report = &events.Report{
				ID: report.ID, Switch: report.Switch, Source: events.Polled, Complete: true, Tables: events.AllTables,
				Time: report.Time, Received: report.Received, Transport: report.Transport,
				Facts: slices.SortedFunc(maps.Values(s.rows), events.CompareFacts),
			}
		}
		s.Agent.SetReport(report)
	}
	clear(lastReports)
}
