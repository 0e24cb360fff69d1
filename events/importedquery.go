package events

import (
	"errors"
	"fmt"
	"slices"
)

// ImportedQuery is a query of an imported trace. Such a trace has no true network, so the user states the true path.
type ImportedQuery struct {
	Src      MAC      `json:"src"`
	Dst      MAC      `json:"dst"`
	VLAN     VLAN     `json:"vlan"`
	HasTruth bool     `json:"known,omitzero"`  // if false, the verdict is Unjudged
	Chain    []string `json:"chain,omitempty"` // the switches that the frame crossed; empty if it did not arrive
	// MissingTables names the tables of which the telemetry has no row. A claim about one is never a violation.
	MissingTables []string `json:"missing_tables,omitempty"`
	// UnjudgedCause, if set, makes the verdict Unjudged although the truth is stated.
	UnjudgedCause UnjudgedCause `json:"unjudged,omitzero"`
}

// UnjudgedCause is a reason why imported telemetry cannot support any verdict on a query.
type UnjudgedCause string

// The causes.
const (
	NoPortRows   UnjudgedCause = "no_port_rows"
	OtherVLAN    UnjudgedCause = "other_vlan"
	EntersTunnel UnjudgedCause = "tunnel"
)

var unjudgedDescriptions = map[UnjudgedCause]string{
	NoPortRows:   "there are no port rows, so nothing shows which ports have hosts",
	OtherVLAN:    "the destination is seen only in another VLAN, so the frame is routed",
	EntersTunnel: "the path enters a VXLAN tunnel, which is not modelled",
}

// Describe returns c as a sentence for messages, or "" if c is not a cause.
func (c UnjudgedCause) Describe() string { return unjudgedDescriptions[c] }

// LacksTable reports whether q.MissingTables has table.
func (q *ImportedQuery) LacksTable(table Table) bool {
	return slices.Contains(q.MissingTables, table.String())
}

// Path returns Chain as hops with no ports, or nil if Chain is empty.
func (q *ImportedQuery) Path() Path {
	var path Path
	for _, switchName := range q.Chain {
		path = append(path, Hop{Switch: switchName})
	}
	return path
}

// FormatHosts returns a query's source and destination for messages: host names, or MAC addresses if it is imported.
func (in *Input) FormatHosts() (src, dst string) {
	if query := in.ImportedQuery; query != nil {
		return query.Src.String(), query.Dst.String()
	}
	return Quote(in.Host), Quote(in.Dst)
}

// formatImportedQuery is for display only: the scenario grammar cannot express an imported query.
func (in *Input) formatImportedQuery() string {
	query := in.ImportedQuery
	text := fmt.Sprintf("query %v %v vlan %d", query.Src, query.Dst, query.VLAN)
	if in.Option == At {
		text += " at " + in.AsOf().FormatInstant()
	}
	switch {
	case !query.HasTruth:
		return text
	case len(query.Chain) == 0:
		return text + " truth none"
	}
	return text + " truth " + query.Path().String()
}

func (in *Input) validateImportedQuery() error {
	query := in.ImportedQuery
	switch {
	case in.Kind != Query || in.Host != "" || in.Dst != "":
		return errors.New(`only a query that names no host has "stated"`)
	case query.Src == query.Dst || max(query.Src, query.Dst) > MaxMAC:
		return errors.New("a query names two different MAC addresses")
	case !query.HasTruth && len(query.Chain) > 0:
		return errors.New(`a query with a "chain" has "known" too`)
	case query.UnjudgedCause != "" && query.UnjudgedCause.Describe() == "":
		return fmt.Errorf(`"unjudged" is %.40q, which is not a known cause`, query.UnjudgedCause)
	}
	if _, err := parseTableNames(query.MissingTables); err != nil {
		return err
	}
	// The remaining fields follow the grammar of an ordinary query.
	ordinary := *in
	ordinary.ImportedQuery = nil
	ordinary.Host, ordinary.Dst = "src", "dst"
	return errors.Join(checkVLAN(query.VLAN), checkNames(query.Chain), ordinary.validate())
}
