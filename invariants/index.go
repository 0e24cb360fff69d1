package invariants

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// ReportIndex holds every report that has arrived. A lookup of the latest observation of a row takes amortized
// logarithmic time. It is not safe for concurrent use, even by readers.
type ReportIndex struct {
	switches     map[string]*switchReports
	switchList   []*switchReports // in order of insertion
	arrivalCount int32
	facts        events.FactInterner
	supportLists map[supportKey]*supportList
	tieSummaries map[tieKey]tieSummary
	// updatedKeyCount is the number of keys of incomplete reports, summed over switches and sources.
	updatedKeyCount int

	// clocksDiffer[c] is whether some report has different timestamps under c and under the next clock, cyclically.
	clocksDiffer [clockCount]bool
	hasMLAGRows  bool
	mlagPeers    map[string][]string // the peers that the mlag rows of each switch have named
	withheld     *ReportIndex        // the mlag rows of an imported trace, if the tracer does not receive them
	edgeDevices  map[string]bool     // the names of LLDP neighbors that are known not to be switches

	// These list what any report has ever stated. They give the keys that a view must look up.
	lagMembers     map[switchPort][]switchPort
	oneWayRows     map[switchPort][]lldpKey   // the one-way lldp rows that name a port
	segmentIndexes map[switchPort][]uint16    // the non-zero neighbor indexes of a port
	linkIndexes    map[[2]switchPort][]uint16 // the non-zero neighbor indexes at which the first port names the second
}

// lldpKey identifies an lldp row among all switches.
type lldpKey struct {
	switchPort
	neighborIndex uint16
}

// switchReports holds the reports of one switch, by source.
type switchReports struct {
	name    string
	sources [2]sourceReports // the stream, then the polls
	last    *report          // the last to arrive, from either source
}

// sourceReports holds the reports of one switch from one source.
type sourceReports struct {
	switchName string
	source     events.Source
	interner   *events.FactInterner
	dumps      reportList                     // the complete dumps, while all of them cover every table
	tableDumps *[events.TableCount]reportList // replaces dumps once one covers only some tables
	lastDump   *report                        // the last to arrive
	updates    map[events.Key]*reportList     // the incomplete reports that contain each key
}

// report is the indexed form of an arrival.
type report struct {
	origin     *sourceReports
	id         events.ID
	sequence   int32 // the position in order of arrival
	timestamps [clockCount]events.Time
	facts      []events.FactID // in key order
	backdated  bool

	// Only notes read these.
	complete, heartbeat bool
	tables              events.TableSet
	received            events.Time
	previous            *report // the report of the same switch that arrived before it
}

// NewReportIndex returns an empty index.
func NewReportIndex() *ReportIndex {
	return &ReportIndex{switches: map[string]*switchReports{}, supportLists: map[supportKey]*supportList{}, tieSummaries: map[tieKey]tieSummary{}}
}

// addSwitch returns the entry of the switch name, and creates it if necessary.
func (x *ReportIndex) addSwitch(name string) *switchReports {
	s := x.switches[name]
	if s == nil {
		s = &switchReports{name: name, sources: [2]sourceReports{
			{switchName: name, source: events.Streamed, interner: &x.facts},
			{switchName: name, source: events.Polled, interner: &x.facts},
		}}
		x.switches[name] = s
		x.switchList = append(x.switchList, s)
	}
	return s
}

// addEdgeDevice records that name is in no inventory, so that no lldp row that names it describes a link.
func (x *ReportIndex) addEdgeDevice(name string) {
	if x.edgeDevices == nil {
		x.edgeDevices = map[string]bool{}
	}
	x.edgeDevices[name] = true
}

// Add indexes the report of arrival. Calls must be in order of arrival.
func (x *ReportIndex) Add(arrival *events.Arrival) {
	received := &arrival.Report
	s := x.addSwitch(received.Switch)
	source := &s.sources[1]
	if received.Source == events.Streamed {
		source = &s.sources[0]
	}
	x.arrivalCount++
	r := &report{
		origin: source, id: arrival.ID, sequence: x.arrivalCount, facts: source.internFacts(received.Facts), backdated: received.Backdated,
		timestamps: [...]events.Time{deviceClock: received.Time, trueClock: arrival.GeneratedAt, clampedClock: min(received.Time, received.Received)},
		complete:   received.Complete, heartbeat: received.Heartbeat, tables: received.Tables, received: received.Received, previous: s.last,
	}
	s.last = r
	for c := range clockCount {
		x.clocksDiffer[c] = x.clocksDiffer[c] || r.timestamps[c] != r.timestamps[(c+1)%clockCount]
	}
	x.indexTopology(s.name, received.Facts)
	if received.Complete {
		source.addDump(r, received.Tables)
	} else {
		previousKeyCount := len(source.updates)
		source.addUpdate(r, received.Facts)
		x.updatedKeyCount += len(source.updates) - previousKeyCount
	}
}

