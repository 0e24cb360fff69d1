package snmp

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// oid is an object identifier, or the index of a row. slices.Compare gives SNMP's lexicographic order.
type oid []uint32

// parseOID reads dotted decimal text, with or without a leading dot.
func parseOID(text string) (oid, error) {
	parsed := make(oid, 0, strings.Count(text, ".")+1)
	for item := range strings.SplitSeq(strings.TrimPrefix(text, "."), ".") {
		arc, err := strconv.ParseUint(item, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%.80q is not a numeric OID", text)
		}
		parsed = append(parsed, uint32(arc))
	}
	return parsed, nil
}

// appendText appends each arc of o to text, with a dot before it.
func (o oid) appendText(text []byte) []byte {
	for _, arc := range o {
		text = strconv.AppendUint(append(text, '.'), uint64(arc), 10)
	}
	return text
}

func (o oid) hasPrefix(prefix oid) bool {
	return len(o) >= len(prefix) && slices.Equal(o[:len(prefix)], prefix)
}

// withOctets returns a copy of o with one more arc for each of octets.
func (o oid) withOctets(octets []byte) oid {
	extended := append(make(oid, 0, len(o)+len(octets)), o...)
	for _, octet := range octets {
		extended = append(extended, uint32(octet))
	}
	return extended
}

// withAddress returns a copy of o followed by the index form of an InetAddressType and an InetAddress.
func (o oid) withAddress(address netip.Addr) oid {
	return append(slices.Clip(o), ipv4Family, 4).withOctets(address.AsSlice())
}

const macLength = 6

func encodeMAC(mac events.MAC) []byte {
	return []byte{byte(mac >> 40), byte(mac >> 32), byte(mac >> 24), byte(mac >> 16), byte(mac >> 8), byte(mac)}
}

// decodeMAC reads six octets, from a value or from an index.
func decodeMAC[T byte | uint32](octets []T) (mac events.MAC, isValid bool) {
	if len(octets) != macLength || slices.Max(octets) > 255 {
		return 0, false
	}
	for _, octet := range octets {
		mac = mac<<8 | events.MAC(octet)
	}
	return mac, true
}

// setBit sets the bit at position of bitmap, in which position 0 is the most significant bit of the first octet.
func setBit(bitmap []byte, position uint32) { bitmap[position/8] |= 0x80 >> (position % 8) }

// hasBit reports whether setBit has set position. A position beyond bitmap is not set.
func hasBit(bitmap []byte, position uint32) bool {
	return int64(position/8) < int64(len(bitmap)) && bitmap[position/8]&(0x80>>(position%8)) != 0
}
