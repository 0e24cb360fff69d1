package telemetry

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// identityResolver decides which spellings denote one switch, and then which denote one port of a switch.
type identityResolver struct {
	*Reader
	names       events.NameResolver
	usedAliases map[string]bool // the keys of Options.Aliases that matched a name
}

// resolveNames sets r.summary.Aliases and r.summary.Ambiguous, and returns their resolver.
func (r *Reader) resolveNames() (events.NameResolver, error) {
	resolver := identityResolver{r, events.NameResolver{}, map[string]bool{}}
	resolver.resolveSwitches()
	resolver.resolvePorts()
	for _, oldName := range slices.Sorted(maps.Keys(r.options.Aliases)) {
		err := events.CheckName(r.options.Aliases[oldName])
		if !resolver.usedAliases[oldName] {
			err = fmt.Errorf("no row has a switch or port named %s", events.Quote(oldName))
		}
		if err != nil {
			return nil, NewOptionError(err, Hint{Option: OptionAliases})
		}
	}
	maps.DeleteFunc(resolver.names, func(key [2]string, resolved string) bool { return key[1] == resolved })
	for key, resolved := range resolver.names {
		r.summary.Aliases = append(r.summary.Aliases, events.Alias{Switch: key[0], Name: key[1], Resolved: resolved})
	}
	slices.SortFunc(r.summary.Aliases, func(a, b events.Alias) int {
		return cmp.Or(cmp.Compare(a.Switch, b.Switch), events.ComparePorts(a.Name, b.Name))
	})
	return resolver.names, nil
}

// listFacts yields each fact that was read, with its batch.
func (r *Reader) listFacts() iter.Seq2[*batch, *events.Fact] {
	return func(yield func(*batch, *events.Fact) bool) {
		for _, b := range r.batches {
			for i := range b.entries {
				if !b.entries[i].isEmpty && !yield(b, &b.entries[i].fact) {
					return
				}
			}
		}
	}
}

func (r *identityResolver) resolveSwitches() {
	switches := newNamespace(switchRules, map[string]int{})
	for _, b := range r.batches {
		switches.addName(b.switchName, true)
		switches.useCounts[b.switchName] += len(b.entries)
	}
	for _, fact := range r.listFacts() {
		switches.addName(fact.Neighbor, false)
	}
	stated := r.extractStatedAliases(switches, "")
	switches.findGroups()
	r.findDistinctSwitches(switches)
	r.joinGroups(switches, "", stated)
	if !r.options.Verbatim {
		r.resolveChassisIDs(switches)
	}
}

// findDistinctSwitches marks two switches as distinct if one is the other's neighbor. It also marks them if one source
// polls or dumps one table under both names, because a collector has one name for each device.
func (r *identityResolver) findDistinctSwitches(switches *namespace) {
	type dumpScope struct {
		switchName string
		source     events.Source
		table      events.Table
	}
	hasDump := map[dumpScope]bool{}
	for b, fact := range r.listFacts() {
		group := switches.getGroup(b.switchName)
		if group == nil {
			continue
		}
		switches.markDistinct(b.switchName, fact.Neighbor)
		if b.source != events.Polled && b.entries[0].completeness != completeReport {
			continue
		}
		hasDump[dumpScope{b.switchName, b.source, fact.Table}] = true
		for _, other := range group {
			if hasDump[dumpScope{other, b.source, fact.Table}] {
				switches.markDistinct(b.switchName, other)
			}
		}
	}
}

// resolveChassisIDs resolves each neighbor that sends no report and is the chassis ID of a switch. The owner of an ID
// is known from a [Format], or from the lldp row of the other end of the link if exactly one switch has such a row.
func (r *identityResolver) resolveChassisIDs(switches *namespace) {
	type link struct{ switchName, port, neighborPort string }
	linksByNeighbor := map[string]map[link]bool{}
	for b, fact := range r.listFacts() {
		if fact.Table != events.LLDPTable || fact.Deleted {
			continue
		}
		neighbor := r.names.ResolveSwitch(fact.Neighbor)
		if linksByNeighbor[neighbor] == nil {
			linksByNeighbor[neighbor] = map[link]bool{}
		}
		linksByNeighbor[neighbor][link{r.names.ResolveSwitch(b.switchName), fact.Port, fact.NeighborPort}] = true
	}
	statedOwners := map[spelling]string{}
	for _, chassisID := range slices.Sorted(maps.Keys(r.chassisOwners)) {
		statedOwners[parseSwitchName(chassisID)] = r.names.ResolveSwitch(r.chassisOwners[chassisID])
	}
	for _, chassisID := range slices.Sorted(maps.Keys(linksByNeighbor)) {
		if switches.isDeclared[chassisID] || r.usedAliases[chassisID] {
			continue
		}
		owners := map[string]bool{}
		if owner, found := statedOwners[parseSwitchName(chassisID)]; found {
			owners[owner] = true
		} else if isAddress(chassisID) {
			for near := range linksByNeighbor[chassisID] {
				for far := range linksByNeighbor[near.switchName] {
					if portRules.mayMatch(near.port, far.neighborPort) && portRules.mayMatch(far.port, near.neighborPort) {
						owners[far.switchName] = true
					}
				}
			}
		}
		switch names := slices.Sorted(maps.Keys(owners)); {
		case len(names) == 1:
			r.addAlias("", chassisID, names[0])
			for _, name := range switches.getGroup(chassisID) {
				r.addAlias("", name, names[0])
			}
		case len(names) > 1:
			r.summary.Ambiguous = append(r.summary.Ambiguous, Ambiguity{Names: append([]string{chassisID}, names...)})
		}
	}
}

