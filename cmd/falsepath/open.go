package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/fabric/topology"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
)

// selectTracer returns --tracer, or else the tracer in header, the header of the file at path. A header can select
// only a built-in tracer, because traces are attached to bug reports, and opening one must never run a command or SQL.
func (a *app) selectTracer(path string, header events.Header) (string, error) {
	recorded := catalog.Spec{Name: cmp.Or(header.Tracer, catalog.Default)}
	if a.tracer.Name == "" && !recorded.IsBuiltIn() {
		return "", files.WrapPathError(path, fmt.Errorf("it was recorded with the tracer %q, which only --tracer can start: pass that", recorded.Name))
	}
	return cmp.Or(a.tracer.Name, recorded.Name), nil
}

// applyFlags returns t with the rules of the flags, and with the label of the tracer to run, which openLab accepts.
func (a *app) applyFlags(path string, t events.Trace) (events.Trace, error) {
	tracer, err := a.selectTracer(path, t.Header)
	if err != nil {
		return t, err
	}
	t.Tracer = redact.TracerLabel(tracer)
	t.Rules, err = a.mergeRules(t.Rules)
	return t, err
}

// openTrace opens the trace at path for a replay. upto is the value of --upto.
func (a *app) openTrace(path, upto string) (events.Trace, error) {
	t, err := results.OpenTrace(path)
	if err != nil {
		return t, err
	}
	t, err = applyUpto(path, t, upto)
	if err != nil {
		return t, err
	}
	return a.applyFlags(path, t)
}

// openTraces calls openTrace for each file in arguments, and for each trace below each directory in arguments.
func (a *app) openTraces(arguments []string, upto string) (paths []string, traces []events.Trace, err error) {
	paths, err = files.ExpandPaths(arguments...)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		t, err := a.openTrace(path, upto)
		if err != nil {
			return nil, nil, err
		}
		traces = append(traces, t)
	}
	return paths, traces, nil
}

// applyUpto returns the prefix of t that upto, the value of --upto, selects. An empty value selects all of t.
func applyUpto(path string, t events.Trace, upto string) (events.Trace, error) {
	if upto == "" {
		return t, nil
	}
	end, err := dag.ParsePoint(upto)
	if err != nil {
		return t, newUsageError("--upto: " + err.Error())
	}
	return files.Prefix(path, t, end), nil
}

// openSource opens a trace, a directory with one trace or finding, or a topology.
func (a *app) openSource(path string) (events.Trace, error) {
	path, err := resolveTracePath(path, results.CaseFile)
	if err != nil {
		return events.Trace{}, err
	}
	t, notes, err := files.OpenSource(path)
	a.printTopologyNotes(path, notes)
	return t, err
}

// openTopology reads the topology at path, and prints its notes.
func (a *app) openTopology(path string) (*topology.Topology, error) {
	t, err := files.OpenTopology(path)
	if err != nil {
		return nil, err
	}
	a.printTopologyNotes(path, t.Notes)
	return t, nil
}

func (a *app) printTopologyNotes(path string, notes []string) {
	for _, note := range notes {
		fmt.Fprintf(a.stderr, "%s: %s\n", filepath.Base(path), note)
	}
}

// resolveTracePath maps the directory of a finding to its file preferredName, or else to its minimal case, and any
// other directory to the only trace below it.
func resolveTracePath(path, preferredName string) (string, error) {
	return files.FindTrace(path, preferredName, results.CaseFile)
}
