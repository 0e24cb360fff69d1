package generate

import "math"

// Shape is a family of topologies.
type Shape string

// The shapes.
const (
	Random    Shape = "random"
	Mesh      Shape = "mesh"
	Ring      Shape = "ring"
	LeafSpine Shape = "leaf-spine"
	FatTree   Shape = "fat-tree"
)

// shapeBuilders maps a shape to a function that calls link for each pair of node indexes to connect. Hosts attach
// to the nodes from the index firstEdge on.
var shapeBuilders = map[Shape]func(g *generator, nodeCount int, link func(a, b int)) (firstEdge int){
	Random: buildRandomShape,
	Mesh: func(_ *generator, nodeCount int, link func(a, b int)) int {
		for b := range nodeCount {
			linkRange(0, b, b, link)
		}
		return 0
	},
	Ring: func(_ *generator, nodeCount int, link func(a, b int)) int {
		for a := 0; a < nodeCount && nodeCount > 1; a++ {
			link(a, (a+1)%nodeCount)
		}
		return 0
	},
	LeafSpine: func(_ *generator, nodeCount int, link func(a, b int)) int {
		spineCount := min(nodeCount/2, max(2, nodeCount/4), 8)
		for leaf := spineCount; leaf < nodeCount; leaf++ {
			linkRange(0, spineCount, leaf, link)
		}
		return spineCount
	},
	FatTree: buildFatTree,
}

// linkRange links the node index other to each index in [from, to).
func linkRange(from, to, other int, link func(a, b int)) {
	for a := from; a < to; a++ {
		link(a, other)
	}
}

// buildRandomShape links a random spanning tree, and each other pair with the probability Fabric.ExtraLinks.
func buildRandomShape(g *generator, nodeCount int, link func(a, b int)) int {
	order := g.Perm(nodeCount)
	parent := make([]int, nodeCount)
	for i := 1; i < nodeCount; i++ {
		parent[i] = g.IntN(i)
		link(order[parent[i]], order[i])
	}
	for i := 1; i < nodeCount && g.plan.extraLinkProbability > 0; i++ {
		for j := g.drawExtraLink(0, i, parent[i]); j < i; j = g.drawExtraLink(j+1, i, parent[i]) {
			link(order[j], order[i])
		}
	}
	return 0
}

// drawExtraLink returns the first index in [from, to), other than excluded, that is selected when each is selected
// with the probability Fabric.ExtraLinks. It returns to if there is none. It samples the geometric distribution of the
// gap, so the cost of a shape is linear in its links; a harness trial has one draw for each index.
func (g *generator) drawExtraLink(from, to, excluded int) int {
	probability := g.plan.extraLinkProbability
	for index := from; index < to; index++ {
		if g.harness == nil {
			gap := g.ExpFloat64() / -math.Log1p(-probability)
			index += int(min(gap, float64(to-index)))
		}
		if index != excluded && (g.harness == nil || g.drawBool(probability)) {
			return index
		}
	}
	return to
}

// buildFatTree links the largest k-ary fat tree that fits in nodeCount nodes: k*k/4 cores, and k pods of k/2
// aggregation and k/2 edge switches. The remaining switches are additional edge switches.
func buildFatTree(g *generator, nodeCount int, link func(a, b int)) int {
	halfK := int(math.Sqrt(float64(nodeCount) / 5))
	if halfK == 0 {
		return buildRandomShape(g, nodeCount, link)
	}
	coreCount, aggregationCount := halfK*halfK, 2*halfK*halfK
	for a := range aggregationCount {
		linkRange(a%halfK*halfK, a%halfK*halfK+halfK, coreCount+a, link)
	}
	for edge := coreCount + aggregationCount; edge < nodeCount; edge++ {
		podStart := coreCount + (edge-coreCount-aggregationCount)%(2*halfK)*halfK
		linkRange(podStart, podStart+halfK, edge, link)
	}
	return coreCount + aggregationCount
}
