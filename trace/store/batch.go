package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/events"
)

// batch buffers rows and questions in the binary format of COPY. It does not use pgx.CopyFrom, which boxes each value
// and looks up its codec, because that costs more than the server's own work.
type batch struct {
	tables    [len(tableNames)]copyBuffer
	questions int32 // the number of questions added, which is the ID of the next
}

// copyHeader is the signature, the flags and the extension length that start a binary COPY stream.
const copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"

func (b *batch) reset() {
	for i := range b.tables {
		b.tables[i] = append(b.tables[i][:0], copyHeader...)
	}
	b.questions = 0
}

// addRow encodes row in the column order of factTableFormat. It skips tombstones.
func (b *batch) addRow(segmentID int32, switchName string, row *Row, knownTo int32) {
	fact := row.Fact
	if fact.Deleted {
		return
	}
	columns := factColumns[fact.Table]
	columnCount := commonColumnCount + len(columns)
	if hasLastSeen(fact.Table) {
		columnCount++
	}
	buffer := b.tables[fact.Table].beginTuple(columnCount).
		appendTime(row.From).appendTime(row.To).appendInt(row.knownFrom).appendInt(knownTo).
		appendInt(segmentID).appendBool(row.polled).appendText(switchName)
	for _, column := range columns {
		switch {
		case column.Type == events.VLANSetType:
			buffer = buffer.appendVLANSet(events.VLANSet(*column.Text(fact)))
		case column.Text != nil:
			buffer = buffer.appendText(*column.Text(fact))
		case column.Bool != nil:
			buffer = buffer.appendBool(*column.Bool(fact))
		case column.Integer != nil:
			buffer = buffer.appendInt(int32(*column.Integer(fact)))
		default:
			buffer = buffer.appendMAC(fact.MAC)
		}
	}
	if hasLastSeen(fact.Table) {
		buffer = buffer.appendTime(row.LastSeen)
	}
	b.tables[fact.Table] = buffer
}

// addQuestion encodes question in the column order of questionTableSQL.
func (b *batch) addQuestion(segmentID, reportCount int32, question *events.Question) {
	b.tables[questionTable] = b.tables[questionTable].beginTuple(questionColumnCount).
		appendTime(question.AsOf).appendInt(b.questions).appendInt(reportCount).appendInt(segmentID).
		appendInt(int32(question.VLAN)).appendMAC(question.Src).appendMAC(question.Dst)
	b.questions++
}

// copyTo runs one COPY on conn for each table that has rows.
func (b *batch) copyTo(ctx context.Context, conn *pgx.Conn) error {
	for i, data := range b.tables {
		if len(data) == len(copyHeader) {
			continue
		}
		if _, err := conn.PgConn().CopyFrom(ctx, bytes.NewReader(data), "COPY "+tableNames[i]+" FROM STDIN (FORMAT binary)"); err != nil {
			return err
		}
	}
	return nil
}

// copyBuffer is the COPY data of one table. A tuple is a 16-bit column count, then for each column a 32-bit length and
// that many bytes, all big-endian.
type copyBuffer []byte

// beginTuple appends columnCount. It doubles the capacity when little is left, because append grows a large slice in
// smaller steps and so copies it more often.
func (b copyBuffer) beginTuple(columnCount int) copyBuffer {
	if cap(b)-len(b) < 256 {
		b = slices.Grow(b, len(b)+4096)
	}
	return binary.BigEndian.AppendUint16(b, uint16(columnCount))
}

func (b copyBuffer) appendInt(value int32) copyBuffer {
	return binary.BigEndian.AppendUint64(b, 4<<32|uint64(uint32(value)))
}

func (b copyBuffer) appendTime(value events.Time) copyBuffer {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, 8), uint64(value))
}

func (b copyBuffer) appendMAC(value events.MAC) copyBuffer {
	return binary.BigEndian.AppendUint64(append(b, 0, 0), 6<<48|uint64(value))
}

func (b copyBuffer) appendText(value string) copyBuffer {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(value))), value...)
}

// appendVLANSet appends NULL for all VLANs, and otherwise an int4multirange: the number of ranges, then for each range its
// length, its flags and its two bounds.
func (b copyBuffer) appendVLANSet(set events.VLANSet) copyBuffer {
	const nullLength, rangeLength, includesLowerBound = math.MaxUint32, 17, 0x02
	if set == events.AllVLANs {
		return binary.BigEndian.AppendUint32(b, nullLength)
	}
	var ranges copyBuffer
	var rangeCount uint32
	for first, last := range set.Ranges() {
		ranges = append(binary.BigEndian.AppendUint32(ranges, rangeLength), includesLowerBound)
		ranges = ranges.appendInt(int32(first)).appendInt(int32(last) + 1)
		rangeCount++
	}
	b = binary.BigEndian.AppendUint32(b, uint32(4+len(ranges)))
	return append(binary.BigEndian.AppendUint32(b, rangeCount), ranges...)
}

func (b copyBuffer) appendBool(value bool) copyBuffer {
	if value {
		return append(b, 0, 0, 0, 1, 1)
	}
	return append(b, 0, 0, 0, 1, 0)
}
