package events

import (
	"encoding/json"
	"strconv"
	"time"
)

// Facts are nearly all of what a tracer receives and of what a .jsonl holds. Appending them without reflection is
// over ten times faster than encoding/json.

// MarshalJSON calls AppendJSON.
func (r Report) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// MarshalJSON calls AppendJSON.
func (f Fact) MarshalJSON() ([]byte, error) { return f.AppendJSON(nil), nil }

// AppendJSON appends the report to data as a JSON object.
func (r *Report) AppendJSON(data []byte) []byte {
	object := append(openObject(data), '{').
		appendString("id", r.ID.String()).
		appendString("switch", r.Switch).
		appendString("source", string(r.Source)).
		appendBool("complete", r.Complete).
		appendTables("tables", r.Tables).
		appendIfTrue("heartbeat", r.Heartbeat).
		appendIfTrue("backdated", r.Backdated).
		appendTime("time", r.Time).
		appendTime("received", r.Received)
	if r.Transport != (Transport{}) {
		transport, _ := json.Marshal(r.Transport) // none of its fields can fail
		object = append(object.appendKey("transport"), transport...)
	}
	object = append(object.appendKey("facts"), '[')
	for i := range r.Facts {
		if i > 0 {
			object = append(object, ',')
		}
		object = r.Facts[i].AppendJSON(object)
	}
	return append(object, "]}"...)
}

// AppendJSON appends the fact to data as a JSON object, with a key for each of its columns.
func (f *Fact) AppendJSON(data []byte) []byte {
	object := append(openObject(data), '{').appendString("table", f.Table.String())
	for _, column := range f.Columns() {
		switch {
		case column.Optional && column.IsZero(f):
		case column.Type == BoolType:
			object = object.appendBool(column.Name, *column.Bool(f))
		case column.Integer != nil:
			object = strconv.AppendUint(object.appendKey(column.Name), uint64(*column.Integer(f)), 10)
		case column.Type == MACType:
			object = append(f.MAC.appendText(append(object.appendKey(column.Name), '"')), '"')
		default:
			object = object.appendString(column.Name, column.Format(f))
		}
	}
	return append(object.appendIfTrue("deleted", f.Deleted), '}')
}

// openObject is JSON text that ends inside an object, where the next member can be appended.
type openObject []byte

func (o openObject) appendKey(key string) openObject {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(append(append(o, '"'), key...), '"', ':')
}

func (o openObject) appendBool(key string, value bool) openObject {
	return strconv.AppendBool(o.appendKey(key), value)
}

func (o openObject) appendIfTrue(key string, value bool) openObject {
	if !value {
		return o
	}
	return o.appendBool(key, true)
}

// appendTables omits the member if tables is AllTables.
func (o openObject) appendTables(key string, tables TableSet) openObject {
	if tables == AllTables {
		return o
	}
	names, _ := tables.MarshalJSON() // marshalling strings cannot fail
	return append(o.appendKey(key), names...)
}

func (o openObject) appendTime(key string, value Time) openObject {
	return append(value.Calendar().AppendFormat(append(o.appendKey(key), '"'), time.RFC3339Nano), '"')
}

// appendString omits the member if value is empty.
func (o openObject) appendString(key, value string) openObject {
	if value == "" {
		return o
	}
	for _, char := range []byte(value) {
		if char < ' ' || char > '~' || char == '"' || char == '\\' {
			escaped, _ := json.Marshal(value) // marshalling a string cannot fail
			return append(o.appendKey(key), escaped...)
		}
	}
	return append(append(append(o.appendKey(key), '"'), value...), '"')
}
