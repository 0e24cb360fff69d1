package codec

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"github.com/falsepath/falsepath/events"
)

const maxJSONLineBytes = 64 << 20

// jsonLine is one line of a .jsonl: the header, an event or the end marker.
type jsonLine struct {
	Header *jsonHeader `json:"header,omitzero"`
	events.Event
	End bool `json:"end,omitzero"`
}

type jsonHeader struct {
	versions
	events.Header
}

// countMembers returns how many of the line's keys are set. A valid line has one.
func (l jsonLine) countMembers() (count int) {
	for _, isSet := range [...]bool{l.Header != nil, l.Input != nil, l.Arrival != nil, l.Result != nil, l.End} {
		if isSet {
			count++
		}
	}
	return count
}

// WriteJSONL writes trace to w as one JSON object a line.
func WriteJSONL(w io.Writer, trace events.Trace) error {
	var text bytes.Buffer
	output := bufio.NewWriterSize(w, 64<<10)
	encoder := jsontext.NewEncoder(&text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	writeLine := func(line jsonLine) error {
		if err := json.MarshalEncode(encoder, &line); err != nil {
			return err
		}
		if text.Len() > maxJSONLineBytes {
			return fmt.Errorf("an event is larger than the limit of %d bytes a line", maxJSONLineBytes)
		}
		_, err := text.WriteTo(output)
		return err
	}
	if err := writeLine(jsonLine{Header: &jsonHeader{newVersions(trace.Header), trace.Header}}); err != nil {
		return err
	}
	for event, err := range trace.Events {
		if err != nil {
			return err
		}
		if err := writeLine(jsonLine{Event: event}); err != nil {
			return err
		}
	}
	if err := writeLine(jsonLine{End: true}); err != nil {
		return err
	}
	return output.Flush()
}

type jsonlReader struct {
	*events.LineScanner
	decoder *jsonDecoder
}

// NewJSONLReader returns a reader of the .jsonl in r.
func NewJSONLReader(r io.Reader) Reader {
	return jsonlReader{events.NewLineScanner(r, maxJSONLineBytes), newJSONDecoder()}
}

// readLine returns the next line that is not blank. At the end of the file it returns ErrTruncated.
func (r jsonlReader) readLine() ([]byte, error) {
	for r.Scan() {
		if text := bytes.TrimSpace(r.Bytes()); len(text) > 0 {
			return text, nil
		}
	}
	return nil, r.getEndOfInputError()
}

func (r jsonlReader) getEndOfInputError() error {
	if err := r.Err(); err != nil {
		return err
	}
	return ErrTruncated
}

// decodeLine returns ErrTruncated if text is an incomplete object on the last line of the file.
func (r jsonlReader) decodeLine(text []byte) (jsonLine, error) {
	line, err := r.decoder.decodeLine(text)
	if errors.Is(err, errIncompleteObject) && !r.Scanner.Scan() { // this Scan leaves the line number as it is
		return line, r.getEndOfInputError()
	}
	return line, err
}

func (r jsonlReader) ReadHeader() (events.Header, error) {
	header, err := r.decodeHeader()
	if err != nil {
		return events.Header{}, r.WrapPosition(err)
	}
	return header, nil
}

func (r jsonlReader) decodeHeader() (events.Header, error) {
	text, err := r.readLine()
	if err != nil {
		return events.Header{}, err
	}
	// The versions are read first and alone, because a later release may have changed everything else.
	var versionsOnly struct {
		Header *versions `json:"header"`
	}
	if json.Unmarshal(text, &versionsOnly, caseInsensitive, jsontext.AllowDuplicateNames(true)) == nil {
		if versionsOnly.Header == nil {
			return events.Header{}, errors.New(`a trace begins with a {"header":...} line; for telemetry, see falsepath import`)
		}
		if err := versionsOnly.Header.validate(); err != nil {
			return events.Header{}, err
		}
	}
	line, err := r.decodeLine(text)
	if err != nil {
		return events.Header{}, err
	}
	if line.Header == nil || line.countMembers() != 1 {
		return events.Header{}, errors.New("the first line holds the header and nothing else")
	}
	line.Header.copyModelTo(&line.Header.Header)
	err = line.Header.Normalize()
	return line.Header.Header, err
}

func (r jsonlReader) ReadEvent() (events.Event, error) {
	line, err := r.decodeEventOrEnd()
	if err != nil {
		return events.Event{}, r.WrapPosition(err)
	}
	if line.End {
		return events.Event{}, io.EOF
	}
	return line.Event, nil
}

func (r jsonlReader) decodeEventOrEnd() (jsonLine, error) {
	text, err := r.readLine()
	if err != nil {
		return jsonLine{}, err
	}
	line, err := r.decodeLine(text)
	switch {
	case err != nil:
		return line, err
	case line.Header != nil || line.countMembers() != 1:
		return line, errors.New(`a line holds exactly one of "input", "arrival" and "result"`)
	case line.End:
		return line, r.checkNothingFollows()
	}
	return line, line.Validate()
}

func (r jsonlReader) checkNothingFollows() error {
	_, err := r.readLine()
	switch {
	case err == nil:
		return errDataAfterEnd
	case errors.Is(err, ErrTruncated):
		return nil
	}
	return err
}
