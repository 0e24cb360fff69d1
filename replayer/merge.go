package replayer

import (
	"cmp"
	"iter"
)

// MergeStreams pairs the items of a and b, which are sorted by order. An item that has no equal is paired with nil.
func MergeStreams[T any](a, b iter.Seq2[*T, error], order func(x, y *T) int) iter.Seq2[[2]*T, error] {
	return func(yield func([2]*T, error) bool) {
		nextA, stopA := iter.Pull2(a)
		defer stopA()
		nextB, stopB := iter.Pull2(b)
		defer stopB()
		x, errA, _ := nextA()
		y, errB, _ := nextB()
		for errA == nil && errB == nil && (x != nil || y != nil) {
			pair := [2]*T{x, y}
			if x != nil && y != nil {
				if o := order(x, y); o < 0 {
					pair[1] = nil
				} else if o > 0 {
					pair[0] = nil
				}
			}
			if !yield(pair, nil) {
				return
			}
			if pair[0] != nil {
				x, errA, _ = nextA()
			}
			if pair[1] != nil {
				y, errB, _ = nextB()
			}
		}
		if err := cmp.Or(errA, errB); err != nil {
			yield([2]*T{}, err)
		}
	}
}
