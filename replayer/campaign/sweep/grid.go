// Package sweep is the l2trace harness: many frozen random fabrics for each cell of a grid of parameters, and
// the rate of each verdict in each cell.
package sweep

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
)

// QueriesPerTrial is the number of host pairs that are queried in each fabric.
const QueriesPerTrial = 10

// maxCells is far above any grid that could be run.
const maxCells = 100_000

// Grid has the values to try for each parameter.
type Grid struct {
	Switches       []int     `json:"switches"`
	Hosts          []int     `json:"hosts"`
	VLANs          []int     `json:"vlans"`
	ExtraLinks     []float64 `json:"extra_links"`
	MultiHostPorts []float64 `json:"multi_host_ports"`
	STP            []string  `json:"stp"`
	Churn          []int     `json:"churn"`
	Blind          []float64 `json:"gnmi_fraction"`
}

// DefaultGrid returns the harness's default cell.
func DefaultGrid() Grid {
	return Grid{[]int{8}, []int{20}, []int{2}, []float64{0.2}, []float64{0}, []string{string(generate.PVST)}, []int{0}, []float64{0}}
}

// Params is one cell of a grid.
type Params struct {
	Switches       int     `json:"switches"`
	Hosts          int     `json:"hosts"`
	VLANs          int     `json:"vlans"`
	ExtraLinks     float64 `json:"extra_links"`
	MultiHostPorts float64 `json:"multi_host_ports"`
	STP            string  `json:"stp"`
	Churn          int     `json:"churn"`         // inputs between the first reports and the queries
	Blind          float64 `json:"gnmi_fraction"` // the fraction of switches with no telemetry
}

// Cells lists every combination, with the blind fraction changing fastest.
func (g Grid) Cells() ([]Params, error) {
	cells := []Params{{}}
	cells = crossProduct(cells, g.Switches, func(p *Params) *int { return &p.Switches })
	cells = crossProduct(cells, g.Hosts, func(p *Params) *int { return &p.Hosts })
	cells = crossProduct(cells, g.VLANs, func(p *Params) *int { return &p.VLANs })
	cells = crossProduct(cells, g.ExtraLinks, func(p *Params) *float64 { return &p.ExtraLinks })
	cells = crossProduct(cells, g.MultiHostPorts, func(p *Params) *float64 { return &p.MultiHostPorts })
	cells = crossProduct(cells, g.STP, func(p *Params) *string { return &p.STP })
	cells = crossProduct(cells, g.Churn, func(p *Params) *int { return &p.Churn })
	cells = crossProduct(cells, g.Blind, func(p *Params) *float64 { return &p.Blind })
	if len(cells) == 0 {
		return nil, errors.New("a list of values is empty, or the grid has more than " + strconv.Itoa(maxCells) + " cells")
	}
	for _, p := range cells {
		if err := p.Config().Validate(); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func crossProduct[T any](cells []Params, values []T, field func(*Params) *T) (product []Params) {
	if len(cells)*len(values) > maxCells {
		return nil
	}
	for _, cell := range cells {
		for _, value := range values {
			*field(&cell) = value
			product = append(product, cell)
		}
	}
	return product
}

// Config returns the generator's settings for the cell.
func (p Params) Config() *generate.Config {
	return &generate.Config{
		Inputs: p.Churn, Probability: map[events.Kind]float64{events.Query: 0},
		Fabric: generate.Fabric{
			Switches: &p.Switches, Hosts: &p.Hosts, VLANs: &p.VLANs, ExtraLinks: &p.ExtraLinks,
			MultiHostPorts: &p.MultiHostPorts, Blind: &p.Blind, STP: new(generate.STP(p.STP)),
		},
	}
}

// Setting is one parameter: the name of its flag, and its value.
type Setting struct{ Flag, Value string }

// Settings lists the cell's parameters, with the blind fraction last.
func (p Params) Settings() []Setting {
	return []Setting{
		{"switches", strconv.Itoa(p.Switches)}, {"hosts", strconv.Itoa(p.Hosts)}, {"vlans", strconv.Itoa(p.VLANs)},
		{"extra-links", fmt.Sprint(p.ExtraLinks)}, {"multi-host-ports", fmt.Sprint(p.MultiHostPorts)}, {"stp", p.STP},
		{"churn", strconv.Itoa(p.Churn)}, {"gnmi-fraction", fmt.Sprint(p.Blind)},
	}
}
