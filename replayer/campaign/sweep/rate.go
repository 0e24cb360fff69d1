package sweep

import "math"

// Rate is a fraction of the queries, with its 95% confidence interval.
type Rate struct {
	Rate float64 `json:"rate"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// countSums holds the sums, over trials, of the number of queries with one verdict and of its square.
type countSums struct{ sum, sumOfSquares float64 }

// estimateRate returns the Wilson score interval. The queries of a trial share a fabric, so they are correlated: the
// effective sample size is derived from the variance between trials, and is the number of trials if that variance is 0.
func (s countSums) estimateRate(trials, queries int) Rate {
	if queries == 0 {
		return Rate{High: 1}
	}
	t, q := float64(trials), float64(queries)
	p := s.sum / q
	n := t
	if squaredDeviations := s.sumOfSquares - s.sum*s.sum/t; squaredDeviations > 0 {
		variance := squaredDeviations * t / (t - 1) / (q * q)
		n = min(q, max(t, p*(1-p)/variance))
	}
	const z = 1.959964
	center := p + z*z/(2*n)
	halfWidth := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	r := Rate{Rate: p, Low: (center - halfWidth) / scale, High: (center + halfWidth) / scale}
	if p == 0 || p == 1 { // one bound is then exact, except for rounding
		r.Low, r.High = max(0, r.Low*p), min(1, max(p, r.High))
	}
	return r
}
