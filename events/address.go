package events

import (
	"encoding/binary"
	"fmt"
	"net"
)

// VLAN is a VLAN id, from 1 to MaxVLAN.
type VLAN uint16

// MaxVLAN is the highest VLAN id.
const MaxVLAN = 4094

// MAC is a 48-bit address.
type MAC uint64

// MaxMAC is the highest address.
const MaxMAC MAC = 1<<48 - 1

// HostMAC returns the address of the nth host declared, counting from 1. It is not in package fabric because
// trace/device, which cannot import that, derives IP addresses from it.
func HostMAC(n int) MAC { return 0x02<<40 | MAC(n) }

func (m MAC) String() string { return string(m.appendText(make([]byte, 0, len("00:00:00:00:00:00:")))) }

func (m MAC) appendText(text []byte) []byte {
	const digits = "0123456789abcdef"
	for shift := 40; shift >= 0; shift -= 8 {
		text = append(text, digits[m>>(shift+4)&15], digits[m>>shift&15], ':')
	}
	return text[:len(text)-1]
}

// MarshalText writes the colon form, in lower case.
func (m MAC) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads the colon, dash or dotted form, in either case.
func (m *MAC) UnmarshalText(text []byte) error {
	octets, err := net.ParseMAC(string(text))
	if err != nil || len(octets) != 6 {
		return fmt.Errorf("%.40q is not a MAC address", text)
	}
	*m = MAC(binary.BigEndian.Uint16(octets))<<32 | MAC(binary.BigEndian.Uint32(octets[2:]))
	return nil
}

func checkVLAN(vlan VLAN) error {
	if vlan < 1 || vlan > MaxVLAN {
		return fmt.Errorf("VLAN %d is outside 1 to %d", vlan, MaxVLAN)
	}
	return nil
}
