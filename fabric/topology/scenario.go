package topology

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// structuralKinds lists the kinds of input that configure a network or locate its hosts.
var structuralKinds = []events.Kind{
	events.Switch, events.Link, events.MLAG, events.Root, events.Allow, events.MemberSTP,
	events.Host, events.Move, events.Detach, events.Endpoint,
}

// readScenario keeps the inputs of structuralKinds. It omits all times, faults, traffic, collection and queries.
func readScenario(t *Topology, text []byte) error {
	reader := events.NewScenarioReader(bytes.NewReader(text))
	complete := fabric.New() // has every input, so that an omitted line is validated as it is for a replay
	omittedCounts := map[events.Kind]int{}
	for in, err := range reader.Inputs() {
		if err != nil {
			return err
		}
		if _, err := complete.Apply(in); err != nil {
			return reader.WrapPosition(err)
		}
		if !slices.Contains(structuralKinds, in.Kind) {
			omittedCounts[in.Kind]++
			continue
		}
		untimed := *in // a copy, since the reader derives the next default time from in
		untimed.Meta = events.Meta{}
		if err := t.addInput(untimed); err != nil {
			return reader.WrapPosition(err)
		}
	}
	var omitted []string
	for _, kind := range events.Kinds() {
		if count := omittedCounts[kind]; count > 0 {
			omitted = append(omitted, fmt.Sprintf("%s (%d)", kind, count))
		}
	}
	t.addNote("left out, as lines that do not describe the network", omitted)
	return nil
}
