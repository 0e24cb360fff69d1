package bench

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

//go:embed perrow.sql
var perRowSQL string

// perRowTracer is the baseline tracer as the l2trace harness tests it: one connection, a savepoint for each trial, and
// a prepared statement for each row and each query.
type perRowTracer struct {
	conn         *pgx.Conn
	sql          map[string]string
	isInsertOnly bool // every row is new, so a plain INSERT is sufficient
	seen         map[events.ID]bool
}

func openPerRow(tb testing.TB, isInsertOnly bool) trace.Player {
	p := &perRowTracer{conn: must(pg.Connect(tb.Context(), pgtest.DSN(tb))), sql: map[string]string{}, isInsertOnly: isInsertOnly}
	tb.Cleanup(func() { _ = p.conn.Close(context.Background()) })
	for _, section := range strings.Split(perRowSQL, "\n-- name: ")[1:] {
		name, text, _ := strings.Cut(section, "\n")
		p.sql[name] = text
	}
	must(p.conn.Exec(tb.Context(), p.sql["schema"]))
	if !isInsertOnly {
		must(p.conn.Exec(tb.Context(), p.sql["dump index"]))
	}
	must(p.conn.Exec(tb.Context(), "BEGIN; SAVEPOINT trial"))
	return trace.Stepwise(trace.Info{Name: "per row"}, p)
}

func (p *perRowTracer) Reset(ctx context.Context, _ []string) error {
	p.seen = map[events.ID]bool{}
	_, err := p.conn.Exec(ctx, "ROLLBACK TO trial")
	return err
}

func (p *perRowTracer) Ingest(ctx context.Context, reports []*events.Report) error {
	for _, r := range reports {
		if !p.seen[r.ID] {
			p.seen[r.ID] = true
			p.ingest(ctx, r)
		}
	}
	return nil
}

func (p *perRowTracer) ingest(ctx context.Context, r *events.Report) {
	polled, reportedKeys := r.Source == events.Polled, []string{}
	for _, f := range r.Facts {
		key := f.Port
		if f.Table == events.MACTable {
			key = f.MAC.String()
		}
		args := []any{int(f.Table), int(f.VLAN), key, r.Switch, polled, cmp.Or(f.NeighborPort, f.Port), f.Neighbor, f.Access || f.Blocking, f.Up, int64(r.Time)}
		if p.isInsertOnly {
			must(p.conn.Exec(ctx, p.sql["insert"], args...))
			continue
		}
		must(p.conn.Exec(ctx, p.sql["apply"], append(args, f.Deleted)...))
		reportedKeys = append(reportedKeys, fmt.Sprintf("%d %d %s", f.Table, f.VLAN, key))
	}
	if r.Complete && !p.isInsertOnly {
		must(p.conn.Exec(ctx, p.sql["close omitted"], r.Switch, polled, int64(r.Time), reportedKeys))
	}
}

func (p *perRowTracer) Query(ctx context.Context, q events.Question) (events.Answer, error) {
	var hop events.Hop
	answer := events.Answer{Termination: events.NoSource}
	rows, _ := p.conn.Query(ctx, p.sql["walk"], int64(q.AsOf), q.Src.String(), q.Dst.String(), int(q.VLAN))
	_, err := pgx.ForEachRow(rows, []any{&hop.Switch, &hop.In, &hop.Out, &answer.Termination}, func() error {
		answer.Hops = append(answer.Hops, hop)
		return nil
	})
	return answer, err
}

func requireSameAnswers(tb testing.TB, actual, expected []events.Answer) {
	tb.Helper()
	if len(actual) != len(expected) || len(actual) == 0 {
		tb.Fatalf("%d answers against %d", len(actual), len(expected))
	}
	for i := range actual {
		if !reflect.DeepEqual(actual[i], expected[i]) {
			tb.Fatalf("answer %d: baseline gives %+v, and perRowTracer gives %+v", i, actual[i], expected[i])
		}
	}
}

// perRowTracer shares no code with baseline, so this checks both: batching, and carrying rows from one batch to the
// next, must not change an answer.
func TestBaselineMatchesPerRowTracer(t *testing.T) {
	config := generate.Config{Inputs: 150, Swarm: true}
	var traces []events.Trace
	for seed := range uint64(8) {
		traces = append(traces, generate.Trace(&config, seed))
	}
	_, expected := timeReplay(t, openPerRow(t, false), traces)
	_, actual := timeReplay(t, openPlayer(t, "baseline"), traces)
	requireSameAnswers(t, actual, expected)
	_, actual = timeReplay(t, unbatchedPlayer{openPlayer(t, "baseline")}, traces)
	requireSameAnswers(t, actual, expected)
}

// unbatchedPlayer ends a batch after every question.
type unbatchedPlayer struct{ trace.Player }

func (s unbatchedPlayer) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	answers := make([][]events.Answer, len(scripts))
	for i, script := range scripts {
		for more := true; more; script.Continues = true {
			end := len(script.Steps)
			if at := slices.IndexFunc(script.Steps, func(s trace.Step) bool { return s.Question != nil }); at >= 0 {
				end = at + 1
			}
			part := script
			part.Steps, script.Steps = script.Steps[:end], script.Steps[end:]
			more = len(script.Steps) > 0
			answers[i] = append(answers[i], must(s.Player.Play(ctx, []trace.Script{part}))[0]...)
		}
	}
	return answers, nil
}
