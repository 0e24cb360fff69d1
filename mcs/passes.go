package mcs

import (
	"iter"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// pass proposes one kind of simplification of a case.
type pass struct {
	name string
	// propose returns the proposals that simplify c.Inputs[index]. It may modify c.Inputs, which is a copy.
	propose         func(c Case, index int) [][]events.Input
	isWholeCase     bool // propose is called only for the index of the query
	isWellPredicted bool // if the failure can be predicted, only a speculation runs the pass
}

var deletionPass = newInputPass("delete one input", deleteInput)

// pairDeletionPass makes a quadratic number of proposals, so only a speculation runs it.
var pairDeletionPass = &pass{name: "delete two inputs", propose: deleteInputPair}

// rewritePasses remove inputs and features.
var rewritePasses = []*pass{
	newInputPass("fold a move", foldMove),
	{name: "fold an outage", propose: foldOutage, isWellPredicted: true},
	{name: "fold a root", propose: foldRoot, isWellPredicted: true},
	newInputPass("contract a link", contractLink),
	newInputPass("merge unlinked switches", mergeUnlinkedSwitch),
	newInputPass("remove an MLAG pair", removeMLAG),
	deletionPass,
	newCasePass("remove VLANs", removeVLANs),
	newCasePass("remove LAGs", removeLAGs),
	newInputPass("simplify a verb", simplifyVerb),
	newInputPass("remove an option", removeOption),
}

// normalizationPasses give times and names their default values.
var normalizationPasses = []*pass{
	newCasePass("normalize times", normalizeTimes),
	newCasePass("round times", roundTimes),
	{name: "normalize one time", propose: normalizeOneTime, isWellPredicted: true},
	{name: "unshare a port", propose: unsharePort, isWellPredicted: true},
	newCasePass("normalize ports", normalizePorts),
	{name: "normalize one port", propose: normalizeOnePort},
	newCasePass("normalize VLANs", normalizeVLANs),
	newCasePass("normalize LAG names", normalizeLAGNames),
	newCasePass("normalize names", normalizeNames),
}

// selectFinalPasses returns the passes that are tried on the final case whatever is predicted: the deletions, on which
// 1-minimality depends, and the passes with a single proposal.
func selectFinalPasses() []*pass {
	return slices.DeleteFunc(slices.Concat(rewritePasses, normalizationPasses), func(p *pass) bool { return p != deletionPass && !p.isWholeCase })
}

// newInputPass returns a pass that tries rewrite at each index.
func newInputPass(name string, rewrite func(inputs []events.Input, index int) [][]events.Input) *pass {
	return &pass{name: name, propose: func(c Case, index int) [][]events.Input { return rewrite(c.Inputs, index) }}
}

// newCasePass returns a pass that tries one rewrite of the whole case.
func newCasePass(name string, rewrite func(c Case) []events.Input) *pass {
	return &pass{name: name, isWholeCase: true, propose: func(c Case, _ int) [][]events.Input { return [][]events.Input{rewrite(c)} }}
}

// listProposals yields the proposals of p for each input of c from startIndex down to the first.
func (p *pass) listProposals(c Case, startIndex int) iter.Seq[proposal] {
	endIndex := 0
	if p.isWholeCase {
		endIndex = len(c.Inputs) - 1
	}
	return func(yield func(proposal) bool) {
		for index := startIndex; index >= endIndex; index-- {
			for variant, inputs := range p.propose(c.clone(), index) {
				if !yield(proposal{inputs, step{p, c.Inputs[index].ID.Input, variant}}) {
					return
				}
			}
		}
	}
}

// clone returns c with a copy of its inputs.
func (c Case) clone() Case {
	c.Inputs = slices.Clone(c.Inputs)
	return c
}
