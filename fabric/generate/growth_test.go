package generate_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/fabrictest"
	"github.com/falsepath/falsepath/fabric/generate"
)

// measureTrial returns the number of inputs that follow the first input after the initial reports, including that one, and
// the number of switches before it.
func measureTrial(t *testing.T, config generate.Config, seed, trialIndex uint64) (inputCount, switchCount int) {
	inputs := fabrictest.ReadInputs(t, generate.TrialTrace(&config, seed, trialIndex))
	first := slices.IndexFunc(inputs, func(in events.Input) bool { return in.Time > events.Second })
	return len(inputs) - first, countKind(inputs[:first], events.Switch)
}

func TestFirstTrialsGrowToTheFullSize(t *testing.T) {
	config := generate.GrowingConfig()
	for seed := range uint64(3) {
		var inputCounts []int
		for trialIndex := range uint64(12) {
			inputCount, switchCount := measureTrial(t, config, 100*seed+trialIndex, trialIndex)
			inputCounts = append(inputCounts, inputCount)
			if trialIndex == 0 && switchCount > 6 {
				t.Errorf("the first trial has %d switches", switchCount)
			}
		}
		if !slices.IsSorted(inputCounts) || inputCounts[0] > 100 || inputCounts[9] < 700 || inputCounts[11] < 990 || inputCounts[11] > config.Inputs {
			t.Errorf("the trials have %v inputs", inputCounts)
		}
	}
}

func TestLaterTrialsHaveEveryCombinationOfSizes(t *testing.T) {
	type combination struct{ isLong, isLarge bool }
	seen := map[combination]bool{}
	for trialIndex := uint64(12); trialIndex < 300 && len(seen) < 4; trialIndex++ {
		inputCount, switchCount := measureTrial(t, generate.GrowingConfig(), trialIndex, trialIndex)
		if (inputCount < 400 || inputCount > 990) && (switchCount < 5 || switchCount > 11) {
			seen[combination{inputCount > 990, switchCount > 11}] = true
		}
	}
	if len(seen) < 4 {
		t.Errorf("only these combinations occur: %+v", seen)
	}
}

func TestGrowthKeepsGivenSettings(t *testing.T) {
	config := generate.GrowingConfig()
	config.Fabric = generate.Fabric{Switches: new(30), Hosts: new(25)}
	config.Probability = map[events.Kind]float64{events.Switch: 0, events.Host: 0}
	inputs := fabrictest.ReadInputs(t, generate.TrialTrace(&config, 1, 0))
	if switchCount, hostCount := countKind(inputs, events.Switch), countKind(inputs, events.Host); switchCount != 30 || hostCount != 25 {
		t.Errorf("the first trial has %d switches and %d hosts, expected 30 and 25", switchCount, hostCount)
	}
}

func TestInputsSettingFixesTheSize(t *testing.T) {
	for document, isGrowing := range map[string]bool{"inputs = 1000": false, "Inputs = 1000": false, "[fabric]\nvlans = 1": true} {
		config := generate.GrowingConfig()
		if err := config.Read(strings.NewReader(document)); err != nil {
			t.Fatal(err)
		}
		first := fabrictest.ReadInputs(t, generate.TrialTrace(&config, 1, 0))
		later := fabrictest.ReadInputs(t, generate.TrialTrace(&config, 1, 11))
		if reflect.DeepEqual(first, later) == isGrowing {
			t.Errorf("%q: one seed has %d inputs as trial 0, and %d as trial 11", document, len(first), len(later))
		}
	}
}
