package events

import (
	"fmt"
	"strconv"
	"strings"
)

// ID identifies an event. It consists of input numbers only, so deleting other inputs never changes it.
//
//	7         input 7
//	7.0       the report that input 7 generated on the switch that input 0 declared
//	7.0.2     the second delivery of that report
//	7.result  the result of query 7
type ID struct {
	Input  int32
	Switch int32
	Class  Class
}

// Class is the type of event that an ID identifies.
type Class uint8

// The classes of event.
const (
	InputClass Class = iota
	ArrivalClass
	RepeatClass // the second arrival of one report
	ResultClass
)

// IsArrival reports whether id identifies the first or the second delivery of a report.
func (id ID) IsArrival() bool { return id.Class == ArrivalClass || id.Class == RepeatClass }

func (id ID) String() string {
	text := strconv.Itoa(int(id.Input))
	switch id.Class {
	case ArrivalClass:
		return text + "." + strconv.Itoa(int(id.Switch))
	case RepeatClass:
		return text + "." + strconv.Itoa(int(id.Switch)) + ".2"
	case ResultClass:
		return text + ".result"
	}
	return text
}

// MarshalText writes the form that String returns.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads the form that String returns.
func (id *ID) UnmarshalText(text []byte) error {
	inputText, suffix, hasSuffix := strings.Cut(string(text), ".")
	repeatedSwitchText, isRepeat := strings.CutSuffix(suffix, ".2")
	switchText := "0"
	class := InputClass
	switch {
	case suffix == "result":
		class = ResultClass
	case isRepeat:
		switchText, class = repeatedSwitchText, RepeatClass
	case hasSuffix:
		switchText, class = suffix, ArrivalClass
	}
	inputID, inputErr := strconv.ParseUint(inputText, 10, 31)
	switchID, switchErr := strconv.ParseUint(switchText, 10, 31)
	if inputErr != nil || switchErr != nil {
		return fmt.Errorf("%q is not an event id such as 7, 7.0 or 7.result", text)
	}
	*id = ID{Input: int32(inputID), Switch: int32(switchID), Class: class}
	return nil
}
