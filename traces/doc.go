// Package traces holds the regression scenarios, and the tests of the fuzzer itself: it must report no failure of the
// guarded tracer, and detect each bug that is injected into it. docs/findings.md explains both.
//
// To add a scenario, put a commented .scenario file in this directory, run `go test ./traces -run Scenarios -update`, and
// review the transcript that this writes next to it.
package traces
