package files

import (
	"errors"
	"io"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
)

// openScenario reads the whole file once to collect the inventory, so it reports an invalid line before any replay.
func openScenario(path string) (t events.Trace, err error) {
	t.Events = newFileStream(path, func(r io.Reader, yield func(events.Event, error) bool) error {
		reader := events.NewScenarioReader(r)
		simulator := collector.New()
		return visitInputs(reader, func(in *events.Input) (bool, error) { return simulator.Emit(in, yield) })
	})
	err = Read(path, func(r io.Reader) error {
		reader := events.NewScenarioReader(r)
		network := fabric.New()
		var switches []string
		err := visitInputs(reader, func(in *events.Input) (bool, error) {
			if in.DeclaresManagedSwitch() {
				switches = append(switches, in.Switch)
			}
			_, err := network.Apply(in)
			return true, err
		})
		if err == nil && len(switches) == 0 {
			err = errors.New(`it declares no switch: a scenario begins with a line such as "switch a"`)
		}
		t.Header = reader.Header
		t.Switches = switches
		return err
	})
	return t, err
}

// visitInputs calls visit for each input of reader, until visit returns false or an error.
func visitInputs(reader *events.ScenarioReader, visit func(*events.Input) (more bool, err error)) error {
	for in, err := range reader.Inputs() {
		if err != nil {
			return err
		}
		more, err := visit(in)
		if err != nil {
			return reader.WrapPosition(err)
		}
		if !more {
			break
		}
	}
	return nil
}

var errImported = events.WrapBadInput(errors.New("a scenario cannot hold imported telemetry: use .trace or .jsonl"))

func writeScenario(w io.Writer, t events.Trace) error {
	if t.Imported {
		return errImported
	}
	if _, err := io.WriteString(w, t.FormatComments()); err != nil {
		return err
	}
	formatter := fabric.NewScenarioFormatter()
	for e, err := range t.Events {
		switch {
		case err != nil || e.Input == nil:
		case e.Input.ImportedQuery != nil:
			err = errImported
		default:
			_, err = io.WriteString(w, formatter.FormatLine(*e.Input)+"\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
