// Package trace is the tracer under test.
//
// A tracer is reset with an inventory, ingests reports in order of arrival, and answers questions. It sees
// nothing of the true network: nothing here or below may import fabric or invariants.
//
// To test a tracer written in Go, implement [Tracer] and wrap it with [Stepwise]. The replayer drives a
// [Player], which takes many steps at once so that a database can do them in bulk.
package trace

import (
	"context"

	"github.com/falsepath/falsepath/events"
)

// Info is a tracer's name and capabilities.
type Info struct {
	Name   string
	Limits events.Limits
}

// Step is exactly one of a report to ingest, a question to answer and a reboot.
type Step struct {
	Report   *events.Report
	Question *events.Question
	Reboot   bool
}

// Script is a segment of one history.
type Script struct {
	// Continues means that the script continues the previous one. Otherwise the tracer is reset first.
	Continues bool
	Switches  []string
	Steps     []Step
}

// Player runs scripts on a tracer. One goroutine uses it at a time.
type Player interface {
	Info() Info
	// Play returns each script's answers, in order. An answer with a fault is the last of its script, and ends its
	// history. A fault after a script's last question is returned as one additional answer.
	// An error means that falsepath or its database failed, and is never the tracer's fault.
	Play(ctx context.Context, scripts []Script) ([][]events.Answer, error)
	Close() error
}
