package conformance

import (
	"context"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

// perturbedPlayer wraps a Player with changes of timing that do not affect the answers of a correct tracer.
type perturbedPlayer struct {
	trace.Player
	timeOffset events.Time   // added to every timestamp
	queryDelay time.Duration // real time to sleep before each question
}

func (p perturbedPlayer) Play(ctx context.Context, scripts []trace.Script) ([][]events.Answer, error) {
	answers := make([][]events.Answer, len(scripts))
	for i, script := range scripts {
		for j, part := range p.perturbScript(script) {
			if j > 0 {
				time.Sleep(p.queryDelay)
			}
			partAnswers, err := p.Player.Play(ctx, []trace.Script{part})
			if err != nil {
				return nil, err
			}
			answers[i] = append(answers[i], partAnswers[0]...)
		}
	}
	return answers, nil
}

// perturbScript returns a copy of script with timeOffset added to its timestamps. If queryDelay is set, the copy is
// split into parts before each question.
func (p perturbedPlayer) perturbScript(script trace.Script) []trace.Script {
	parts := []trace.Script{{Continues: script.Continues, Switches: script.Switches}}
	for _, step := range script.Steps {
		if step.Report != nil {
			step.Report = new(*step.Report)
			step.Report.Time += p.timeOffset
			step.Report.Received += p.timeOffset
		} else if step.Question != nil {
			step.Question = new(*step.Question)
			step.Question.Now += p.timeOffset
			step.Question.AsOf += p.timeOffset
			if p.queryDelay > 0 {
				parts = append(parts, trace.Script{Continues: true})
			}
		}
		last := &parts[len(parts)-1]
		last.Steps = append(last.Steps, step)
	}
	return parts
}
