package gnmi

import (
	"encoding/json/v2"
	"fmt"

	pb "github.com/openconfig/gnmi/proto/gnmi"
)

// identity is the value of an identityref leaf.
type identity struct{ module, name string }

// encodeValue encodes a string, a uint64 of at most 32 bits, an identity, or a leaf-list ([]any) of strings and numbers.
func encodeValue(value any, encoding pb.Encoding) *pb.TypedValue {
	if id, isIdentity := value.(identity); isIdentity {
		value = id.name
		if encoding == pb.Encoding_JSON_IETF {
			value = id.module + ":" + id.name
		}
	}
	if encoding == pb.Encoding_PROTO {
		return encodeScalar(value)
	}
	text, _ := json.Marshal(value) // names are valid UTF-8
	if encoding == pb.Encoding_JSON_IETF {
		return &pb.TypedValue{Value: &pb.TypedValue_JsonIetfVal{JsonIetfVal: text}}
	}
	return &pb.TypedValue{Value: &pb.TypedValue_JsonVal{JsonVal: text}}
}

func encodeScalar(value any) *pb.TypedValue {
	switch value := value.(type) {
	case uint64:
		return &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: value}}
	case []any:
		list := &pb.ScalarArray{}
		for _, item := range value {
			list.Element = append(list.Element, encodeScalar(item))
		}
		return &pb.TypedValue{Value: &pb.TypedValue_LeaflistVal{LeaflistVal: list}}
	}
	return &pb.TypedValue{Value: &pb.TypedValue_StringVal{StringVal: fmt.Sprint(value)}}
}

// decodeValue returns a scalar, a []any or a map[string]any. It returns nil for a type that no column has.
func decodeValue(typed *pb.TypedValue) (any, error) {
	switch value := typed.GetValue().(type) {
	case *pb.TypedValue_StringVal:
		return value.StringVal, nil
	case *pb.TypedValue_AsciiVal:
		return value.AsciiVal, nil
	case *pb.TypedValue_UintVal:
		return value.UintVal, nil
	case *pb.TypedValue_IntVal:
		return value.IntVal, nil
	case *pb.TypedValue_JsonVal:
		return decodeJSON(value.JsonVal)
	case *pb.TypedValue_JsonIetfVal:
		return decodeJSON(value.JsonIetfVal)
	case *pb.TypedValue_LeaflistVal:
		items := []any{}
		for _, element := range value.LeaflistVal.GetElement() {
			item, err := decodeValue(element)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	return nil, nil
}

func decodeJSON(text []byte) (any, error) {
	var value any
	err := json.Unmarshal(text, &value)
	return value, err
}
