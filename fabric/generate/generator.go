package generate

import (
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
)

// generator produces the events of one history. It applies each input to its simulator, so it emits only applicable
// inputs. The order of its random draws determines the history of every seed.
type generator struct {
	*rand.Rand
	plan      plan
	limits    events.Limits
	topology  []events.Input // the inputs that build the given fabric, or nil if the fabric is generated
	harness   *harnessState  // nil except in a HarnessTrace
	simulator *collector.Simulator
	network   *fabric.Network // that of simulator
	yield     func(events.Event, error) bool
	stopped   bool          // yield has returned false
	nextMeta  events.Meta   // the ID and time of the next input
	lastInput *events.Input // the last emitted input, with its ports filled in

	inventory []string             // the initial managed switches, then the spares that a switch input may add
	sources   map[string]sourceSet // by switch name

	// The declared switches.
	switchNames                                        []string    // by switch index
	namers                                             []portNamer // by switch index
	managedSwitches, unmanagedSwitches, pairedSwitches []int       // switch indexes

	activeFaults     []*events.Input // a cache of the simulator's, valid while hasCurrentFaults is set
	hasCurrentFaults bool

	initialRoots []*events.Input // the root inputs of the initial fabric
	maxHosts     int
	silentHosts  []int // host indexes
	lastSendTime events.Time
	addedLinks   []portKey      // the near ends of the links that have been added to the given topology
	queuedInputs []events.Input // the rest of a change that takes several inputs
	baseline     baseline
	recent       recentElements
	phase        phase
	target       targetPair

	hasWatchList     bool
	isWatchListStale bool // the network has changed since updateWatchList
	watchList        []*watchedPair
	reported         []reportedTables // by switch index
}

// Trace returns the history of seed: a fabric, its initial reports, then c.Inputs changes, faults, reports and queries,
// of which the last is a query. Its events are only an error if [Config.CheckCapabilities] returns one.
func Trace(c *Config, seed uint64) events.Trace { return TrialTrace(c, seed, 0) }

// TrialTrace is [Trace] for the trial at trialIndex of a campaign. If c.Grow is set, seed and trialIndex determine the
// number of inputs, and bound the switches and hosts that c omits. Otherwise trialIndex has no effect.
func TrialTrace(c *Config, seed, trialIndex uint64) events.Trace {
	return newTrace(c, seed, trialIndex, func(g *generator) {
		g.hasWatchList = g.plan.switchCount*g.plan.hostCount <= maxWatchedMACRows
		g.assignSources()
		g.buildFabric()
		g.emitInitialReports()
		for range g.plan.inputCount - 1 {
			if g.stopped {
				return
			}
			g.emitRandomInput()
		}
		if !g.stopped && c.Inputs > 0 && g.getWeight(events.Query).value > 0 {
			g.plan.oversamplesQueries = false // so that it is not skipped
			g.tryGenerate(generateQuery)
		}
	})
}

// newTrace returns a trace that calls emitAll on a new generator each time its events are iterated.
func newTrace(c *Config, seed, trialIndex uint64, emitAll func(*generator)) events.Trace {
	stream := func(yield func(events.Event, error) bool) {
		if err := c.CheckCapabilities(); err != nil {
			yield(events.Event{}, err)
			return
		}
		g := newGenerator(c, seed, trialIndex)
		g.simulator = collector.New()
		g.network = g.simulator.Network()
		g.yield = func(e events.Event, err error) bool {
			if e.Arrival != nil {
				g.recordArrival(e.Arrival)
			}
			return yield(e, err)
		}
		emitAll(g)
	}
	header := events.Header{Seed: seed, Generated: c.Topology == nil, Switches: newGenerator(c, seed, trialIndex).inventory}
	return events.Trace{Header: header, Events: stream}
}

func newGenerator(c *Config, seed, trialIndex uint64) *generator {
	// The seed is scrambled because a PCG's first outputs are correlated for consecutive seeds.
	g := &generator{Rand: rand.New(rand.NewPCG(seed*0x9e3779b97f4a7c15, seed^0xfa15e9a7)), limits: c.Limits, topology: c.selectTopology()}
	g.drawPlan(c, g.drawTrialSize(c, trialIndex))
	g.inventory = events.ListSwitches(g.topology)
	if g.topology != nil {
		return g
	}
	spareCount := 0
	if c.Inputs > 0 && g.getWeight(events.Switch).value > 0 {
		spareCount = 2
	}
	for i := range g.plan.switchCount + spareCount {
		g.inventory = append(g.inventory, "s"+strconv.Itoa(i+1))
	}
	return g
}

// getWeight returns the planned relative frequency of kind.
func (g *generator) getWeight(kind events.Kind) weight {
	return g.plan.weights[slices.IndexFunc(g.plan.weights, func(w weight) bool { return w.kind == kind })]
}

// drawBool returns true with the given probability.
func (g *generator) drawBool(probability float64) bool { return g.Float64() < probability }

