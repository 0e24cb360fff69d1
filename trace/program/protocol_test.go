package program

import (
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// FuzzReply checks that a line is rejected, or is a hello reply or an answer that the protocol allows.
func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"termination":"reached","hops":[{"switch":"a","in":"1","out":"2"}]}`))
	f.Add([]byte(`{"name":"x","protocol":1,"pipeline":true,"no_poll":true}`))
	f.Add([]byte(`{"error":{"code":7}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if g, err := parseHelloReply(line); err == nil && (g.Protocol != Protocol || g.NoPoll && g.NoStream) {
			t.Errorf("accepted the hello reply %+v", g)
		}
		if answer, err := ParseReply(trace.Query, line); err == nil && !slices.Contains(events.Terminations, answer.Termination) {
			t.Errorf("accepted the answer %+v", answer)
		}
	})
}
