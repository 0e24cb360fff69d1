package incident

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

// Query is a user-supplied query. A VLAN of 0 selects the only VLAN in which the source MAC is reported.
type Query struct {
	events.ImportedQuery
	At    *events.Time // the time that the query is about; nil means Asked
	Asked *events.Time // the time at which the tracer is called; nil means At or, if that is nil, the end of the incident
}

// The settings that this package names in a [telemetry.OptionError].
const (
	OptionSrc      telemetry.Option = "Query.Src"
	OptionDst      telemetry.Option = "Query.Dst"
	OptionVLAN     telemetry.Option = "Query.VLAN"
	OptionChain    telemetry.Option = "Query.Chain"
	OptionAt       telemetry.Option = "Query.At"
	OptionAsked    telemetry.Option = "Query.Asked"
	OptionSwitches telemetry.Option = "Incident.Switches"
)

// AddQuery adds query to inc.Queries. It replaces any query with the same MACs, VLAN and times.
func (inc *Incident) AddQuery(query Query) error {
	_, last := inc.TimeRange()
	asked := *cmp.Or(query.Asked, query.At, &last)
	at := *cmp.Or(query.At, &asked)
	if at > asked {
		err := fmt.Errorf("the query is about %s but is asked earlier, at %s", telemetry.FormatTime(at), telemetry.FormatTime(asked))
		return telemetry.NewOptionError(err, telemetry.Hint{Option: OptionAsked})
	}
	if query.VLAN == 0 {
		vlan, err := inc.inferVLAN(query.Src)
		if err != nil {
			return err
		}
		query.VLAN = vlan
	}
	var err error
	query.Chain, err = inc.resolveChain(query.Chain)
	if err != nil {
		return err
	}
	inc.assessEvidence(&query.ImportedQuery, at)
	input := events.Input{Time: asked, Kind: events.Query, ImportedQuery: &query.ImportedQuery}
	if at < asked {
		input.Option = events.At
		input.Operand = int64(at)
	}
	if err := (events.Event{Input: &input}).Validate(); err != nil {
		return errors.Unwrap(err) // removes the prefix with the event's ID, which is not assigned yet
	}
	inc.Queries = slices.DeleteFunc(inc.Queries, func(other events.Input) bool {
		return other.Time == asked && other.AsOf() == at &&
			other.ImportedQuery.Src == query.Src && other.ImportedQuery.Dst == query.Dst && other.ImportedQuery.VLAN == query.VLAN
	})
	inc.Queries = append(inc.Queries, input)
	slices.SortStableFunc(inc.Queries, func(a, b events.Input) int { return cmp.Compare(a.Time, b.Time) })
	return nil
}

// SetTruePath sets the true path of the incident's only query to the switches in chain. An empty chain means that
// there is no path.
func (inc *Incident) SetTruePath(chain []string) error {
	if len(inc.Queries) != 1 {
		err := fmt.Errorf("there are %d queries, so the true path needs a source and a destination MAC", len(inc.Queries))
		return telemetry.NewOptionError(err, telemetry.Hint{Option: OptionSrc}, telemetry.Hint{Option: OptionDst})
	}
	chain, err := inc.resolveChain(chain)
	if err != nil {
		return err
	}
	query := *inc.Queries[0].ImportedQuery
	query.HasTruth = true
	query.Chain = chain
	if query.UnjudgedCause == "" && !inc.Verbatim && inc.entersTunnel(&query, inc.Queries[0].AsOf()) {
		query.UnjudgedCause = events.EntersTunnel
	}
	inc.Queries[0].ImportedQuery = &query
	return nil
}

// resolveChain returns chain with the resolved spelling of each switch. It rejects an unknown, ambiguous or repeated
// switch, because such a typo would make every answer a false path.
func (inc *Incident) resolveChain(chain []string) (resolved []string, err error) {
	names := events.NewNameResolver(inc.Aliases)
	switchNames := slices.Compact(slices.Sorted(slices.Values(mapSlice(inc.Switches, names.ResolveSwitch))))
	for _, name := range chain {
		switch matches := telemetry.FindSwitchSpellings(names.ResolveSwitch(name), switchNames); {
		case len(matches) == 0:
			err := fmt.Errorf("no row names the switch %s of the true path: check the spelling, or add the switch if it never reports", events.Quote(name))
			return nil, telemetry.NewOptionError(err, telemetry.Hint{Option: OptionSwitches, Example: "NAME"})
		case len(matches) > 1:
			err := fmt.Errorf("the switch %s of the true path may be %s or %s: write its full name", events.Quote(name), events.Quote(matches[0]), events.Quote(matches[1]))
			return nil, telemetry.NewOptionError(err, telemetry.Hint{Option: OptionChain})
		case slices.Contains(resolved, matches[0]):
			err := fmt.Errorf("the true path contains the switch %s more than once", events.Quote(name))
			return nil, telemetry.NewOptionError(err, telemetry.Hint{Option: OptionChain})
		default:
			resolved = append(resolved, matches[0])
		}
	}
	return resolved, nil
}

// FindVLANs returns the VLANs, in ascending order, in which any report has a row for mac.
func (inc *Incident) FindVLANs(mac events.MAC) []events.VLAN {
	vlans := map[events.VLAN]bool{}
	for i := range inc.Reports {
		for _, fact := range inc.Reports[i].Facts {
			if fact.Table == events.MACTable && fact.MAC == mac {
				vlans[fact.VLAN] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(vlans))
}

// inferVLAN returns the only VLAN in which src is reported.
func (inc *Incident) inferVLAN(src events.MAC) (events.VLAN, error) {
	hint := telemetry.Hint{Option: OptionVLAN, Example: "N"}
	switch vlans := inc.FindVLANs(src); len(vlans) {
	case 0:
		return 0, telemetry.NewOptionError(fmt.Errorf("no mac row has the source %v: check the address, or specify its VLAN", src), hint)
	case 1:
		return vlans[0], nil
	default:
		return 0, telemetry.NewOptionError(fmt.Errorf("the source %v is in the VLANs %v: select one", src, vlans), hint)
	}
}
