package mcs

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// normalizeTimes gives every input the default delay, so that the scenario text omits all times.
func normalizeTimes(c Case) []events.Input {
	return setDelays(c.Inputs, getDefaultDelay)
}

// roundTimes rounds every delay to whole seconds.
func roundTimes(c Case) []events.Input {
	return setDelays(c.Inputs, func(index int) events.Time { return roundToSeconds(getDelay(c.Inputs, index)) })
}

// normalizeOneTime gives c.Inputs[index] the default delay, or else rounds its delay or its clock offset to whole seconds.
func normalizeOneTime(c Case, index int) (proposed [][]events.Input) {
	inputs := c.Inputs
	delay := getDelay(inputs, index)
	for _, newDelay := range slices.Compact([]events.Time{getDefaultDelay(index), roundToSeconds(delay)}) {
		if newDelay == delay {
			continue
		}
		proposed = append(proposed, setDelays(inputs, func(i int) events.Time {
			if i == index {
				return newDelay
			}
			return getDelay(inputs, i)
		}))
	}
	if input := &inputs[index]; input.Kind == events.Skew && events.Time(input.Operand)%events.Second != 0 {
		input.Operand = int64(roundToSeconds(events.Time(input.Operand)))
		proposed = append(proposed, inputs)
	}
	return proposed
}

// roundToSeconds rounds duration away from zero.
func roundToSeconds(duration events.Time) events.Time {
	if duration < 0 {
		return -roundToSeconds(-duration)
	}
	return (duration + events.Second - 1) / events.Second * events.Second
}

// getDelay returns the time from the previous input, or from 0, to inputs[index].
func getDelay(inputs []events.Input, index int) events.Time {
	if index == 0 {
		return inputs[0].Time
	}
	return inputs[index].Time - inputs[index-1].Time
}

// getDefaultDelay returns the delay of a scenario line without a time: 0 for the first input, else one second.
func getDefaultDelay(index int) events.Time { return events.Time(min(index, 1)) * events.Second }

// setDelays returns a copy of inputs in which the input at each index has the delay getNewDelay(index). The as-of time
// of a query about the past stays between the same two inputs, and keeps its offset from the first if their delay does.
func setDelays(inputs []events.Input, getNewDelay func(index int) events.Time) []events.Input {
	retimed := slices.Clone(inputs)
	var now events.Time
	for i := range retimed {
		now += getNewDelay(i)
		retimed[i].Time = now
	}
	for i, query := range inputs {
		if query.Option != events.At {
			continue
		}
		nextIndex := slices.IndexFunc(inputs[:i+1], func(input events.Input) bool { return input.Time > query.AsOf() || input.ID == query.ID })
		previousIndex := max(0, nextIndex-1)
		asOf := retimed[previousIndex].Time
		if delay := getNewDelay(nextIndex); delay == getDelay(inputs, nextIndex) && delay != getDefaultDelay(nextIndex) {
			asOf += query.AsOf() - inputs[previousIndex].Time
		}
		retimed[i].Operand = int64(asOf)
	}
	return retimed
}
