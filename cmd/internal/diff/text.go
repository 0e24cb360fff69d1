package diff

import (
	"cmp"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/falsepath/falsepath/events"
)

// newTextOrder finds the steps of a and b that have a match in the other, and returns the order for alignSteps.
func newTextOrder(a, b events.Stream) (func(x, y *Step) int, error) {
	linesA, errA := formatLines(a)
	linesB, errB := formatLines(b)
	matchedA, matchedB := matchLines(linesA, linesB)
	isMatched := func(matched []bool, s *Step) bool { return s.index < len(matched) && matched[s.index] }
	return func(x, y *Step) int {
		switch {
		case !isMatched(matchedA, x):
			return -1
		case !isMatched(matchedB, y):
			return 1
		}
		return 0
	}, cmp.Or(errA, errB)
}

// formatLines formats each input without its ports, because deleting a line of a scenario renumbers later default
// ports.
func formatLines(history events.Stream) (list []string, err error) {
	for step, err := range groupSteps(history) {
		if err != nil {
			return nil, err
		}
		in := step.getNormalizedInput()
		in.Port, in.PeerPort = "", ""
		list = append(list, in.String())
	}
	return list, nil
}

// matchLines marks the lines that a and b have in common. It first tests whether one is a subsequence of the other,
// because the general search bounds its time by giving up on long runs of deletions.
func matchLines(a, b []string) (matchedA, matchedB []bool) {
	matchedA, matchedB = slices.Repeat([]bool{true}, len(a)), slices.Repeat([]bool{true}, len(b))
	if kept, found := matchSubsequence(a, b); found {
		return kept, matchedB
	}
	if kept, found := matchSubsequence(b, a); found {
		return matchedA, kept
	}
	for _, edit := range lcs.DiffLines(a, b) {
		clear(matchedA[edit.Start:edit.End])
		clear(matchedB[edit.ReplStart:edit.ReplEnd])
	}
	return matchedA, matchedB
}

// matchSubsequence marks the lines of sequence that form subsequence. found is false if there are no such lines.
func matchSubsequence(sequence, subsequence []string) (kept []bool, found bool) {
	kept = make([]bool, len(sequence))
	for i, line := range sequence {
		if len(subsequence) > 0 && subsequence[0] == line {
			kept[i] = true
			subsequence = subsequence[1:]
		}
	}
	return kept, len(subsequence) == 0
}