// isRedundantClock reports whether an earlier clock gives every report the same timestamp as c does.
func (x *ReportIndex) isRedundantClock(c clock) bool {
	switch c {
	case trueClock:
		return !x.clocksDiffer[deviceClock]
	case clampedClock:
		return !x.clocksDiffer[trueClock] || !x.clocksDiffer[clampedClock]
	}
	return false
}

// indexTopology records the LAG members, one-way rows, shared segments and MLAG rows among the facts of switchName.
func (x *ReportIndex) indexTopology(switchName string, facts []events.Fact) {
	for i := range facts {
		switch fact := &facts[i]; {
		case fact.Deleted:
		case fact.Table == events.LLDPTable && (fact.OneWay || fact.NeighborIndex != 0):
			near, far := switchPort{switchName, fact.Port}, switchPort{fact.Neighbor, fact.NeighborPort}
			if fact.OneWay {
				addToSet(&x.oneWayRows, far, lldpKey{near, fact.NeighborIndex})
			}
			if fact.NeighborIndex != 0 {
				addToSet(&x.segmentIndexes, near, fact.NeighborIndex)
				addToSet(&x.linkIndexes, [2]switchPort{near, far}, fact.NeighborIndex)
			}
		case fact.Table == events.LAGTable:
			addToSet(&x.lagMembers, switchPort{switchName, fact.Bundle}, switchPort{switchName, fact.Port})
		case fact.Table == events.MLAGTable:
			x.hasMLAGRows = true
			addToSet(&x.mlagPeers, switchName, fact.Neighbor)
		}
	}
}

// addToSet adds value to the set (*sets)[key], and allocates the map if necessary.
func addToSet[K, V comparable](sets *map[K][]V, key K, value V) {
	if *sets == nil {
		*sets = map[K][]V{}
	}
	if values := (*sets)[key]; !slices.Contains(values, value) {
		(*sets)[key] = append(values, value)
	}
}

// addDump adds r, which is complete for tables and has no observation of any other table.
func (s *sourceReports) addDump(r *report, tables events.TableSet) {
	s.lastDump = r
	if s.tableDumps == nil && tables == events.AllTables {
		s.dumps.append(r)
		return
	}
	if s.tableDumps == nil {
		s.tableDumps = new([events.TableCount]reportList)
		for _, dump := range s.dumps.byArrival {
			s.addTableDump(dump, events.AllTables)
		}
		s.dumps = reportList{}
	}
	s.addTableDump(r, tables)
}

func (s *sourceReports) addTableDump(r *report, tables events.TableSet) {
	for table := range events.TableCount {
		if tables.Contains(table) {
			s.tableDumps[table].append(r)
		}
	}
}

// getDumps returns the reports that are complete for table.
func (s *sourceReports) getDumps(table events.Table) *reportList {
	if s.tableDumps == nil {
		return &s.dumps
	}
	return &s.tableDumps[table]
}

// addUpdate adds r, an incomplete report, under the key of each of its facts.
func (s *sourceReports) addUpdate(r *report, facts []events.Fact) {
	if s.updates == nil {
		s.updates = map[events.Key]*reportList{}
	}
	for i := range facts {
		key := facts[i].Key()
		list := s.updates[key]
		if list == nil {
			list = new(reportList)
			s.updates[key] = list
		}
		list.append(r)
	}
}

// internFacts returns the ids of facts. It searches the last dump before the interner, because that is faster and
// usually succeeds. The first report of a source is stored without any search.
func (s *sourceReports) internFacts(facts []events.Fact) []events.FactID {
	ids := make([]events.FactID, len(facts))
	if s.lastDump == nil && s.updates == nil {
		for i := range facts {
			ids[i] = s.interner.Add(&facts[i])
		}
		return ids
	}
	var candidates []events.FactID
	if s.lastDump != nil {
		candidates = s.lastDump.facts
	}
	for i := range facts {
		fact := &facts[i]
		if len(candidates) > 0 && *s.interner.Get(candidates[0]) == *fact {
			ids[i] = candidates[0]
			candidates = candidates[1:]
			continue
		}
		position, found := s.searchFromStart(candidates, fact.Key())
		if found && position > 0 && *s.interner.Get(candidates[position]) == *fact {
			ids[i] = candidates[position]
		} else {
			ids[i] = s.interner.Intern(fact)
		}
		if found {
			position++
		}
		candidates = candidates[position:]
	}
	if s.lastDump != nil && slices.Equal(ids, s.lastDump.facts) {
		return s.lastDump.facts
	}
	return ids
}

// searchFromStart is searchFacts for a key that is expected at or before the first of facts.
func (s *sourceReports) searchFromStart(facts []events.FactID, key events.Key) (position int, found bool) {
	if len(facts) > 0 {
		if order := s.interner.Get(facts[0]).Key().Compare(key); order >= 0 {
			return 0, order == 0
		}
	}
	return s.searchFacts(facts, key)
}

// searchFacts finds key in facts, which are in key order.
func (s *sourceReports) searchFacts(facts []events.FactID, key events.Key) (position int, found bool) {
	return slices.BinarySearchFunc(facts, key, func(id events.FactID, key events.Key) int { return s.interner.Get(id).Key().Compare(key) })
}
