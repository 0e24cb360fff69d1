package telemetry

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// jsonMember is a member of a JSON object.
type jsonMember struct {
	name string
	kind jsontext.Kind
	text string // a string unquoted, null as "", and any other value verbatim, so that a number keeps all its digits
}

// jsonObject lists the members of an object in input order, duplicates included.
type jsonObject []jsonMember

// hasMembers reports whether o has a member with each of names, even a null one.
func (o jsonObject) hasMembers(names ...string) bool {
	for _, name := range names {
		if !slices.ContainsFunc(o, func(member jsonMember) bool { return member.name == name }) {
			return false
		}
	}
	return true
}

// readJSON reads a sequence of objects or of arrays of objects. Each object is a row or a SuzieQ row.
func (r *Reader) readJSON(input io.Reader) error {
	err := r.readObjects(&rowTracker{Reader: input})
	syntaxErr, isSyntaxErr := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errRowTooLong):
		return errRowTooLong
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file is truncated: export it again")
	case isSyntaxErr:
		return fmt.Errorf("the row is not JSON: %w", syntaxErr.Err)
	}
	return err
}

func (r *Reader) readObjects(tracker *rowTracker) error {
	// addObject and readText check for duplicate names and invalid UTF-8, with errors that state the fix.
	decoder := jsontext.NewDecoder(tracker, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var object jsonObject
	for {
		tracker.advanceTo(decoder.InputOffset())
		kind := decoder.PeekKind()
		if line := tracker.findNextRowLine(); line != r.position.line {
			r.position = position{file: r.position.file, line: line}
		}
		isOuterBracket := kind == jsontext.KindEndArray || kind == jsontext.KindBeginArray && decoder.StackDepth() == 0
		if isOuterBracket || kind == jsontext.KindInvalid {
			_, err := decoder.ReadToken()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			continue
		}
		r.position.rowInLine++
		var err error
		object, err = appendMembers(object[:0], decoder)
		if err != nil {
			return err
		}
		if err := r.addObject(object); err != nil {
			return err
		}
	}
}

// appendMembers reads the next value of decoder, which must be an object, and appends its members to object.
func appendMembers(object jsonObject, decoder *jsontext.Decoder) (jsonObject, error) {
	if decoder.PeekKind() != jsontext.KindBeginObject {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("a row must be a JSON object, not %.40q", []byte(value))
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	for decoder.PeekKind() != jsontext.KindEndObject {
		name, _, err := readText(decoder)
		if err != nil {
			return nil, err
		}
		text, kind, err := readText(decoder)
		if err != nil {
			return nil, err
		}
		object = append(object, jsonMember{name: name, kind: kind, text: text})
	}
	_, err := decoder.ReadToken()
	return object, err
}

// readText reads the next name or value of decoder, in the form of [jsonMember.text].
func readText(decoder *jsontext.Decoder) (string, jsontext.Kind, error) {
	value, err := decoder.ReadValue()
	if err != nil {
		return "", jsontext.KindInvalid, err
	}
	kind := value.Kind()
	switch {
	case !utf8.Valid(value):
		return "", kind, errors.New("the row is not UTF-8 text: save the file in UTF-8")
	case kind == jsontext.KindNull:
		return "", kind, nil
	case kind != jsontext.KindString:
		return string(value), kind, nil
	case bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1]), kind, nil
	}
	// The decoder has checked the syntax, so the only possible error is an unpaired surrogate, which becomes U+FFFD.
	unquoted, _ := jsontext.AppendUnquote(nil, value)
	return string(unquoted), kind, nil
}

// addObject adds object as a row, or as a SuzieQ row if it has SuzieQ's keys and no switch field.
func (r *Reader) addObject(object jsonObject) error {
	clear(r.row)
	isSet := make([]bool, len(fields))
	var ignoredNames []string
	for _, member := range object {
		switch f := r.lookUpField(member.name); {
		case member.kind == jsontext.KindNull:
		case f == unknownField:
			ignoredNames = append(ignoredNames, member.name)
		case isSet[f]:
			return fmt.Errorf("two keys map to the field %v: remove or rename one", f)
		case member.kind == jsontext.KindBeginObject || member.kind == jsontext.KindBeginArray:
			return fmt.Errorf("%v is %.40q, and must be a string, a number or a boolean", f, member.text)
		default:
			r.row[f] = member.text
			isSet[f] = true
		}
	}
	if !isSet[switchField] && object.hasMembers("hostname", "namespace") {
		return r.addSuzieQRow(object)
	}
	for _, name := range ignoredNames {
		r.noteIgnoredColumn(name)
	}
	return r.addRow()
}
