package codec

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"github.com/falsepath/falsepath/events"
)

var (
	caseInsensitive = json.MatchCaseInsensitiveNames(true)
	// strictOptions rejects an unknown key: in a file that people edit, it is a typo that would change the meaning.
	strictOptions = json.JoinOptions(caseInsensitive, json.RejectUnknownMembers(true))

	errIncompleteObject = errors.New("the JSON object does not end on this line")
)

// jsonDecoder decodes the lines of one .jsonl.
type jsonDecoder struct {
	options json.Options
	// factsByText caches decoded facts. A poll repeats most of the previous one, so few facts need decoding.
	factsByText map[string]events.Fact
}

func newJSONDecoder() *jsonDecoder {
	d := &jsonDecoder{factsByText: map[string]events.Fact{}}
	d.options = json.JoinOptions(strictOptions, json.WithUnmarshalers(json.UnmarshalFromFunc(d.decodeFact)))
	return d
}

func (d *jsonDecoder) decodeLine(text []byte) (line jsonLine, err error) {
	if err := checkListLengths(text); err != nil {
		return line, translateJSONError(err)
	}
	err = json.Unmarshal(text, &line, d.options)
	return line, translateJSONError(err)
}

func (d *jsonDecoder) decodeFact(decoder *jsontext.Decoder, fact *events.Fact) error {
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	if cached, found := d.factsByText[string(text)]; found {
		*fact = cached
		return nil
	}
	if err := fact.UnmarshalJSON(text); err != nil {
		return translateJSONError(err)
	}
	if len(d.factsByText) == maxCachedValues {
		clear(d.factsByText)
	}
	if len(text) <= events.MaxNameBytes {
		d.factsByText[string(text)] = *fact
	}
	return nil
}

// checkListLengths rejects a list of more than maxListLength items before memory is allocated for it.
func checkListLengths(text []byte) error {
	if len(text) < 2*maxListLength { // an item and its comma take at least two bytes
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	for {
		_, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, itemCount := decoder.StackIndex(decoder.StackDepth()); itemCount > maxListLength {
			return errListTooLong
		}
	}
}

// translateJSONError restates an error of encoding/json in terms of the file's keys, not of Go types.
func translateJSONError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errIncompleteObject
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("column %d: it is not JSON: %w", syntaxErr.ByteOffset+1, syntaxErr.Err)
	}
	semanticErr, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case semanticErr.JSONPointer == "":
		return errors.New("it is not a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown key %.80q", semanticErr.JSONPointer)
	case semanticErr.Err == nil || semanticErr.JSONKind == '0':
		return fmt.Errorf("%.80s has a value of the wrong type, or out of range", semanticErr.JSONPointer)
	}
	return fmt.Errorf("%.80s: %w", semanticErr.JSONPointer, semanticErr.Err)
}
