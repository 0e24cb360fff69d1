package codec

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/falsepath/falsepath/events"
)

// A .trace is the magic, then frames: the header, any number that hold whole events, and an empty one as the end
// marker. A frame is its payload's length, a CRC-32C of the length and the payload, and the payload.
const (
	magic            = "falsepath\n"
	targetFrameBytes = 32 << 10 // a writer begins a new frame once it has this many bytes
	maxFrameBytes    = 32 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func computeChecksum(length, payload []byte) uint32 {
	return crc32.Update(crc32.Checksum(length, castagnoli), castagnoli, payload)
}

// WriteTrace writes trace to w in the .trace form.
func WriteTrace(w io.Writer, trace events.Trace) error {
	return writeTraceInFormat(w, trace, events.FormatVersion)
}

// digestFormat is the earliest format that records everything on which a replay depends. Output directories store
// digests, and resume only while this is unchanged.
const digestFormat = 2

// DigestTrace returns the SHA-256 of trace, without the notes of its results, in hexadecimal.
func DigestTrace(trace events.Trace) (string, error) {
	digest := sha256.New()
	err := writeTraceInFormat(digest, trace, digestFormat)
	return hex.EncodeToString(digest.Sum(nil)), err
}

func writeTraceInFormat(w io.Writer, trace events.Trace, format int64) error {
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	encoder := newEncoder()
	encoder.format = format
	encoder.codeVersions(&versions{format, trace.GetModelVersion()})
	encoder.codeHeader(&trace.Header)
	encoder.writeFrame(w)
	for event, err := range trace.Events {
		if err != nil {
			return err
		}
		encoder.codeEvent(&event)
		if encoder.buffer.Len() >= targetFrameBytes {
			encoder.writeFrame(w)
		}
		if encoder.err != nil {
			return encoder.err
		}
	}
	if encoder.buffer.Len() > 0 {
		encoder.writeFrame(w)
	}
	encoder.writeFrame(w)
	return encoder.err
}

// writeFrame writes the buffer to w as one frame, and empties it.
func (c *binaryCodec) writeFrame(w io.Writer) {
	if c.buffer.Len() > maxFrameBytes {
		c.err = fmt.Errorf("an event is larger than the limit of %d bytes", maxFrameBytes)
	}
	if c.err != nil {
		return
	}
	prefix := binary.BigEndian.AppendUint32(nil, uint32(c.buffer.Len()))
	prefix = binary.BigEndian.AppendUint32(prefix, computeChecksum(prefix, c.buffer.Bytes()))
	if _, c.err = w.Write(prefix); c.err != nil {
		return
	}
	_, c.err = c.buffer.WriteTo(w)
}

type frameReader struct {
	input       *bufio.Reader
	decoder     *binaryCodec
	frameNumber int
}

// NewTraceReader returns a reader of the .trace in r.
func NewTraceReader(r io.Reader) Reader {
	return &frameReader{input: bufio.NewReader(r), decoder: newDecoder()}
}

func (r *frameReader) WrapPosition(err error) error {
	return fmt.Errorf("frame %d: %w", r.frameNumber, err)
}

func (r *frameReader) ReadHeader() (header events.Header, err error) {
	prefix, err := r.input.Peek(len(magic))
	if string(prefix) != magic[:len(prefix)] {
		return header, fmt.Errorf("this is not a .trace file: it does not begin with %q", magic)
	}
	if err != nil {
		return header, mapEOFToTruncated(err)
	}
	_, _ = r.input.Discard(len(magic)) // Peek has buffered these bytes
	if err := r.readFrame(); err != nil {
		return header, r.WrapPosition(err)
	}
	var fileVersions versions
	r.decoder.codeVersions(&fileVersions)
	if err := fileVersions.validate(); err != nil {
		return header, err
	}
	r.decoder.format = fileVersions.Format
	fileVersions.copyModelTo(&header)
	r.decoder.codeHeader(&header)
	if r.decoder.err != nil {
		return header, r.newCorruptionError()
	}
	if err := header.Normalize(); err != nil {
		return header, r.WrapPosition(err)
	}
	r.decoder.buffer.Reset()
	return header, nil
}

func (r *frameReader) ReadEvent() (event events.Event, err error) {
	if r.decoder.buffer.Len() == 0 {
		if err := r.readFrame(); err != nil {
			return event, r.WrapPosition(err)
		}
	}
	if r.decoder.buffer.Len() == 0 { // the end marker
		if _, err := r.input.ReadByte(); err != nil {
			return event, err
		}
		return event, r.WrapPosition(errDataAfterEnd)
	}
	r.decoder.codeEvent(&event)
	if r.decoder.err != nil {
		return events.Event{}, r.newCorruptionError()
	}
	if err := event.Validate(); err != nil {
		return events.Event{}, r.WrapPosition(err)
	}
	return event, nil
}

// newCorruptionError does not wrap the decoder's error, which is io.EOF for a value that ends early.
func (r *frameReader) newCorruptionError() error {
	return r.WrapPosition(errors.New("corrupt trace: " + r.decoder.err.Error()))
}

// readFrame fills the decoder's buffer with the next payload.
func (r *frameReader) readFrame() error {
	r.frameNumber++
	var prefix [8]byte
	if _, err := io.ReadFull(r.input, prefix[:]); err != nil {
		return mapEOFToTruncated(err)
	}
	length := binary.BigEndian.Uint32(prefix[:])
	if length > maxFrameBytes {
		return fmt.Errorf("corrupt trace: the frame declares %d bytes, and the limit is %d", length, maxFrameBytes)
	}
	if _, err := io.CopyN(&r.decoder.buffer, r.input, int64(length)); err != nil {
		return mapEOFToTruncated(err)
	}
	if computeChecksum(prefix[:4], r.decoder.buffer.Bytes()) != binary.BigEndian.Uint32(prefix[4:]) {
		return errors.New("corrupt trace: the checksum does not match")
	}
	return nil
}

func mapEOFToTruncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}
