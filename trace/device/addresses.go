package device

import (
	"net/netip"

	"github.com/falsepath/falsepath/events"
)

// An address in 10.0.0.0/8 has 12 bits for the VLAN, then hostBitCount bits for the host.
const (
	hostBitCount  = 12
	gatewayNumber = 1<<hostBitCount - 2 // the last address before the broadcast address
)

// MaxAddressedHosts is the number of hosts, in order of declaration, that have an IP address.
const MaxAddressedHosts = gatewayNumber - 1

// GetHostAddress returns the IPv4 address of the host with mac in vlan: host 1 in VLAN 1 has 10.0.16.1. hasAddress is
// false unless mac is events.HostMAC(n) for an n up to MaxAddressedHosts.
func GetHostAddress(vlan events.VLAN, mac events.MAC) (address netip.Addr, hasAddress bool) {
	if mac < events.HostMAC(1) || mac > events.HostMAC(MaxAddressedHosts) {
		return netip.Addr{}, false
	}
	return makeAddress(vlan, uint32(mac-events.HostMAC(0))), true
}

// GetGatewayPrefix returns the gateway's address in vlan, with the length of that VLAN's subnet.
func GetGatewayPrefix(vlan events.VLAN) netip.Prefix {
	return netip.PrefixFrom(makeAddress(vlan, gatewayNumber), 32-hostBitCount)
}

func makeAddress(vlan events.VLAN, hostNumber uint32) netip.Addr {
	bits := uint32(vlan)<<hostBitCount | hostNumber
	return netip.AddrFrom4([4]byte{10, byte(bits >> 16), byte(bits >> 8), byte(bits)})
}
