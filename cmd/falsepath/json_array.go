package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"io"
)

// compressedArray is a JSON array whose elements are held compressed, so that the queries of a long trace take little
// memory. It can be marshaled once, after the last appendElement.
type compressedArray struct {
	buffer bytes.Buffer
	writer *gzip.Writer
}

func newCompressedArray() *compressedArray {
	array := &compressedArray{}
	array.writer, _ = gzip.NewWriterLevel(&array.buffer, gzip.BestSpeed) // the level is valid
	return array
}

func (a *compressedArray) appendElement[T any](element T) error {
	return json.NewEncoder(a.writer).Encode(element)
}

// MarshalJSONTo streams the elements to encoder.
func (a *compressedArray) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := a.writer.Close(); err != nil {
		return err
	}
	reader, err := gzip.NewReader(&a.buffer)
	if err != nil {
		return err
	}
	decoder := jsontext.NewDecoder(reader)
	for err = encoder.WriteToken(jsontext.BeginArray); err == nil; {
		var element jsontext.Value
		element, err = decoder.ReadValue()
		if err == nil {
			err = encoder.WriteValue(element)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return encoder.WriteToken(jsontext.EndArray)
}
