package generate

import "github.com/falsepath/falsepath/events"

// features is the part of a plan that requires capabilities of model 2. The zero value disables every feature.
type features struct {
	hasWireFaults        bool    // the tracer asks for them
	pairCount            int     // see Fabric.MLAGPairs
	mlagLAGProbability   float64 // that the link of a pair to a neighbor is a LAG that spans both peers
	dualProbability      float64 // see Fabric.DualHosts
	prunedProbability    float64 // see Fabric.PrunedTrunks
	segmentCount         int     // see Fabric.Segments
	taggedProbability    float64 // see Fabric.TaggedHosts
	endpointProbability  float64 // see Fabric.Endpoints
	silentProbability    float64 // see Fabric.SilentHosts
	memberSTPProbability float64 // see Fabric.MemberSTP
	tablePollProbability float64 // see Collection.TablePolls

	// The given topology has these, so they change during a history even if the plan adds none.
	hasPrunedTrunks, hasSilentHosts bool
}

// defaultDualProbability is the default of Fabric.DualHosts.
const defaultDualProbability = 0.6

// drawFeatures enables each feature independently, in a third to a half of the trials.
func (g *generator) drawFeatures() features {
	return features{
		pairCount:            g.choose(0, 0, 0, 0, 0, 1, 1, 2, 2, maxMLAGPairs),
		dualProbability:      g.choose(0, 0.5, 0.5, 0.8, 1),
		prunedProbability:    g.choose(0, 0, 0, 0.2, 0.7),
		segmentCount:         g.choose(0, 0, 0, 0, 0, 1, 1, 2),
		taggedProbability:    g.choose(0, 0, 0, 0.4, 0.8),
		endpointProbability:  g.choose(0, 0, 0, 0.4, 0.8),
		silentProbability:    g.choose(0, 0, 0, 0, 0.5, 1),
		memberSTPProbability: g.choose(0, 0, 0, 0, 0.5, 1),
		tablePollProbability: g.choose(0, 0, 0.2, 0.6),
	}
}

// applyConfig overwrites the features that c sets, and disables those that c.Limits does not ask for.
func (f *features) applyConfig(c *Config) {
	limits := c.Limits
	if !c.Swarm {
		f.dualProbability = defaultDualProbability
	}
	if limits.LAG && valueOr(c.Fabric.LAGs, 1) > 0 {
		f.mlagLAGProbability = 0.75
	}
	resolveFeature(&f.pairCount, c.Fabric.MLAGPairs, limits.MLAG)
	resolveFeature(&f.dualProbability, c.Fabric.DualHosts, limits.MLAG)
	resolveFeature(&f.prunedProbability, c.Fabric.PrunedTrunks, limits.AllowedVLANs)
	resolveFeature(&f.segmentCount, c.Fabric.Segments, limits.SharedSegments)
	resolveFeature(&f.taggedProbability, c.Fabric.TaggedHosts, limits.EdgeDevices)
	resolveFeature(&f.endpointProbability, c.Fabric.Endpoints, limits.EdgeDevices)
	resolveFeature(&f.silentProbability, c.Fabric.SilentHosts, limits.Learning)
	resolveFeature(&f.memberSTPProbability, c.Fabric.MemberSTP, limits.MemberSTP && limits.LAG)
	f.hasWireFaults = limits.WireFaults
	resolveFeature(&f.tablePollProbability, c.Collection.TablePolls, limits.TablePolls)
}

// resolveFeature sets *value to 0 unless isSupported, and otherwise to *setting if that is given.
func resolveFeature[T int | float64](value, setting *T, isSupported bool) {
	*value = valueOr(setting, *value)
	if !isSupported {
		*value = 0
	}
}

// isKindEnabled reports whether the feature that inputs of kind change is enabled. It is true for a kind of model 1.
func (f *features) isKindEnabled(kind events.Kind) bool {
	switch kind {
	case events.MLAG:
		return f.pairCount > 0
	case events.Allow:
		return f.prunedProbability > 0 || f.hasPrunedTrunks
	case events.Endpoint:
		return f.endpointProbability > 0
	case events.Send, events.Age:
		return f.silentProbability > 0 || f.hasSilentHosts
	case events.BeginPoll:
		return f.hasWireFaults
	case events.MemberSTP:
		return f.memberSTPProbability > 0
	}
	return true
}
