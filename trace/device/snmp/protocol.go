package snmp

import (
	"bytes"
	"encoding/asn1"
	"fmt"
	"slices"
	"sort"

	"github.com/gosnmp/gosnmp"
)

// MaxMessageBytes is the size limit of a response: the UDP payload of one Ethernet frame (RFC 3417, section 3.2).
const MaxMessageBytes = 1472

// decodeRequest returns the SNMPv2c request in packet, or nil if packet is anything else.
func decodeRequest(decoder *gosnmp.GoSNMP, packet []byte) (request *gosnmp.SnmpPacket) {
	defer func() {
		if recover() != nil { // gosnmp indexes into packet with lengths that it has not always checked
			request = nil
		}
	}()
	request, err := decoder.SnmpDecodePacket(packet)
	if err != nil || request.Version != gosnmp.Version2c {
		return nil
	}
	switch request.PDUType {
	case gosnmp.GetRequest, gosnmp.GetNextRequest, gosnmp.GetBulkRequest, gosnmp.SetRequest:
		return request
	default:
		return nil
	}
}

// makeResponse processes request as RFC 3416, section 4.2 describes, except for the size limit.
func (v view) makeResponse(request *gosnmp.SnmpPacket) *gosnmp.SnmpPacket {
	response := &gosnmp.SnmpPacket{
		Version: gosnmp.Version2c, Community: request.Community, PDUType: gosnmp.GetResponse, RequestID: request.RequestID,
	}
	failedIndex := 0
	switch request.PDUType {
	case gosnmp.GetRequest:
		response.Variables, failedIndex = readEach(request.Variables, v.getValue)
	case gosnmp.GetNextRequest:
		response.Variables, failedIndex = readEach(request.Variables, v.getNextValue)
	case gosnmp.GetBulkRequest:
		response.Variables, failedIndex = v.readBulk(request)
	default:
		failedIndex = min(1, len(request.Variables))
	}
	if failedIndex != 0 {
		response.Error = gosnmp.GenErr
		if request.PDUType == gosnmp.SetRequest {
			response.Error = gosnmp.NoAccess
		}
		response.ErrorIndex = uint8(failedIndex) // a response with over 255 varbinds becomes tooBig
		response.Variables = request.Variables
	}
	return response
}

// readEach calls read for each of requested. failedIndex counts from 1, and is 0 if every value is known.
func readEach(requested []gosnmp.SnmpPDU, read func(string) (gosnmp.SnmpPDU, bool)) (varbinds []gosnmp.SnmpPDU, failedIndex int) {
	for i := range requested {
		varbind, isKnown := read(requested[i].Name)
		if !isKnown {
			return nil, i + 1
		}
		varbinds = append(varbinds, varbind)
	}
	return varbinds, 0
}

// readBulk answers a GetBulkRequest. If a repetition other than the first fails, the response ends before it, so the
// collector receives every row of the report, and its next request fails.
func (v view) readBulk(request *gosnmp.SnmpPacket) (varbinds []gosnmp.SnmpPDU, failedIndex int) {
	nonRepeaterCount := min(int(request.NonRepeaters), len(request.Variables))
	varbinds, failedIndex = readEach(request.Variables[:nonRepeaterCount], v.getNextValue)
	if failedIndex != 0 {
		return nil, failedIndex
	}
	// No more varbinds fit, since each has 6 octets of tags and lengths, and an OID of at least 9.
	const maxVarbindCount = MaxMessageBytes / 15
	var repeaters []cursor
	for _, varbind := range request.Variables[nonRepeaterCount:] {
		repeaters = append(repeaters, cursor{varbind: varbind})
	}
	varbinds = slices.Grow(varbinds, int(min(request.MaxRepetitions, maxVarbindCount)))
	for repetition := range request.MaxRepetitions {
		previousCount := len(varbinds)
		hasMore := false
		for i := range repeaters {
			successor, isKnown := v.findSuccessor(repeaters[i])
			if !isKnown && repetition == 0 {
				return nil, nonRepeaterCount + i + 1
			}
			if !isKnown {
				return varbinds[:previousCount], 0
			}
			repeaters[i] = successor
			varbinds = append(varbinds, successor.varbind)
			hasMore = hasMore || successor.column != nil
		}
		if !hasMore || len(varbinds) > maxVarbindCount {
			break
		}
	}
	return varbinds, 0
}

// encodeResponse returns at most MaxMessageBytes. If response is larger, it removes varbinds from the end of a
// successful response to a GetBulkRequest, and changes any other to tooBig.
func encodeResponse(response *gosnmp.SnmpPacket, requestType gosnmp.PDUType) ([]byte, error) {
	packet, err := marshalResponse(*response)
	if err != nil || len(packet) <= MaxMessageBytes {
		return packet, err
	}
	reduced := *response
	if requestType == gosnmp.GetBulkRequest && response.Error == gosnmp.NoError {
		fittingCount := sort.Search(len(response.Variables), func(lastIndex int) bool {
			reduced.Variables = response.Variables[:lastIndex+1]
			candidate, err := marshalResponse(reduced)
			return err != nil || len(candidate) > MaxMessageBytes
		})
		reduced.Variables = response.Variables[:fittingCount]
		return marshalResponse(reduced)
	}
	reduced.Error = gosnmp.TooBig
	reduced.ErrorIndex = 0
	reduced.Variables = nil
	return marshalResponse(reduced)
}

// marshalResponse encodes response with its request id as the signed integer that the request had. gosnmp writes ids
// as unsigned, so a negative id is marshaled as its complement, which has the same length, and is then overwritten.
func marshalResponse(response gosnmp.SnmpPacket) (packet []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil { // gosnmp asserts the types of the values that an error response echoes
			err = fmt.Errorf("marshaling a response: %v", cause)
		}
	}()
	requestID := int32(response.RequestID)
	if requestID >= 0 {
		return response.MarshalMsg()
	}
	response.RequestID = uint32(^requestID)
	packet, err = response.MarshalMsg()
	if err != nil {
		return nil, err
	}
	var message struct {
		Version   int
		Community []byte
		PDU       asn1.RawValue
	}
	if _, err := asn1.Unmarshal(packet, &message); err != nil {
		return nil, err
	}
	encodedID, err := asn1.Marshal(requestID)
	if err != nil {
		return nil, err
	}
	header := bytes.TrimSuffix(packet, message.PDU.Bytes)
	copy(packet[len(header):], encodedID)
	return packet, nil
}
