package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// ErrAnswerChanged means that a tracer's answers differ between an incident and its anonymized copy.
var ErrAnswerChanged = errors.New("the tracer depends on the real names or times, so the case cannot be anonymized")

// Anonymized is a copy of an incident with pseudonyms and shifted times.
type Anonymized struct {
	*Incident
	original   *Incident
	anonymizer anonymizer
}

// Anonymize returns a copy of inc in which switch names, port names and MACs are replaced by pseudonyms with the same
// sort order, and times are shifted to begin at 0. Of the other header fields, only Rules and Aliases are kept.
func (inc *Incident) Anonymize() *Anonymized {
	a := newAnonymizer(inc)
	return &Anonymized{Incident: a.mapIncident(inc), original: inc, anonymizer: a}
}

// VerifyAnswers replays the original and the anonymized incident on player. It returns [ErrAnswerChanged] unless each query has the
// same verdict, witness and, apart from the pseudonyms, path. It returns the results of the anonymized incident
// without the tracer's own messages.
func (a *Anonymized) VerifyAnswers(ctx context.Context, player trace.Player) ([]*events.Result, error) {
	originalResults, err := replayer.CollectResults(ctx, player, a.original.Trace())
	if err != nil {
		return nil, err
	}
	results, err := replayer.CollectResults(ctx, player, a.Trace())
	if err != nil {
		return nil, err
	}
	hasFault := func(result *events.Result) bool { return result.Answer.Fault != "" }
	if len(originalResults) < len(a.Queries) && !slices.ContainsFunc(originalResults, hasFault) {
		err := errors.New("the tracer does not support queries about the past, so the case cannot be checked: ask the query at the time that it is about")
		return nil, events.WrapBadInput(telemetry.NewOptionError(err, telemetry.Hint{Option: OptionAsked}))
	}
	// If one replay ends before the other, its last result differs, so comparing the common prefix is sufficient.
	for i := range min(len(originalResults), len(results)) {
		expected, actual := originalResults[i], results[i]
		redactResult(expected)
		redactResult(actual)
		if actual.Signature != expected.Signature || actual.Answer.Termination != expected.Answer.Termination {
			return nil, fmt.Errorf("query %d changed from %s (%s) to %s (%s): %w",
				expected.ID.Input, expected.Signature, expected.Answer.Termination, actual.Signature, actual.Answer.Termination, ErrAnswerChanged)
		}
		if actual.Answer.Request != expected.Answer.Request {
			return nil, fmt.Errorf("query %d fails during another request: %w", expected.ID.Input, ErrAnswerChanged)
		}
		if !slices.Equal(actual.Answer.Hops, a.anonymizer.mapPath(expected.Answer.Hops)) || !slices.Equal(actual.Parents, expected.Parents) {
			return nil, fmt.Errorf("query %d has another path or witness: %w", expected.ID.Input, ErrAnswerChanged)
		}
	}
	return results, nil
}

// redactResult removes all text that the tracer wrote, which could contain real names. It keeps a fixed list of the
// answer's fields, so that any other field is dropped and not leaked. The signature of a crash includes the tracer's
// message, so it is reduced to the verdict, as format 1 records it.
func redactResult(result *events.Result) {
	answer := result.Answer
	result.Answer = events.Answer{Termination: answer.Termination, Hops: answer.Hops, Fault: answer.Fault, Request: answer.Request}
	if answer.Fault == events.Crash {
		result.Signature = events.Signature{Verdict: events.Crash}.String()
	}
}

// anonymizer maps each value that could identify a network to its pseudonym. Its methods build their results field by
// field instead of copying, so that a field which they do not handle is dropped and not leaked.
type anonymizer struct {
	mapSwitch  func(string) string
	mapPort    func(string) string // also for LAGs, which share the namespace of ports
	mapMAC     func(events.MAC) events.MAC
	timeOffset events.Time
}

func (a anonymizer) mapIncident(inc *Incident) *Incident {
	return &Incident{
		Imported: true,
		Rules:    inc.Rules,
		Switches: mapSlice(inc.Switches, a.mapSwitch),
		Aliases:  mapSlice(inc.Aliases, a.mapAlias),
		Reports:  mapSlice(inc.Reports, a.mapReport),
		Queries:  mapSlice(inc.Queries, a.mapQuery),
	}
}

func (a anonymizer) mapAlias(alias events.Alias) events.Alias {
	mapName := a.mapPort
	if alias.Switch == "" {
		mapName = a.mapSwitch
	}
	return events.Alias{Switch: a.mapSwitch(alias.Switch), Name: mapName(alias.Name), Resolved: mapName(alias.Resolved)}
}

func (a anonymizer) mapReport(r telemetry.Report) telemetry.Report {
	return telemetry.Report{
		TrueTime: r.TrueTime + a.timeOffset,
		Switch:   a.mapSwitch(r.Switch), Source: r.Source, Complete: r.Complete, Tables: r.Tables,
		Heartbeat: r.Heartbeat, Backdated: r.Backdated,
		Time: r.Time + a.timeOffset, Received: r.Received + a.timeOffset, Facts: mapSlice(r.Facts, a.mapFact),
	}
}

// mapFact handles each column of fact according to its type.
func (a anonymizer) mapFact(fact events.Fact) events.Fact {
	mapped := events.Fact{Table: fact.Table, Deleted: fact.Deleted}
	for _, column := range fact.Columns() {
		if column.Optional && column.IsZero(&fact) {
			continue
		}
		switch column.Type {
		case events.SwitchNameType:
			*column.Text(&mapped) = a.mapSwitch(*column.Text(&fact))
		case events.PortNameType:
			*column.Text(&mapped) = a.mapPort(*column.Text(&fact))
		case events.MACType:
			mapped.MAC = a.mapMAC(fact.MAC)
		case events.TextType, events.VLANSetType:
			*column.Text(&mapped) = *column.Text(&fact)
		case events.VLANType, events.IntegerType:
			*column.Integer(&mapped) = *column.Integer(&fact)
		case events.BoolType, events.EnumType:
			*column.Bool(&mapped) = *column.Bool(&fact)
		}
	}
	return mapped
}

func (a anonymizer) mapQuery(input events.Input) events.Input {
	query := input.ImportedQuery
	mapped := events.Input{
		Time: input.Time + a.timeOffset, Kind: input.Kind, Option: input.Option, Expect: input.Expect,
		ImportedQuery: &events.ImportedQuery{
			Src: a.mapMAC(query.Src), Dst: a.mapMAC(query.Dst), VLAN: query.VLAN,
			HasTruth: query.HasTruth, Chain: mapSlice(query.Chain, a.mapSwitch),
			MissingTables: query.MissingTables, UnjudgedCause: query.UnjudgedCause,
		},
	}
	if input.Option == events.At {
		mapped.Operand = int64(input.AsOf() + a.timeOffset)
	}
	return mapped
}

func (a anonymizer) mapPath(path events.Path) events.Path {
	return mapSlice(path, func(hop events.Hop) events.Hop {
		return events.Hop{Switch: a.mapSwitch(hop.Switch), In: a.mapPort(hop.In), Out: a.mapPort(hop.Out)}
	})
}

// mapSlice returns the result of transform for each of items.
func mapSlice[T any](items []T, transform func(T) T) []T {
	mapped := make([]T, len(items))
	for i, item := range items {
		mapped[i] = transform(item)
	}
	return mapped
}
