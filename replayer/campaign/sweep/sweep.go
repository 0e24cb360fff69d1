package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
)

// RecordFile contains a sweep's Record, in its output directory.
const RecordFile = "sweep.json"

// Settings identifies a sweep. Its output directory resumes only with the same settings.
type Settings struct {
	Tracer      string         `json:"tracer"`
	Fingerprint string         `json:"tracer_fingerprint,omitzero"` // as in campaign.Settings
	Seed        uint64         `json:"seed"`                        // of the first trial; the others follow consecutively, cell after cell
	Trials      int            `json:"trials_per_cell"`
	Shard       campaign.Shard `json:"shard,omitzero"`
	Grid        Grid           `json:"grid"`
	Rules       events.Rules   `json:"rules"`
	Expect      events.Verdict `json:"expect,omitzero"`
}

// Record is the outcome of a sweep. It implements campaign.Record, with one job for each cell.
type Record struct {
	Settings Settings               `json:"settings"`
	Trials   int                    `json:"trials"`
	Verdicts map[events.Verdict]int `json:"verdicts"`
	Seconds  float64                `json:"seconds"`
	Cells    []Cell                 `json:"cells"`
	results.Findings
}

// Cell is the outcome of one combination of parameters.
type Cell struct {
	Params
	Seed     uint64                  `json:"seed"` // of its first trial
	Trials   int                     `json:"trials"`
	Queries  int                     `json:"queries"`
	Verdicts map[events.Verdict]int  `json:"verdicts"`
	Squares  map[events.Verdict]int  `json:"squares"` // as in campaign.Batch
	Rates    map[events.Verdict]Rate `json:"rates"`
	Samples  []campaign.Sample       `json:"samples,omitempty"`
}

// UnmarshalJSON decodes and validates a record, without the tracer's command line, if the JSON contains one.
func (r *Record) UnmarshalJSON(data []byte) error {
	type plainRecord Record
	if err := json.Unmarshal(data, (*plainRecord)(r)); err != nil {
		return err
	}
	if len(r.Cells) > 0 && r.Verdicts == nil {
		return errors.New("verdicts must be an object")
	}
	for index, cell := range r.Cells {
		if cell.Verdicts == nil || cell.Squares == nil || cell.Rates == nil || cell.Trials < 0 {
			return fmt.Errorf("cells[%d] must have the objects verdicts, squares and rates, and trials of at least 0", index)
		}
	}
	if err := r.Validate(); err != nil {
		return err
	}
	r.Settings.Tracer = r.RemoveCommand(r.Settings.Tracer)
	return nil
}

// readRecord reads the record in dir. If there is none, it returns a record without trials.
func readRecord(dir string, s Settings) (*Record, error) {
	path := filepath.Join(dir, RecordFile)
	r := &Record{Settings: s, Verdicts: campaign.NewVerdictCounts(), Findings: results.NewFindings()}
	cells, err := s.Grid.Cells()
	if err != nil {
		return nil, events.WrapBadInput(err)
	}
	for i, params := range cells {
		r.Cells = append(r.Cells, Cell{
			Params: params, Seed: s.Seed + uint64(i)*uint64(s.Trials),
			Verdicts: campaign.NewVerdictCounts(), Squares: campaign.NewVerdictCounts(), Rates: map[events.Verdict]Rate{},
		})
	}
	if _, err := results.ReadOptionalJSON(path, r); err != nil {
		return nil, err
	}
	if len(r.Cells) != len(cells) {
		return nil, files.WrapPathError(path, fmt.Errorf("it has %d cells, and its grid has %d", len(r.Cells), len(cells)))
	}
	return r, nil
}

// Run runs the trials that directory does not contain yet, saves the first failing ones of each signature there, and
// then minimizes them. directory must have been opened for settings.
func Run(ctx context.Context, lab *campaign.Lab, directory *results.Directory, settings Settings, options campaign.RunOptions) (*Record, error) {
	record, err := readRecord(directory.Dir, settings)
	if err != nil {
		return nil, err
	}
	player, err := lab.Player(ctx)
	if err != nil {
		return nil, err
	}
	record.Settings = settings
	plan := campaign.Plan{RunOptions: options, Directory: directory, Record: record, Jobs: record.listJobs(player.Info().Limits), DeferFindings: true}
	if err := lab.RunPlan(ctx, plan); err != nil {
		return nil, err
	}
	return record, nil
}

// listJobs returns, for each cell, the job with its remaining trials.
func (r *Record) listJobs(limits events.Limits) (jobs []campaign.Job) {
	s := r.Settings
	for _, cell := range r.Cells {
		config := *cell.Config()
		config.Limits = limits
		jobs = append(jobs, campaign.Job{From: cell.Trials, To: s.Shard.CountTrials(s.Trials), Settings: campaign.Settings{
			Tracer: s.Tracer, Fingerprint: s.Fingerprint, Seed: cell.Seed, Shard: s.Shard, Config: config, Frozen: QueriesPerTrial,
			Rules: s.Rules, Expect: s.Expect, KeepGoing: true,
		}})
	}
	return jobs
}

// GetFindings implements campaign.Record.
func (r *Record) GetFindings() *results.Findings { return &r.Findings }

// ListTotals implements campaign.Record.
func (r *Record) ListTotals() (totals []*campaign.Batch) {
	for _, cell := range r.Cells {
		totals = append(totals, &campaign.Batch{Trials: cell.Trials, Queries: cell.Queries, Verdicts: cell.Verdicts, Squares: cell.Squares, Samples: cell.Samples})
	}
	return totals
}

// AddBatch implements campaign.Record.
func (r *Record) AddBatch(cellIndex int, batch *campaign.Batch) {
	r.Trials += batch.Trials
	campaign.AddCounts(r.Verdicts, batch.Verdicts)
	cell := &r.Cells[cellIndex]
	cell.Trials += batch.Trials
	cell.Queries += batch.Queries
	campaign.AddCounts(cell.Verdicts, batch.Verdicts)
	campaign.AddCounts(cell.Squares, batch.Squares)
	cell.Samples = campaign.MergeSamples(cell.Samples, batch.Samples)
}

// Save implements campaign.Record. It computes the rates first.
func (r *Record) Save(directory *results.Directory, elapsed time.Duration) error {
	r.Seconds += elapsed.Seconds()
	for _, cell := range r.Cells {
		for _, verdict := range events.Verdicts {
			cell.Rates[verdict] = countSums{float64(cell.Verdicts[verdict]), float64(cell.Squares[verdict])}.estimateRate(cell.Trials, cell.Queries)
		}
	}
	return files.WriteJSON(directory.Path(RecordFile), r)
}

// FormatProgress implements campaign.Record.
func (r *Record) FormatProgress(cellIndex int, _ time.Duration) string {
	return fmt.Sprintf("cell %d of %d: %d of %d trials", cellIndex+1, len(r.Cells), r.Cells[cellIndex].Trials, r.Settings.Shard.CountTrials(r.Settings.Trials))
}

// Check returns nil if the sweep passes, and otherwise the reason, as campaign.Criteria.Check does.
func (r *Record) Check() error {
	stats := campaign.NewStats()
	for _, total := range r.ListTotals() {
		stats.Merge(total.Stats)
	}
	return campaign.Criteria{Expect: r.Settings.Expect}.Check(&stats, &r.Findings)
}
