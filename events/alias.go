package events

import "slices"

// Alias states that Name is another spelling of Resolved. Both name a port of Switch, which is a resolved name, or both
// name a switch if Switch is empty.
type Alias struct {
	Switch   string `json:"switch,omitzero"`
	Name     string `json:"name"`
	Resolved string `json:"resolved"`
}

// NameResolver replaces names by their resolved spellings. The nil value changes no name.
type NameResolver map[[2]string]string

// NewNameResolver returns the resolver of aliases.
func NewNameResolver(aliases []Alias) NameResolver {
	resolver := make(NameResolver, len(aliases))
	for _, alias := range aliases {
		resolver[[2]string{alias.Switch, alias.Name}] = alias.Resolved
	}
	return resolver
}

// ResolveSwitch returns the resolved spelling of the switch name.
func (r NameResolver) ResolveSwitch(name string) string { return r.lookUp("", name) }

// ResolvePort returns the resolved spelling of port. switchName may have any spelling.
func (r NameResolver) ResolvePort(switchName, port string) string {
	return r.lookUp(r.ResolveSwitch(switchName), port)
}

func (r NameResolver) lookUp(scope, name string) string {
	if resolved, found := r[[2]string{scope, name}]; found {
		return resolved
	}
	return name
}

// ResolveFact returns fact, a row of switchName, with resolved names.
func (r NameResolver) ResolveFact(switchName string, fact Fact) Fact {
	if len(r) == 0 {
		return fact
	}
	fact.Port = r.ResolvePort(switchName, fact.Port)
	fact.Bundle = r.ResolvePort(switchName, fact.Bundle)
	fact.NeighborPort = r.ResolvePort(fact.Neighbor, fact.NeighborPort)
	fact.Neighbor = r.ResolveSwitch(fact.Neighbor)
	return fact
}

// ResolveReport returns report with resolved names, and its facts in key order. Of several facts that then have one
// key, it keeps the first.
func (r NameResolver) ResolveReport(report Report) Report {
	if len(r) == 0 {
		return report
	}
	facts := make([]Fact, len(report.Facts))
	for i, fact := range report.Facts {
		facts[i] = r.ResolveFact(report.Switch, fact)
	}
	slices.SortStableFunc(facts, CompareFacts)
	report.Facts = slices.CompactFunc(facts, func(a, b Fact) bool { return a.Key() == b.Key() })
	report.Switch = r.ResolveSwitch(report.Switch)
	return report
}

// ResolvePath returns path with resolved names.
func (r NameResolver) ResolvePath(path Path) Path {
	if len(r) == 0 {
		return path
	}
	resolved := slices.Clone(path)
	for i, hop := range path {
		resolved[i] = Hop{Switch: r.ResolveSwitch(hop.Switch), In: r.ResolvePort(hop.Switch, hop.In), Out: r.ResolvePort(hop.Switch, hop.Out)}
	}
	return resolved
}
