package generate

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// realism is the part of a plan that makes a fabric irregular in the ways that real ones are. It requires no
// capability. The zero value gives numbered ports, consecutive VLAN IDs and delays in multiples of 250 ms.
type realism struct {
	vendorNameProbability float64 // see Fabric.VendorNames
	hasSparseVLANs        bool    // see Fabric.SparseVLANs
	hubLinkCount          int     // see Fabric.HubLinks
	shortDelayProbability float64 // see Collection.ShortDelays
}

// drawRealism sets p.realism in three trials of four. A hub needs neighbors, so it also raises p.switchCount unless
// f sets the size. A shape that f sets gets no hub.
func (g *generator) drawRealism(p *plan, f Fabric, size trialSize) {
	if g.drawBool(0.25) {
		return
	}
	p.vendorNameProbability = g.choose(0, 0.7, 1, 1)
	p.hasSparseVLANs = g.drawBool(0.8)
	p.shortDelayProbability = g.choose(0, 0.1, 0.5, 0.9)
	if f.Shape != nil || f.HubLinks != nil || !g.drawBool(size.hubProbability) {
		return
	}
	if f.Switches == nil {
		p.switchCount = g.choose(12, 20, 36)
		p.shape = Random
		p.extraLinkProbability = 0
	}
	p.hubLinkCount = min(p.switchCount-1, 48) + g.choose(0, 0, 16)
}

// applyConfig overwrites the settings that c gives.
func (r *realism) applyConfig(c *Config) {
	r.vendorNameProbability = valueOr(c.Fabric.VendorNames, r.vendorNameProbability)
	r.hasSparseVLANs = valueOr(c.Fabric.SparseVLANs, r.hasSparseVLANs)
	r.hubLinkCount = valueOr(c.Fabric.HubLinks, r.hubLinkCount)
	r.shortDelayProbability = valueOr(c.Collection.ShortDelays, r.shortDelayProbability)
}

// defaultVLAN is the VLAN of a host that names none. Every network has it.
const defaultVLAN events.VLAN = 1

// commonVLANs has IDs that share decimal prefixes, that are equal modulo 256, and that are at the ends of the range.
var commonVLANs = []events.VLAN{1, 2, 10, 12, 20, 100, 101, 120, 200, 266, 999, 1001, 2048, 3999, events.MaxVLAN}

// drawVLANs returns count distinct VLAN IDs: 1 to count, or arbitrary ones in random order if isSparse.
func (g *generator) drawVLANs(count int, isSparse bool) []events.VLAN {
	if !isSparse {
		return listVLANsUpTo(count)
	}
	candidates := slices.Clone(commonVLANs)
	if count > len(candidates) {
		candidates = listVLANsUpTo(events.MaxVLAN)
	}
	g.shuffle(candidates)
	return candidates[:count]
}

func listVLANsUpTo(last int) []events.VLAN {
	vlans := make([]events.VLAN, last)
	for i := range vlans {
		vlans[i] = events.VLAN(i + 1)
	}
	return vlans
}
