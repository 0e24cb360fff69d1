package codec

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/falsepath/falsepath/events"
)

// binaryCodec either encodes values to MessagePack or decodes them. Each codeX method takes a pointer, which it reads
// when encoding and writes when decoding. After the first error, which stays in err, every call does nothing.
// A declared length is checked against the remaining bytes before memory is allocated for it.
type binaryCodec struct {
	format  int64 // the format version being read or written
	buffer  bytes.Buffer
	encoder *msgpack.Encoder
	decoder *msgpack.Decoder
	names   map[string]string // the short strings decoded so far, so that a million facts share a few
	err     error
}

func newEncoder() *binaryCodec {
	c := &binaryCodec{format: events.FormatVersion}
	c.encoder = msgpack.NewEncoder(&c.buffer)
	return c
}

func newDecoder() *binaryCodec {
	c := &binaryCodec{names: map[string]string{}}
	c.decoder = msgpack.NewDecoder(&c.buffer)
	return c
}

func (c *binaryCodec) isEncoding() bool { return c.encoder != nil }

func (c *binaryCodec) codeInteger[T ~uint8 | ~uint16 | ~int32 | ~int64 | ~uint64](value *T) {
	if c.err != nil {
		return
	}
	if c.isEncoding() {
		c.err = c.encoder.EncodeInt(int64(*value))
		return
	}
	var decoded int64
	decoded, c.err = c.decoder.DecodeInt64()
	*value = T(decoded)
	if int64(*value) != decoded || !isInRange(*value) {
		c.err = fmt.Errorf("the number %d is out of range", decoded)
	}
}

// isInRange reports whether value is valid for its type, so that whatever a .trace holds can be written as .jsonl.
func isInRange[T comparable](value T) bool {
	switch typed := any(value).(type) {
	case events.Time:
		return -events.MaxTime <= typed && typed <= events.MaxTime
	case events.MAC:
		return typed <= events.MaxMAC
	case events.Class:
		return typed <= events.ResultClass
	case events.Table:
		return typed < events.TableCount
	case events.TableSet:
		return typed < 1<<events.TableCount
	case events.DeviceProfile:
		return typed <= events.AllDeviations
	case int32: // an input id or a count
		return typed >= 0
	}
	return true
}

// codeFlags packs up to eight booleans into one integer, the first in the lowest bit.
func (c *binaryCodec) codeFlags(flags ...*bool) {
	var bits uint8
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	c.codeInteger(&bits)
	if c.isEncoding() {
		return
	}
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (c *binaryCodec) codeString[T ~string](value *T) {
	switch {
	case c.err != nil:
	case c.isEncoding():
		c.err = c.encoder.EncodeString(string(*value))
	default:
		*value = T(c.decodeString())
	}
}

func (c *binaryCodec) decodeString() string {
	var length int
	length, c.err = c.decoder.DecodeBytesLen()
	c.checkRemaining(length, 1)
	if c.err != nil || length <= 0 {
		return ""
	}
	data := c.buffer.Next(length)
	if name, found := c.names[string(data)]; found {
		return name
	}
	name := string(data)
	if length <= events.MaxNameBytes && len(c.names) < maxCachedValues {
		c.names[name] = name
	}
	return name
}

// checkRemaining sets err unless the buffer can hold length items of minItemBytes each.
func (c *binaryCodec) checkRemaining(length, minItemBytes int) {
	if c.err == nil && length*minItemBytes > c.buffer.Len() {
		c.err = fmt.Errorf("declared length %d exceeds the %d bytes remaining in the frame", length, c.buffer.Len())
	}
}

// codeList codes the length of items, and then each item, which takes at least minItemBytes.
func (c *binaryCodec) codeList[S ~[]T, T any](items *S, minItemBytes int, codeItem func(*binaryCodec, *T)) {
	length := int32(min(len(*items), maxListLength+1))
	c.codeInteger(&length)
	if !c.isEncoding() {
		c.checkRemaining(int(length), minItemBytes)
	}
	if c.err == nil && length > maxListLength {
		c.err = errListTooLong
	}
	if c.err == nil && length > 0 && !c.isEncoding() {
		*items = make(S, length)
	}
	for i := 0; i < len(*items) && c.err == nil; i++ {
		codeItem(c, &(*items)[i])
	}
}

func (c *binaryCodec) codeStrings[S ~[]T, T ~string](values *S) {
	c.codeList(values, 1, func(c *binaryCodec, value *T) { c.codeString(value) })
}

// codeOptional codes whether *pointer is non-nil, and then its target if it is.
func (c *binaryCodec) codeOptional[T any](pointer **T, codeValue func(*binaryCodec, *T)) {
	isPresent := *pointer != nil
	c.codeFlags(&isPresent)
	if isPresent {
		codeValue(c, allocateIfNil(pointer))
	}
}

func allocateIfNil[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}
