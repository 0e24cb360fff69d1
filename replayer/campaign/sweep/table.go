package sweep

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/falsepath/falsepath/events"
)

// listReportedVerdicts returns the verdicts that get a column or a panel: the harness's four, and any other that occurred.
func (r *Record) listReportedVerdicts() []events.Verdict {
	alwaysReported := []events.Verdict{events.Success, events.FalsePath, events.FalseNegative, events.BlindTruncation}
	return slices.DeleteFunc(slices.Clone(events.Verdicts), func(v events.Verdict) bool {
		return r.Verdicts[v] == 0 && !slices.Contains(alwaysReported, v)
	})
}

// listDistinguishingSettings returns the first and last parameters of p, and the others that differ between cells.
func (r *Record) listDistinguishingSettings(p Params) (settings []Setting) {
	all := p.Settings()
	for i, s := range all {
		if i == 0 || i == len(all)-1 || slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Settings()[i] != s }) {
			settings = append(settings, s)
		}
	}
	return settings
}

// WriteTable writes a row for each cell, with each verdict's rate and its 95% interval.
func (r *Record) WriteTable(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	columns := r.listDistinguishingSettings(r.Cells[0].Params)
	for _, s := range columns {
		fmt.Fprint(w, s.Flag, "\t")
	}
	fmt.Fprint(w, events.Join(r.listReportedVerdicts(), "\t"), "\t\n")
	for _, cell := range r.Cells {
		for _, s := range cell.Settings() {
			if slices.ContainsFunc(columns, func(column Setting) bool { return column.Flag == s.Flag }) {
				fmt.Fprint(w, s.Value, "\t")
			}
		}
		for _, verdict := range r.listReportedVerdicts() {
			fmt.Fprint(w, cell.Rates[verdict], "\t")
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}

func (r Rate) String() string {
	if r.Rate == 0 {
		return fmt.Sprintf("0 (<%.2f%%)", 100*r.High)
	}
	digits := 1
	if r.Rate < 0.01 {
		digits = 3
	}
	return fmt.Sprintf("%.*f%% (%.*f-%.*f)", digits, 100*r.Rate, digits, 100*r.Low, digits, 100*r.High)
}
