package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json/v2"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
)

var sampleFacts = []events.Fact{
	{Table: events.PortTable, Port: "1", Access: true, Up: true, Edge: true, AllowedVLANs: "3,5-9"},
	{Table: events.MLAGTable, Port: "9", Neighbor: "b", PeerLink: true},
	{Table: events.LLDPTable, Port: "1", Neighbor: `<b "c">`, NeighborPort: "é", OneWay: true, NeighborIndex: 300},
	{Table: events.STPTable, VLAN: 7, Port: "po1", Blocking: true},
	{Table: events.MACTable, VLAN: events.MaxVLAN, MAC: 1<<48 - 1, Port: "2"},
	{Table: events.LAGTable, Port: "3", Bundle: "po1"},
	{Table: events.MACTable, VLAN: 1, MAC: 5, Deleted: true},
}

// fillFields sets every field below v to a distinct non-zero value, which it derives from the counter n.
func fillFields(v reflect.Value, n *int) {
	*n++
	switch {
	case v.Type() == reflect.TypeFor[events.Fact]():
		v.Set(reflect.ValueOf(sampleFacts[*n%len(sampleFacts)]))
	case v.Type() == reflect.TypeFor[events.ID]():
		v.Set(reflect.ValueOf(events.ID{Input: int32(*n), Switch: 3, Class: events.RepeatClass}))
	case v.Type() == reflect.TypeFor[events.TableSet]():
		v.Set(reflect.ValueOf(events.NewTableSet(events.LLDPTable, events.MACTable)))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillFields(v.Elem(), n)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fillFields(field, n)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(sampleFacts), len(sampleFacts)))
		for i := range v.Len() {
			fillFields(v.Index(i), n)
		}
	case v.Kind() == reflect.String:
		v.SetString("text " + strconv.Itoa(*n))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(*n))
	default:
		v.SetUint(uint64(*n))
	}
}

// This fails when a field is added to a type and not to its encodings.
func TestEveryFieldIsRecorded(t *testing.T) {
	var all jsonLine
	fillFields(reflect.ValueOf(&all.Event).Elem(), new(0))
	all.Header = &jsonHeader{versions: newVersions(events.Header{})}
	fillFields(reflect.ValueOf(&all.Header.Header).Elem(), new(0))
	all.Header.Header.Model = 0 // versions holds it
	all.Input.ID, all.Result.ID = events.ID{Input: 1}, events.ID{Input: 1, Class: events.ResultClass}

	encoder, decoder := newEncoder(), newDecoder()
	decoder.format = events.FormatVersion
	encoder.codeHeader(&all.Header.Header)
	for _, e := range []events.Event{{Input: all.Input}, {Arrival: all.Arrival}, {Result: all.Result}} {
		encoder.codeEvent(&e)
	}
	decoder.buffer.Write(encoder.buffer.Bytes())
	actual := jsonLine{Header: &jsonHeader{versions: newVersions(events.Header{})}}
	decoder.codeHeader(&actual.Header.Header)
	for range 3 {
		var e events.Event
		decoder.codeEvent(&e)
		actual.Event = events.Event{Input: cmp.Or(actual.Input, e.Input), Arrival: cmp.Or(actual.Arrival, e.Arrival), Result: cmp.Or(actual.Result, e.Result)}
	}
	text, err := json.Marshal(all)
	if !reflect.DeepEqual(actual, all) {
		again, _ := json.Marshal(actual)
		t.Errorf("through .trace,\n%s becomes\n%s (%v, %v)", text, again, err, decoder.err)
	}
	if actual, err := newJSONDecoder().decodeLine(text); !reflect.DeepEqual(actual, all) {
		t.Errorf("through .jsonl, something is lost from %s (%v)", text, err)
	}
}

