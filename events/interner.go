package events

// FactInterner assigns ids to facts, and keeps one copy of each. A long history repeats a few facts many times, so a
// caller that must remember all of it stores ids and releases the reports. The zero value is ready to use.
type FactInterner struct {
	facts []*Fact
	ids   map[Fact]FactID
}

// FactID identifies a fact within one FactInterner.
type FactID int32

// Get returns the fact with the given id.
func (interner *FactInterner) Get(id FactID) *Fact { return interner.facts[id] }

// Intern returns the id of the interned copy of fact, which it makes if there is none.
func (interner *FactInterner) Intern(fact *Fact) FactID {
	if id, found := interner.ids[*fact]; found {
		return id
	}
	if interner.ids == nil {
		interner.ids = map[Fact]FactID{}
	}
	id := interner.Add(new(*fact))
	interner.ids[*fact] = id
	return id
}

// Add assigns a new id to fact itself, without copying it or searching for an equal one.
func (interner *FactInterner) Add(fact *Fact) FactID {
	interner.facts = append(interner.facts, fact)
	return FactID(len(interner.facts) - 1)
}
