package sweep

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
	"github.com/falsepath/falsepath/trace/catalog"
)

// FormatTrialCommand returns the shell command that reruns only the trial with seed, on the tracer of spec.
func (s Settings) FormatTrialCommand(seed uint64, spec catalog.Spec) (string, error) {
	cells, err := s.Grid.Cells()
	if err != nil {
		return "", err
	}
	args := []string{"falsepath", "sweep", "--trials", "1", "--seed", strconv.FormatUint(seed, 10)}
	for _, setting := range cells[(seed-s.Seed)/uint64(s.Trials)].Settings() {
		args = append(args, "--"+setting.Flag, setting.Value)
	}
	if spec.Name != catalog.Default {
		args = append(args, bugreport.FormatTracerFlags(spec)...)
	}
	if len(s.Rules.FailOn) > 0 {
		args = append(args, "--fail-on", events.Join(s.Rules.FailOn, ","))
	}
	if len(s.Rules.Checks) > 0 {
		args = append(args, "--check", strings.Join(s.Rules.Checks, ","))
	}
	if s.Rules.MaxAge != 0 {
		args = append(args, "--max-age", fmt.Sprintf("%dms", s.Rules.MaxAge))
	}
	if s.Expect != "" {
		args = append(args, "--expect", string(s.Expect))
	}
	return bugreport.FormatCommand(args), nil
}
