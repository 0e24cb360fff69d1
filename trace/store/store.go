// Package store is the storage that the built-in tracers share: bitemporal rows, and the code that loads them into
// Postgres and queries them.
//
// Each row version records the interval of reports during which it was current, so a question need not be answered
// before the next report is ingested. A batch of histories is ingested first, copied into unindexed temporary tables,
// and answered by one statement that uses hash joins. A long history is split into segments, and each segment gets a
// copy of the row versions that its questions can read.
package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
)

// Algorithm defines a built-in tracer.
type Algorithm struct {
	Name string
	// NewIngest is called at the start of each history. The function that it returns applies one report to the rows.
	NewIngest func(*Rows) func(*events.Report)
	// WalkSQL answers every row of the question table. It returns a row for each hop: the question's id, the hop's index,
	// switch, in port, out port, and on the last hop the termination. A question with no hop ends as no_source.
	WalkSQL string
}

// Limits is the capabilities of the built-in tracers: all but reboots, since their tables last for one session.
var Limits = events.NewModelLimits(events.ModelVersion).With(events.RebootsCapability, false)

// The planner has no statistics on temporary tables, so sessionSQL restricts it to the joins that suit unindexed ones.
const sessionSQL = `SET search_path = pg_temp; SET jit = off; SET enable_nestloop = off; SET enable_mergejoin = off;
	SET plan_cache_mode = force_generic_plan; SET work_mem = '256MB'; SET temp_buffers = '64MB';`

// maxUnfilteredFacts is the maximum number of facts in a first segment for which every row version is copied.
const maxUnfilteredFacts = 1 << 16

type player struct {
	Algorithm
	conn  *pgx.Conn
	batch batch
	rows  *Rows // of the last history played
}

// Open connects the tracer that algorithm defines to the database dsn, in which it uses temporary tables only.
func Open(ctx context.Context, dsn string, algorithm Algorithm) (trace.Player, error) {
	conn, err := pg.OpenSession(ctx, dsn)
	if err != nil {
		return nil, err
	}
	p := &player{Algorithm: algorithm, conn: conn}
	if _, err := conn.Exec(ctx, sessionSQL+Schema); err != nil {
		_ = p.Close()
		return nil, fmt.Errorf("the database failed to create %s's temporary tables: %w", p.Name, err)
	}
	return p, nil
}

func (p *player) Info() trace.Info { return trace.Info{Name: p.Name, Limits: Limits} }

func (p *player) Close() error { return p.conn.Close(context.Background()) }

func (p *player) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	p.batch.reset()
	questionEnds := make([]int32, len(scripts))
	var segmentID int32
	for i, script := range scripts {
		segmentID = p.recordScript(segmentID, script)
		questionEnds[i] = p.batch.questions
	}
	batchAnswers, err := p.answerQuestions(ctx)
	if err != nil {
		return nil, fmt.Errorf("the database failed: %w", err)
	}
	answers := make([][]events.Answer, len(scripts))
	var start int32
	for i, end := range questionEnds {
		answers[i] = batchAnswers[start:end]
		start = end
	}
	return answers, nil
}

// recordScript adds script to the batch as segments that are numbered from segmentID, and returns the next unused ID.
func (p *player) recordScript(segmentID int32, script trace.Script) int32 {
	if !script.Continues {
		p.rows = p.newRows(&p.batch)
	}
	for steps := script.Steps; len(steps) > 0; segmentID++ {
		stepCount, factCount := measureSegment(steps, p.rows.timelineCount)
		var filter *rowFilter
		if p.rows.reportCount > 0 || factCount > maxUnfilteredFacts {
			filter = newRowFilter(steps[:stepCount], p.rows.reportCount)
		}
		p.rows.recordSegment(segmentID, steps[:stepCount], filter)
		steps = steps[stepCount:]
	}
	return segmentID
}

// answerQuestions copies the batch and runs the walk in one transaction, whose commit empties the tables.
func (p *player) answerQuestions(ctx context.Context) ([]events.Answer, error) {
	answers := slices.Repeat([]events.Answer{{Termination: events.NoSource}}, int(p.batch.questions))
	err := pgx.BeginFunc(ctx, p.conn, func(tx pgx.Tx) error {
		if err := p.batch.copyTo(ctx, p.conn); err != nil {
			return err
		}
		var questionID, hopIndex int32
		var hop events.Hop
		var termination string
		rows, _ := tx.Query(ctx, p.WalkSQL) // ForEachRow returns its error
		_, err := pgx.ForEachRow(rows, []any{&questionID, &hopIndex, &hop.Switch, &hop.In, &hop.Out, &termination}, func() error {
			answer := &answers[questionID]
			for len(answer.Hops) <= int(hopIndex) {
				answer.Hops = append(answer.Hops, events.Hop{})
			}
			answer.Hops[hopIndex] = hop
			if termination != "" {
				answer.Termination = events.Termination(termination)
			}
			return nil
		})
		return err
	})
	return answers, err
}