func (r *identityResolver) resolvePorts() {
	portsBySwitch := map[string]*namespace{}
	portRowCounts := map[string]int{}
	getPorts := func(switchName string) *namespace {
		switchName = r.names.ResolveSwitch(switchName)
		if portsBySwitch[switchName] == nil {
			portsBySwitch[switchName] = newNamespace(portRules, portRowCounts)
		}
		return portsBySwitch[switchName]
	}
	for b, fact := range r.listFacts() {
		ports := getPorts(b.switchName)
		ports.addName(fact.Port, fact.Table == events.PortTable)
		if fact.Table == events.PortTable {
			portRowCounts[fact.Port]++
		}
		ports.addName(fact.Bundle, false)
		if fact.NeighborPort != "" {
			getPorts(fact.Neighbor).addName(fact.NeighborPort, false)
		}
	}
	statedBySwitch := map[string]map[string]string{}
	for switchName, ports := range portsBySwitch {
		statedBySwitch[switchName] = r.extractStatedAliases(ports, switchName)
		ports.findGroups()
	}
	for _, b := range r.batches {
		findDistinctPorts(getPorts(b.switchName), b)
	}
	for _, switchName := range slices.Sorted(maps.Keys(portsBySwitch)) {
		r.joinGroups(portsBySwitch[switchName], switchName, statedBySwitch[switchName])
	}
}

// findDistinctPorts marks two ports as distinct if one table of b has both, because a table has one spelling for each
// port, or if one is a member of the other.
func findDistinctPorts(ports *namespace, b *batch) {
	if len(ports.groups) == 0 {
		return
	}
	isInTable := map[events.Key]bool{}
	for i := range b.entries {
		fact := &b.entries[i].fact
		ports.markDistinct(fact.Port, fact.Bundle)
		for _, other := range ports.getGroup(fact.Port) {
			isInTable[events.Key{Table: fact.Table, Port: fact.Port}] = true
			if isInTable[events.Key{Table: fact.Table, Port: other}] {
				ports.markDistinct(fact.Port, other)
			}
		}
	}
}

// extractStatedAliases removes from n each name that Options.Aliases replaces, adds its replacement unless the two are
// equal, and returns the replacements. scope is the switch whose ports n holds, or "" if it holds switches.
func (r *identityResolver) extractStatedAliases(n *namespace, scope string) map[string]string {
	stated := map[string]string{}
	wasDeclared := maps.Clone(n.isDeclared)
	for name := range wasDeclared {
		for _, key := range []string{name, scope + ":" + name} {
			if newName, found := r.options.Aliases[key]; found {
				r.usedAliases[key] = true
				stated[name] = newName
				delete(n.isDeclared, name)
			}
		}
	}
	for name, newName := range stated {
		if newName != name {
			n.addName(newName, wasDeclared[name])
		}
	}
	return stated
}

// joinGroups adds the aliases of the groups of n, and then the stated ones, whose replacement may itself be joined.
func (r *identityResolver) joinGroups(n *namespace, scope string, stated map[string]string) {
	joined := map[string]string{}
	for _, group := range n.groups {
		switch resolved, isAmbiguous := n.decideGroup(group); {
		case r.options.Verbatim:
		case resolved != "":
			for _, name := range group {
				joined[name] = resolved
				r.addAlias(scope, name, resolved)
			}
		case isAmbiguous || scope == "": // the evidence that two switches are distinct may be a renaming
			r.summary.Ambiguous = append(r.summary.Ambiguous, Ambiguity{Switch: scope, Names: group})
		}
	}
	for name, newName := range stated {
		r.addAlias(scope, name, cmp.Or(joined[newName], newName))
	}
}

func (r *identityResolver) addAlias(scope, name, resolved string) {
	r.names[[2]string{scope, name}] = resolved
}

// renameBatches resolves the names in all batches, and merges those that then have one key.
func (r *Reader) renameBatches(names events.NameResolver) {
	if len(names) == 0 {
		return
	}
	batches := r.batches
	r.batches = nil
	clear(r.batchesByKey)
	for _, b := range batches {
		key := b.batchKey
		key.switchName = names.ResolveSwitch(b.switchName)
		for _, entry := range b.entries {
			entry.fact = names.ResolveFact(b.switchName, entry.fact)
			r.addEntry(key, entry)
		}
		b.entries = nil // releases the backing array
	}
}