// buildTraceFile returns a .trace whose frames have the given payloads and valid checksums.
func buildTraceFile(payloads ...[]byte) []byte {
	file, c := bytes.NewBufferString(magic), newEncoder()
	for _, payload := range append(payloads, nil) {
		c.buffer.Write(payload)
		c.writeFrame(file)
	}
	return file.Bytes()
}

// readToEnd returns the error that ends a recording, or nil at its end marker.
func readToEnd(r Reader) error {
	_, err := r.ReadHeader()
	for err == nil {
		_, err = r.ReadEvent()
	}
	if err == io.EOF { //nolint:errorlint // only an unwrapped io.EOF is the end marker
		return nil
	}
	return err
}

// A crafted file has valid checksums, so the decoder must check every length and range itself.
func TestCraftedFramesAreRefused(t *testing.T) {
	const noText, int32Follows, textOf4GB = "\xa0", "\xd2", "\xdb\xff\xff\xff\xff"
	header := []byte("\x01\x01" + noText + "\x00\x00\x00\x00\x00\x00")
	parents := func(n uint32) []byte { return binary.BigEndian.AppendUint32([]byte("\x00\x00\x00"+int32Follows), n) }
	if err := readToEnd(NewTraceReader(bytes.NewReader(buildTraceFile(header)))); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file     []byte
		expected string
	}{
		{buildTraceFile([]byte("\x04\x01 anything")), "it has format version 4, and this release reads up to 3: upgrade falsepath"},
		{buildTraceFile([]byte("\x01\x07 anything")), "it has model version 7"},
		{buildTraceFile([]byte("\x01\x01" + textOf4GB)), "frame 1: corrupt trace: declared length 4294967295 exceeds the 0 bytes remaining"},
		{buildTraceFile(header, parents(1<<31-1)), "frame 2: corrupt trace: declared length 2147483647 exceeds the 0 bytes remaining"},
		{buildTraceFile(header, append(parents(maxListLength+1), make([]byte, 2*maxListLength+2)...)), "more than the limit of 2097152 items"},
		{buildTraceFile(header, []byte("\xcd\x01\x00")), "frame 2: corrupt trace: the number 256 is out of range"},
		{buildTraceFile(header, []byte("\x04")), "is out of range"},                                         // a fifth class of event
		{buildTraceFile(header, []byte("\x00\xff")), "is out of range"},                                     // input -1
		{buildTraceFile(header, []byte("\x00\x00\xd3\x7f\xff\xff\xff\xff\xff\xff\xff")), "is out of range"}, // a time
		{buildTraceFile(header, bytes.Repeat([]byte("\x91"), 1000)), "frame 2: corrupt trace"},
		{buildTraceFile(header, []byte("\x00\x00")), "frame 2: corrupt trace"},
		{[]byte(magic + "\xff\xff\xff\xff0000"), "the frame declares 4294967295 bytes, and the limit is 33554432"},
		{slices.Concat(buildTraceFile(header), buildTraceFile(header)), "there is data after the end marker"},
		{[]byte(`{"header":{}}`), "this is not a .trace file"},
	} {
		if err := readToEnd(NewTraceReader(bytes.NewReader(c.file))); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%.60q: actual %v, expected %s", c.file, err, c.expected)
		}
	}
}

func TestATraceKeepsItsModelVersion(t *testing.T) {
	for _, form := range []struct {
		write     func(io.Writer, events.Trace) error
		newReader func(io.Reader) Reader
	}{{WriteTrace, NewTraceReader}, {WriteJSONL, NewJSONLReader}} {
		for model := int64(1); model <= events.ModelVersion; model++ {
			var file bytes.Buffer
			if err := form.write(&file, events.Trace{Header: events.Header{Model: model}, Events: events.NewStream(nil)}); err != nil {
				t.Fatal(err)
			}
			if header, err := form.newReader(&file).ReadHeader(); err != nil || header.GetModelVersion() != model {
				t.Errorf("model %d is read as %d (%v)", model, header.GetModelVersion(), err)
			}
		}
	}
}
