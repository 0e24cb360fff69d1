package sweep

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestZeroCountHasAnUpperBound(t *testing.T) {
	if r := (countSums{}).estimateRate(2000, 20000); r.Low != 0 || math.Abs(r.High-0.001917) > 1e-6 {
		t.Errorf("got %+v, expected Wilson's 0 to 0.001917", r)
	}
}

// Half of the fabrics never give the verdict, and the rest give it to 60% of their queries.
func TestIntervalCoversTheTrueRateOfCorrelatedQueries(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var s countSums
		for range 100 {
			count := 0
			probability := 0.6 * float64(random.IntN(2))
			for range QueriesPerTrial {
				if random.Float64() < probability {
					count++
				}
			}
			s = countSums{s.sum + float64(count), s.sumOfSquares + float64(count*count)}
		}
		if r := s.estimateRate(100, 100*QueriesPerTrial); r.Low <= 0.3 && 0.3 <= r.High {
			covered++
		}
	}
	if covered < 930 || covered > 975 {
		t.Errorf("the interval contained the true rate %d times in 1000", covered)
	}
}
