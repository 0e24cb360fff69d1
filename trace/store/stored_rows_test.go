package store_test

import (
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/baseline"
)

func TestStoredRowsIgnoreQuestionsBetweenReports(t *testing.T) {
	var script trace.Script
	for i, port := range []string{"1", "2", "3"} {
		report := &events.Report{
			ID: events.ID{Input: int32(i)}, Switch: "a", Source: events.Streamed, Time: events.Time(i) * events.Second,
			Facts: []events.Fact{{Table: events.MACTable, VLAN: 1, MAC: 1, Port: port}},
		}
		script.Steps = append(script.Steps, trace.Step{Report: report}, trace.Step{Question: &events.Question{AsOf: report.Time}})
	}
	if rows := baseline.Algorithm.ListStoredRows(script, 5*events.Second); len(rows) != 1 || rows[0].Fact.Port != "3" {
		t.Errorf("the rows are %+v, expected one on port 3", rows)
	}
}
