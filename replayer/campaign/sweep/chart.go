package sweep

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// chart is a sweep's cells as curves.
type chart struct {
	axis   string    // the flag of the parameter on the x axis
	values []float64 // of that parameter, sorted
	curves []*curve
}

type curve struct {
	name   string
	points []point
}

type point struct {
	x     float64
	rates map[events.Verdict]Rate
}

func (r *Record) buildChart() *chart {
	c := &chart{axis: r.selectAxis()}
	curves := map[string]*curve{}
	shown := r.listDistinguishingSettings(r.Cells[0].Params)
	for _, cell := range r.Cells {
		name, x := c.locateCell(cell.Params, shown)
		if curves[name] == nil {
			curves[name] = &curve{name: name}
			c.curves = append(c.curves, curves[name])
		}
		curves[name].points = append(curves[name].points, point{x, cell.Rates})
		c.values = append(c.values, x)
	}
	for _, curve := range c.curves {
		slices.SortFunc(curve.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	}
	slices.Sort(c.values)
	c.values = slices.Compact(c.values)
	return c
}

// selectAxis returns the last parameter that is numeric and varies, or else the last of all: the blind fraction.
func (r *Record) selectAxis() string {
	first := r.Cells[0].Settings()
	for i, s := range slices.Backward(first) {
		_, err := strconv.ParseFloat(s.Value, 64)
		if err == nil && slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Settings()[i] != s }) {
			return s.Flag
		}
	}
	return first[len(first)-1].Flag
}

// locateCell returns the name of the curve of p, which consists of the parameters in shown, and its x coordinate.
func (c *chart) locateCell(p Params, shown []Setting) (name string, x float64) {
	var labels []string
	for _, s := range p.Settings() {
		if s.Flag == c.axis {
			x, _ = strconv.ParseFloat(s.Value, 64) // only a number is picked for the axis
		} else if slices.ContainsFunc(shown, func(other Setting) bool { return other.Flag == s.Flag }) {
			labels = append(labels, s.Flag+" "+events.Quote(s.Value))
		}
	}
	return strings.Join(labels, ", "), x
}

// computeSpacing returns the mean distance between the values on the x axis.
func (c *chart) computeSpacing() float64 {
	if n := len(c.values) - 1; n > 0 {
		return (c.values[n] - c.values[0]) / float64(n)
	}
	return 1
}
