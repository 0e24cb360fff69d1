package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestAxisIsTheLastNumericParameterThatVaries(t *testing.T) {
	for expected, editGrid := range map[string]func(*Grid){
		"gnmi-fraction [0]: switches 8":                                func(*Grid) {},
		"gnmi-fraction [0 0.3]: switches 4; switches 16":               func(g *Grid) { g.Switches, g.Blind = []int{4, 16}, []float64{0.3, 0} },
		"switches [4 16]: gnmi-fraction 0":                             func(g *Grid) { g.Switches = []int{16, 4} },
		"gnmi-fraction [0]: switches 8, stp pvst; switches 8, stp cst": func(g *Grid) { g.STP = []string{"pvst", "cst"} },
	} {
		grid := DefaultGrid()
		r := &Record{Verdicts: map[events.Verdict]int{events.Success: 1}}
		editGrid(&grid)
		cells, err := grid.Cells()
		if err != nil {
			t.Fatal(err)
		}
		for _, params := range cells {
			r.Cells = append(r.Cells, Cell{Params: params, Rates: map[events.Verdict]Rate{events.Success: {0.5, 0.4, 0.6}}})
		}
		var names []string
		c := r.buildChart()
		for _, curve := range c.curves {
			names = append(names, curve.name)
		}
		if got := fmt.Sprintf("%s %v: %s", c.axis, c.values, strings.Join(names, "; ")); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
		var svg strings.Builder
		if err := r.WriteSVG(&svg); err != nil || !strings.Contains(svg.String(), "false_path: none seen") || strings.Contains(svg.String(), "NaN") {
			t.Errorf("%s: %v in\n%s", expected, err, &svg)
		}
	}
}
