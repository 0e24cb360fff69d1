package mcs

import (
	"slices"

	"github.com/falsepath/falsepath/events"
)

// copyWithout returns a copy of inputs that lacks inputs[index].
func copyWithout(inputs []events.Input, index int) []events.Input {
	return slices.Concat(inputs[:index], inputs[index+1:])
}

// deleteInput deletes inputs[index], unless it is the final query.
func deleteInput(inputs []events.Input, index int) [][]events.Input {
	if index == len(inputs)-1 {
		return nil
	}
	return [][]events.Input{copyWithout(inputs, index)}
}

// maxPairCaseSize is the number of inputs up to which deleteInputPair makes proposals.
const maxPairCaseSize = 20

// deleteInputPair deletes c.Inputs[index] together with each earlier input.
func deleteInputPair(c Case, index int) (proposed [][]events.Input) {
	if index == len(c.Inputs)-1 || len(c.Inputs) > maxPairCaseSize {
		return nil
	}
	remaining := copyWithout(c.Inputs, index)
	for earlierIndex := range index {
		proposed = append(proposed, copyWithout(remaining, earlierIndex))
	}
	return proposed
}

// foldMove replaces a host's declaration and its move with one declaration at the move's destination, either at the
// time of the declaration or at the time of the move.
func foldMove(inputs []events.Input, index int) [][]events.Input {
	move := inputs[index]
	if move.Kind != events.Move {
		return nil
	}
	hostIndex := slices.IndexFunc(inputs, func(input events.Input) bool { return input.Kind == events.Host && input.Host == move.Host })
	host := &inputs[hostIndex]
	host.Switch, host.Port, host.Dual = move.Switch, move.Port, move.Dual
	declaredLate := slices.Clone(inputs)
	declaredLate[index] = *host
	declaredLate[index].Meta = move.Meta
	return [][]events.Input{copyWithout(inputs, index), copyWithout(declaredLate, hostIndex)}
}

// foldOutage replaces a link, its failure and its recovery c.Inputs[index] with a link at the time of the recovery.
func foldOutage(c Case, index int) [][]events.Input {
	recovery := c.Inputs[index]
	if recovery.Kind != events.Up {
		return nil
	}
	linkIndex := slices.IndexFunc(c.Inputs, func(input events.Input) bool {
		return input.Kind == events.Link && (input.Switch == recovery.Switch && input.Port == recovery.Port || input.Peer == recovery.Switch && input.PeerPort == recovery.Port)
	})
	if linkIndex < 0 {
		return nil
	}
	c.Inputs[index] = c.Inputs[linkIndex]
	c.Inputs[index].Meta = recovery.Meta
	return [][]events.Input{copyWithout(c.Inputs, linkIndex)} // pruning deletes the failure
}

// foldRoot replaces the root input c.Inputs[index] by declaring its switch first, which gives it the lowest bridge ID.
func foldRoot(c Case, index int) [][]events.Input {
	root := c.Inputs[index]
	if root.Kind != events.Root {
		return nil
	}
	declarationIndex := slices.IndexFunc(c.Inputs, func(input events.Input) bool { return input.Kind == events.Switch && input.Switch == root.Switch })
	return [][]events.Input{moveInput(copyWithout(c.Inputs, index), declarationIndex, 0)}
}

// simplifyVerb replaces inputs[index] with a simpler input that has a similar effect.
func simplifyVerb(inputs []events.Input, index int) [][]events.Input {
	input := inputs[index]
	switch {
	case input.Kind == events.Subscribe:
		// A subscription that is interrupted resembles a poll at its start. Any other resembles a poll before the query.
		inputs[index].Kind = events.Poll
		return [][]events.Input{inputs, moveInput(inputs, index, len(inputs)-2)}
	case input.Kind == events.Lose && input.Source == events.Streamed:
		inputs[index] = events.Input{Meta: input.Meta, Kind: events.Disconnect, Switch: input.Switch}
	case input.Kind == events.Hold:
		inputs[index].Kind = events.Lose
	case input.Kind == events.Move:
		inputs[index] = events.Input{Meta: input.Meta, Kind: events.Detach, Host: input.Host}
	case input.Kind == events.Heartbeat:
		return [][]events.Input{subscribeAtHeartbeat(inputs, index)}
	case input.Kind == events.Link:
		return failReplacedLinks(inputs, index)
	default:
		return nil
	}
	return [][]events.Input{inputs}
}

// subscribeAtHeartbeat replaces the heartbeat inputs[index] and the earlier subscriptions to its switch with one
// subscription at the time of the heartbeat.
func subscribeAtHeartbeat(inputs []events.Input, index int) []events.Input {
	inputs[index].Kind = events.Subscribe
	subscription := inputs[index]
	return slices.DeleteFunc(inputs, func(input events.Input) bool {
		return input.Kind == events.Subscribe && input.Switch == subscription.Switch && input.ID.Input < subscription.ID.Input
	})
}

// failReplacedLinks replaces the link inputs[index] with the failure of an earlier link that it unplugs.
func failReplacedLinks(inputs []events.Input, index int) (proposed [][]events.Input) {
	link := inputs[index]
	isReused := func(switchName, port string) bool {
		return switchName == link.Switch && port == link.Port || switchName == link.Peer && port == link.PeerPort
	}
	for _, earlier := range inputs[:index] {
		if earlier.Kind == events.Link && (isReused(earlier.Switch, earlier.Port) || isReused(earlier.Peer, earlier.PeerPort)) {
			failure := events.Input{
				Meta: link.Meta, Kind: events.Down, Switch: earlier.Switch, Port: earlier.Port, Peer: earlier.Peer, PeerPort: earlier.PeerPort,
			}
			proposed = append(proposed, slices.Replace(slices.Clone(inputs), index, index+1, failure))
		}
	}
	return proposed
}

// moveInput returns a copy of inputs with inputs[fromIndex] at toIndex. Each position keeps its ID and time, so both stay
// in ascending order.
func moveInput(inputs []events.Input, fromIndex, toIndex int) []events.Input {
	reordered := slices.Insert(copyWithout(inputs, fromIndex), toIndex, inputs[fromIndex])
	for i := range reordered {
		reordered[i].Meta = inputs[i].Meta
	}
	return reordered
}

// optionRemovers each reset one optional part of an input.
var optionRemovers = append(listDeviationRemovers(),
	func(input *events.Input) { input.Option, input.Operand = "", 0 },
	func(input *events.Input) { input.LAG, input.PeerLAG = "", "" },
	func(input *events.Input) { input.Tables = events.AllTables },
	func(input *events.Input) { input.Dual = false },
	func(input *events.Input) { input.Tagged = false },
	func(input *events.Input) { input.Silent = false },
)

// listDeviationRemovers returns a function for each deviation, which removes it from the profile of an input.
func listDeviationRemovers() (removers []func(*events.Input)) {
	for deviation := events.DeviceProfile(1); deviation <= events.AllDeviations; deviation <<= 1 {
		removers = append(removers, func(input *events.Input) { input.Profile &^= deviation })
	}
	return removers
}

// removeOption removes each optional part of inputs[index] in turn.
func removeOption(inputs []events.Input, index int) (proposed [][]events.Input) {
	for _, remove := range optionRemovers {
		simplified := inputs[index]
		remove(&simplified)
		if simplified.String() != inputs[index].String() {
			proposed = append(proposed, slices.Replace(slices.Clone(inputs), index, index+1, simplified))
		}
	}
	return proposed
}
