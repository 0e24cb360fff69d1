package sweep

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/falsepath/falsepath/events"
)

const (
	panelWidth, panelHeight = 10 * vg.Centimeter, 7 * vg.Centimeter
	legendRow               = vg.Length(16)
	gap                     = vg.Length(14)
)

// colors are Okabe and Ito's, which people with colour blindness can tell apart.
var colors = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {213, 94, 0, 255}, {86, 180, 233, 255}}

// axisNames explains the flags whose names do not say what they are.
var axisNames = map[string]string{"gnmi-fraction": "blind fraction (gnmi-fraction)"}

// WriteSVG plots the rates: a panel for each verdict, and in it a curve for each combination of the parameters
// other than the one on the x axis.
func (r *Record) WriteSVG(w io.Writer) error {
	verdicts := r.listReportedVerdicts()
	chart := r.buildChart()
	columns := 3
	if len(verdicts) == 4 {
		columns = 2
	}
	tiles := draw.Tiles{Rows: (len(verdicts) + columns - 1) / columns, Cols: columns, PadX: gap, PadY: gap}
	legendHeight := legendRow*vg.Length(len(chart.curves)) + gap
	svg := vgsvg.New(vg.Length(columns)*panelWidth, vg.Length(tiles.Rows)*panelHeight+legendHeight)
	canvas := draw.New(svg)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	canvas = draw.Crop(canvas, gap, -gap, gap, -gap)
	for i, verdict := range verdicts {
		panel, err := chart.buildPanel(verdict, r.Verdicts[verdict] > 0)
		if err != nil {
			return err
		}
		panel.Draw(tiles.At(draw.Crop(canvas, 0, 0, legendHeight, 0), i%columns, i/columns))
	}
	chart.drawLegend(canvas)
	_, err := svg.WriteTo(w)
	return err
}

func (c *chart) buildPanel(verdict events.Verdict, occurred bool) (*plot.Plot, error) {
	p := plot.New()
	grid := plotter.NewGrid()
	p.Title.Text = string(verdict)
	p.Title.Padding = 6
	p.X.Label.Text = cmp.Or(axisNames[c.axis], c.axis)
	for _, style := range []*draw.TextStyle{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		style.Font.Variant = "Sans"
	}
	p.X.Label.TextStyle.Font.Size = 10
	p.X.Tick.Marker = plot.TickerFunc(c.listTicks)
	p.Y.Tick.Marker = plot.TickerFunc(listPercentTicks)
	grid.Vertical.Color = nil
	grid.Horizontal.Color = color.Gray{Y: 225}
	p.Add(grid)
	for i := range c.curves {
		if err := c.addCurve(p, i, verdict); err != nil {
			return nil, err
		}
	}
	p.X.Min, p.X.Max = c.values[0]-c.computeSpacing()/3, c.values[len(c.values)-1]+c.computeSpacing()/3
	p.Y.Min, p.Y.Max = 0, min(100, 1.1*p.Y.Max)
	if !occurred { // on their own scale, the confidence intervals would look like nonzero rates
		p.Title.Text += ": none seen"
		p.Y.Max = 100
	}
	return p, nil
}

// points is a curve with its intervals.
type points struct {
	plotter.XYs
	plotter.YErrors
}

// addCurve adds curve i to panel with a small x offset, so that equal rates do not overlap.
func (c *chart) addCurve(panel *plot.Plot, i int, verdict events.Verdict) error {
	offset := ((float64(i)+0.5)/float64(len(c.curves)) - 0.5) * c.computeSpacing() / 4
	var data points
	for _, point := range c.curves[i].points {
		rate := point.rates[verdict]
		data.XYs = append(data.XYs, plotter.XY{X: point.x + offset, Y: 100 * rate.Rate})
		data.YErrors = append(data.YErrors, struct{ Low, High float64 }{100 * (rate.Rate - rate.Low), 100 * (rate.High - rate.Rate)})
	}
	line, dots, err := plotter.NewLinePoints(data)
	if err != nil {
		return err
	}
	bars, err := plotter.NewYErrorBars(data)
	if err != nil {
		return err
	}
	line.LineStyle = getLineStyle(i)
	dots.GlyphStyle = draw.GlyphStyle{Color: line.Color, Shape: draw.CircleGlyph{}, Radius: 2.2}
	bars.Color = line.Color
	bars.Width = 0.7
	bars.CapWidth = 3
	panel.Add(line, dots, bars)
	return nil
}

func getLineStyle(curve int) draw.LineStyle {
	return draw.LineStyle{Color: colors[curve%len(colors)], Width: 1.4, Dashes: plotutil.Dashes(curve / len(colors))}
}

func (c *chart) drawLegend(canvas draw.Canvas) {
	legend := plot.NewLegend()
	legend.Left = true
	legend.TextStyle.Font.Variant = "Sans"
	legend.TextStyle.Font.Size = 11
	legend.Padding = 4
	for i, curve := range c.curves {
		legend.Add(curve.name, &plotter.Line{LineStyle: getLineStyle(i)})
	}
	legend.Draw(canvas)
}

// listTicks labels the values of the axis parameter, except those that are too close to the previous label.
func (c *chart) listTicks(low, high float64) (ticks []plot.Tick) {
	for _, x := range c.values {
		if len(ticks) == 0 || x-ticks[len(ticks)-1].Value > (high-low)/9 {
			ticks = append(ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(x, 'g', 4, 64)})
		}
	}
	return ticks
}

func listPercentTicks(low, high float64) []plot.Tick {
	ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(low, high), plot.Tick.IsMinor)
	for i := range ticks {
		ticks[i].Label = fmt.Sprintf("%.4g%%", ticks[i].Value)
	}
	return ticks
}