// drawIfEnabled is drawBool without a draw for a probability of 0, so a disabled feature does not change a history.
func (g *generator) drawIfEnabled(probability float64) bool {
	return probability > 0 && g.drawBool(probability)
}

// choose returns a uniformly chosen element of choices.
func (g *generator) choose[T any](choices ...T) T { return choices[g.IntN(len(choices))] }

// shuffle permutes items in place.
func (g *generator) shuffle[T any](items []T) {
	g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// emitInput applies in, which fills in its ports, and yields it and its arrivals. It returns false, and yields nothing,
// if in is inapplicable, the tracer does not support it, or the consumer has stopped.
func (g *generator) emitInput(in events.Input) bool {
	in.Meta = g.nextMeta
	if g.stopped || !g.limits.SupportsInput(&in) {
		return false
	}
	more, err := g.simulator.Emit(&in, g.yield)
	if err != nil {
		return false
	}
	g.stopped = !more
	g.lastInput = &in
	g.nextMeta.ID.Input++
	g.indexInput(&in)
	return true
}

// indexInput updates the generator's indexes of the network for in, which has been applied.
func (g *generator) indexInput(in *events.Input) {
	if in.Kind == events.Query || in.Kind == events.Poll { // half of all inputs, and they change no state
		return
	}
	g.hasCurrentFaults = false
	if in.Kind.MayChangeNetwork() {
		g.target.isStale = true
		g.isWatchListStale = true
	}
	switch in.Kind {
	case events.Switch:
		if in.Option == events.Unmanaged {
			g.unmanagedSwitches = append(g.unmanagedSwitches, len(g.switchNames))
		} else {
			g.managedSwitches = append(g.managedSwitches, len(g.switchNames))
		}
		g.switchNames = append(g.switchNames, in.Switch)
		g.namers = append(g.namers, g.drawPortNamer(in))
		g.reported = append(g.reported, reportedTables{})
	case events.MLAG:
		g.pairedSwitches = append(g.pairedSwitches, g.getSwitchIndex(in.Switch), g.getSwitchIndex(in.Peer))
	case events.Host:
		if hostIndex, _ := g.network.HostIndex(in.Host); in.Silent {
			g.silentHosts = append(g.silentHosts, hostIndex)
		}
	case events.Root:
		if g.baseline.reversions == nil { // the fabric is still being built
			g.initialRoots = append(g.initialRoots, in)
		}
	case events.Send:
		g.lastSendTime = in.Time
	}
}

// maxAttempts bounds the search for an applicable input.
const maxAttempts = 1000

// emitRandomInput emits one input: the first queued one, or else one whose kind is drawn by the weights of the
// current phase. It emits none if maxAttempts draws produce no applicable input.
func (g *generator) emitRandomInput() {
	g.advancePhase()
	g.updateWatchList()
	if g.plan.swarm {
		g.advanceTarget()
	}
	for len(g.queuedInputs) > 0 {
		if g.tryGenerate(dequeueInput) {
			return
		}
	}
	cumulative := g.phase.cumulativeWeights
	total := cumulative[len(cumulative)-1]
	for attempt := 0; attempt < maxAttempts && !g.stopped && total > 0; attempt++ {
		sample := g.Float64() * total
		row := sort.Search(len(cumulative)-1, func(i int) bool { return cumulative[i] > sample })
		if g.tryGenerate(inputGenerators[row].generate) {
			return
		}
	}
}

func dequeueInput(g *generator) events.Input {
	in := g.queuedInputs[0]
	g.queuedInputs = g.queuedInputs[1:]
	return in
}

// tryGenerate advances the time and emits the result of generate. If there is no applicable input, it restores the
// time and returns false.
func (g *generator) tryGenerate(generate generateFunc) bool {
	previousTime := g.nextMeta.Time
	g.nextMeta.Time += g.drawDelay()
	in := generate(g)
	if in.Kind == "" || !g.emitInput(in) {
		g.nextMeta.Time = previousTime
		return false
	}
	g.recordRecentElements(g.lastInput)
	g.recordChange(g.lastInput)
	if in.Kind == events.Link {
		g.recordAddedLink(g.lastInput)
	}
	if g.harness != nil {
		g.harness.recordFault(g.lastInput)
	}
	return true
}

// drawDelay returns the time between the previous input and the next.
func (g *generator) drawDelay() events.Time {
	switch {
	case g.drawBool(g.plan.zeroDelayProbability):
		return 0
	case g.drawBool(g.plan.longDelayProbability):
		return events.Time(60+g.IntN(g.choose(300, 900))) * events.Second
	case g.drawIfEnabled(g.plan.shortDelayProbability):
		return g.drawShortDelay()
	}
	return events.Time(1+g.IntN(8)) * events.Second / 4
}

// drawShortDelay returns a duration of 1 to 99 ms.
func (g *generator) drawShortDelay() events.Time {
	return events.Time(1+g.IntN(g.choose(3, 20, 99))) * millisecond
}

const millisecond = events.Second / 1000
