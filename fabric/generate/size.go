package generate

import (
	"fmt"
	"math"
)

// checkSize returns an error if the fabric of c can exceed maxLinks links or maxRows rows.
func (c *Config) checkSize() error {
	switchCount, linkCount, hostCount, vlanCount := c.estimateSize()
	rowCount := switchCount*hostCount + 2*(switchCount+linkCount)*vlanCount
	if linkCount > maxLinks || rowCount > maxRows {
		return fmt.Errorf("the fabric would have about %.0f links and %.0f rows, and the limits are %d and %d", linkCount, rowCount, maxLinks, maxRows)
	}
	return nil
}

// estimateSize returns the approximate size of the fabric of c.
func (c *Config) estimateSize() (switchCount, linkCount, hostCount, vlanCount float64) {
	f := c.Fabric
	if c.Topology != nil {
		summary := summarizeTopology(c.Topology)
		return float64(summary.switchCount), float64(summary.linkCount), float64(summary.getPlannedHostCount(f)),
			float64(max(len(summary.vlans), valueOr(f.VLANs, 1)))
	}
	switchCount = float64(valueOr(f.Switches, 0))
	defaultHostCount := 2 * int(switchCount)
	defaultExtraLinks := 0.0 // swarm testing draws about two extra links for each switch
	if !c.Swarm {
		defaultHostCount = defaultPlan.hostCount
		defaultExtraLinks = defaultPlan.extraLinkProbability
	}
	switch valueOr(f.Shape, Random) {
	case Random:
		linkCount = switchCount + switchCount*switchCount/2*valueOr(f.ExtraLinks, defaultExtraLinks)
	case Mesh:
		linkCount = switchCount * switchCount / 2
	case FatTree:
		linkCount = estimateFatTreeLinks(switchCount)
	}
	return switchCount, linkCount, float64(valueOr(f.Hosts, defaultHostCount)), float64(valueOr(f.VLANs, 1))
}

// estimateFatTreeLinks returns the link count of buildFatTree: each switch outside the core has k/2 uplinks.
func estimateFatTreeLinks(switchCount float64) float64 {
	halfK := math.Floor(math.Sqrt(switchCount / 5))
	return (switchCount - halfK*halfK) * halfK
}
