package generate

import (
	"math"

	"github.com/falsepath/falsepath/events"
)

// plan is a [Config] with every setting resolved for one seed.
type plan struct {
	inputCount                        int
	shape                             Shape
	stp                               STP
	switchCount, hostCount, vlanCount int
	vlans                             []events.VLAN // the IDs of the vlanCount VLANs
	extraLinkProbability              float64       // see Fabric.ExtraLinks
	sharedPortProbability             float64       // see Fabric.MultiHostPorts
	lagProbability                    float64       // see Fabric.LAGs
	blindFraction                     float64       // see Fabric.Blind
	realism
	features

	streamProbability    float64 // that a switch is subscribed at the start
	pollProbability      float64 // that a subscribed switch is also polled
	backdateProbability  float64 // that a subscribed switch backdates its dumps from the start
	pastQueryProbability float64 // that a query is about an earlier time
	zeroDelayProbability float64 // that an input has the time of the previous one
	longDelayProbability float64 // that minutes pass before an input, so that rows expire
	localityBias         float64 // the probability that an input concerns a recently affected element
	skipDumpProbability  float64 // that a dump of a random switch is not generated: see newDumpInput
	profileProbability   float64 // that a switch is declared with a device profile
	oversamplesQueries   bool    // see queryOversampling
	swarm                bool
	weights              []weight // by row of inputGenerators
}

// weight is the relative frequency of a kind of input. Each phase scales it unless isFixed is set.
type weight struct {
	kind    events.Kind
	value   float64
	isFixed bool
}

const maxLongDelayProbability = 0.03

// defaultPlan has the fabric of the l2trace harness.
var defaultPlan = plan{
	shape: Random, stp: PVST, switchCount: 8, hostCount: 20, vlanCount: 2, extraLinkProbability: 0.2,
	streamProbability: 0.5, pollProbability: 1, pastQueryProbability: 0.1,
	zeroDelayProbability: 0.05, longDelayProbability: 0.002, localityBias: 0.6,
}

// drawPlan sets g.plan from c. A setting that c omits is random under swarm testing, and otherwise has its default.
func (g *generator) drawPlan(c *Config, size trialSize) {
	f := c.Fabric
	p := defaultPlan
	if c.Swarm {
		p = g.drawSwarmPlan(valueOr(f.Switches, size.limitCount(2+g.IntN(5)+g.IntN(7))))
		p.hostCount = size.limitCount(p.hostCount)
		g.drawRealism(&p, f, size)
		p.features = g.drawFeatures()
	}
	p.realism.applyConfig(c)
	p.features.applyConfig(c)
	p.shape = valueOr(f.Shape, p.shape)
	p.stp = valueOr(f.STP, p.stp)
	p.switchCount = valueOr(f.Switches, p.switchCount)
	p.hostCount = valueOr(f.Hosts, p.hostCount)
	p.vlanCount = valueOr(f.VLANs, p.vlanCount)
	p.extraLinkProbability = valueOr(f.ExtraLinks, p.extraLinkProbability)
	p.sharedPortProbability = valueOr(f.MultiHostPorts, p.sharedPortProbability)
	p.blindFraction = valueOr(f.Blind, p.blindFraction)
	p.lagProbability = valueOr(f.LAGs, p.lagProbability)
	p.profileProbability = defaultProfileProbability
	if probability, isConfigured := c.Probability[events.Profile]; isConfigured {
		p.profileProbability = probability
	}
	if c.Swarm && f.VLANs == nil {
		p.vlanCount = min(p.vlanCount, p.hostCount/2)
	}
	if c.Limits.NoPast || c.Limits.WallClock {
		p.pastQueryProbability = 0
	}
	if !c.Limits.LAG {
		p.lagProbability = 0
	}
	if c.Swarm && f.LAGs == nil && c.Limits.LAG && p.memberSTPProbability > 0 {
		p.lagProbability = max(p.lagProbability, 0.4) // member STP rows exist only on LAGs
	}
	p.vlans = g.drawVLANs(p.vlanCount, p.hasSparseVLANs)
	g.plan = p
	if g.topology != nil {
		g.adaptPlanToTopology(f)
	}
	g.plan.setInputCount(c, size)
	g.drawWeights(c)
}

// drawSwarmPlan returns a random plan, without weights, for a fabric of switchCount switches.
func (g *generator) drawSwarmPlan(switchCount int) plan {
	shapes := []Shape{Random, Random, Random, Ring, LeafSpine}
	if estimateFatTreeLinks(float64(switchCount)) <= maxLinks {
		shapes = append(shapes, FatTree)
	}
	if switchCount <= 8 {
		shapes = append(shapes, Mesh)
	}
	return plan{
		shape:                 g.choose(shapes...),
		stp:                   g.choose(PVST, CST),
		switchCount:           switchCount,
		hostCount:             2 + g.IntN(g.choose(1, 3, switchCount, 2*switchCount+4)),
		vlanCount:             g.choose(1, 1, 2, 2, 3),
		extraLinkProbability:  g.choose(0, 0.2, 0.2, 0.5) * math.Min(1.6, 8/float64(switchCount)),
		sharedPortProbability: g.choose(0, 0.3),
		lagProbability:        g.choose(0, 0, 0.2, 0.6),
		blindFraction:         g.choose(0, 0, 0, 0, 0.1, 0.3),
		streamProbability:     g.choose(0, 0.5, 1, 1),
		pollProbability:       g.choose(0.0, 1),
		backdateProbability:   g.choose(0, 0, 0.5, 1),
		pastQueryProbability:  g.choose(0, 0.1, 0.4),
		zeroDelayProbability:  g.choose(0, 0.05, 0.3),
		longDelayProbability:  g.choose(0, 0.002, 0.01, maxLongDelayProbability),
		localityBias:          g.choose(0.3, 0.6, 0.8),
		swarm:                 true,
		skipDumpProbability:   g.choose(0.95, 0.9, 0.9, 0.8, 0.5),
	}
}

// drawWeights sets the weight of each kind that c.Probability omits. Swarm testing scales the default weights of
// each group by one random factor, which may be 0.
func (g *generator) drawWeights(c *Config) {
	scaleByGroup := map[events.Kind]float64{}
	for _, row := range inputGenerators {
		if _, drawn := scaleByGroup[row.swarmGroup]; !drawn {
			scaleByGroup[row.swarmGroup] = 1
			if c.Swarm && row.swarmGroup != alwaysEnabled {
				scaleByGroup[row.swarmGroup] = g.choose(0.0, 1, 2)
			}
		}
		value, isConfigured := c.Probability[row.kind]
		if !isConfigured {
			value = row.defaultWeight * scaleByGroup[row.swarmGroup]
		}
		if !isConfigured && c.Swarm && row.kind == events.Query {
			g.plan.oversamplesQueries = true
			value *= queryOversampling
		}
		if !isConfigured && !g.plan.isKindEnabled(row.kind) {
			value = 0
		}
		g.plan.weights = append(g.plan.weights, weight{kind: row.kind, value: value, isFixed: isConfigured || !c.Swarm || row.kind == events.Query})
	}
}
