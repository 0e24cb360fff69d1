package invariants

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// pathSet is the paths that one frame may take. There are several only if an MLAG pair is on the way.
type pathSet struct {
	paths     []events.Path
	nextPorts map[switchPort][]switchPort // the in ports that follow each out port; nil if there is one path
}

func newPathSet(paths []events.Path) pathSet {
	set := pathSet{paths: paths}
	if len(paths) < 2 {
		return set
	}
	for _, path := range paths {
		for i, next := range path[1:] {
			addToSet(&set.nextPorts, getOutPort(path[i]), getInPort(next))
		}
	}
	return set
}

// hasSource reports whether a path of s begins at p.
func (s pathSet) hasSource(p switchPort) bool {
	return slices.ContainsFunc(s.paths, func(path events.Path) bool { return getInPort(path[0]) == p })
}

// listClaims yields the claims of all paths of s. It omits the repetition of a claim by a later path.
func (s pathSet) listClaims(q events.Question) iter.Seq[claim] {
	if len(s.paths) == 1 {
		return listPathClaims(q, s.paths[0])
	}
	return func(yield func(claim) bool) {
		seen := map[claim]bool{}
		for _, path := range s.paths {
			for c := range listPathClaims(q, path) {
				if !seen[c] && !yield(c) {
					return
				}
				seen[c] = true
			}
		}
	}
}
