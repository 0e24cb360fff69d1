package events

import (
	"errors"
	"fmt"
)

// ErrBadInput matches an error that the user can fix by changing a file or an option. Every other error is a failure
// of falsepath or of its database.
var ErrBadInput = errors.New("bad input")

// WrapBadInput returns err with the same text, so that it also matches [ErrBadInput]. It returns nil if err is nil.
func WrapBadInput(err error) error {
	if err == nil {
		return nil
	}
	return badInputError{err}
}

type badInputError struct{ error }

func (e badInputError) Unwrap() []error { return []error{e.error, ErrBadInput} }

// LineError is an error at one line of a text file. Lines are numbered from 1.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }
