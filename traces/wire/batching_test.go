package wire

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/guarded"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/store"
)

// batchingPlayer runs the collector's queries in bulk, because a transaction for each would dominate a long benchmark.
// The collector is driven as usual, but at each query it logs the reports that it has read from the wire and the
// question, and replies with a placeholder. The answers come from the guarded tracer, which is given only that log.
type batchingPlayer struct {
	trace.Player
	log    *gob.Decoder
	tracer trace.Player
}

func openBatchingCollector(t testing.TB, hello string) trace.Player {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "scripts.gob"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	tracer, err := store.Open(t.Context(), pgtest.DSN(t), guarded.Algorithm)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tracer.Close() })
	return batchingPlayer{openCollector(t, hello, "", logVariable+"="+log.Name()), gob.NewDecoder(log), tracer}
}

func (p batchingPlayer) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	answers, err := p.Player.Play(ctx, scripts)
	if err != nil {
		return nil, err
	}
	var logged []trace.Script
	for _, placeholder := range slices.Concat(answers...) {
		if placeholder.Fault != "" {
			return nil, fmt.Errorf("the collector failed: %+v", placeholder)
		}
		var script trace.Script
		if err := p.log.Decode(&script); err != nil {
			return nil, err
		}
		if last := len(logged) - 1; script.Continues && last >= 0 {
			logged[last].Steps = append(logged[last].Steps, script.Steps...)
		} else {
			logged = append(logged, script)
		}
	}
	loggedAnswers, err := p.tracer.Play(ctx, logged)
	if err != nil {
		return nil, err
	}
	remaining := slices.Concat(loggedAnswers...)
	for _, scriptAnswers := range answers {
		remaining = remaining[copy(scriptAnswers, remaining):]
	}
	return answers, nil
}
