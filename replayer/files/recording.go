package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
	"github.com/falsepath/falsepath/fabric"
)

// TruncatedError means that a recording has a complete header but no end marker. [Salvage] recovers its events.
type TruncatedError struct{ Err error }

func (e *TruncatedError) Error() string { return e.Err.Error() }
func (e *TruncatedError) Unwrap() error { return e.Err }

// newRecordingOpener returns the open function of the format that newReader decodes.
func newRecordingOpener(newReader func(io.Reader) codec.Reader) func(path string) (events.Trace, error) {
	return func(path string) (t events.Trace, err error) {
		t.Events = prefetchEvents(newFileStream(path, func(r io.Reader, yield func(events.Event, error) bool) error {
			return readRecording(newReader(r), yield)
		}))
		err = Read(path, func(r io.Reader) error {
			t.Header, err = newReader(r).ReadHeader()
			return err
		})
		return t, err
	}
}

func readRecording(reader codec.Reader, yield func(events.Event, error) bool) error {
	header, err := reader.ReadHeader()
	if err != nil {
		return err
	}
	validator, err := newEventValidator(header)
	if err != nil {
		return reader.WrapPosition(err)
	}
	for {
		event, err := reader.ReadEvent()
		switch {
		case err == io.EOF: //nolint:errorlint // only an unwrapped io.EOF means the end marker
			return nil
		case errors.Is(err, codec.ErrTruncated):
			return &TruncatedError{err}
		case err != nil:
			return err
		}
		if err := validator.validateEvent(event); err != nil {
			return reader.WrapPosition(err)
		}
		if !yield(event, nil) {
			return nil
		}
	}
}

// eventValidator checks each event of a recording against the header and the preceding events.
type eventValidator struct {
	order        dag.OrderValidator
	network      *fabric.Network
	inventory    map[string]bool
	modelVersion int64
	modelLimits  events.Limits
}

func newEventValidator(header events.Header) (*eventValidator, error) {
	modelVersion := header.GetModelVersion()
	v := &eventValidator{
		network: fabric.New(), inventory: map[string]bool{},
		modelVersion: modelVersion, modelLimits: events.NewModelLimits(modelVersion),
	}
	for _, name := range header.Switches {
		if v.inventory[name] {
			return nil, fmt.Errorf("the header lists the switch %s twice", events.Quote(name))
		}
		v.inventory[name] = true
	}
	return v, nil
}

func (v *eventValidator) validateEvent(event events.Event) (err error) {
	switch {
	case event.Input != nil:
		err = v.validateInput(*event.Input)
	case event.Arrival != nil:
		err = v.checkInventory(event.Arrival.Report.Switch)
	}
	if err != nil {
		return fmt.Errorf("event %v: %w", event.Meta().ID, err)
	}
	return v.order.Add(event.Meta())
}

// validateInput takes a copy of the input, because Network.Apply modifies its argument.
func (v *eventValidator) validateInput(input events.Input) error {
	if v.modelVersion < events.ModelVersion {
		if capability := v.modelLimits.MissingCapability(&input); capability != "" {
			return fmt.Errorf("the header declares model %d, but this input needs the capability %s of a later model", v.modelVersion, capability)
		}
	}
	if input.DeclaresManagedSwitch() {
		if err := v.checkInventory(input.Switch); err != nil {
			return err
		}
	}
	_, err := v.network.Apply(&input)
	return err
}

func (v *eventValidator) checkInventory(switchName string) error {
	if !v.inventory[switchName] {
		return fmt.Errorf("the header does not list the switch %s", events.Quote(switchName))
	}
	return nil
}
