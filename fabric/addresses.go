package fabric

import (
	"cmp"

	"github.com/falsepath/falsepath/events"
)

// defaultVLAN is the VLAN of a host that is declared without one. It always exists.
const defaultVLAN events.VLAN = 1

// hostMAC returns the MAC of the host at hostIndex, which counts declarations from 0.
func hostMAC(hostIndex int) events.MAC { return events.HostMAC(hostIndex + 1) }

// hostIndexOfMAC is the inverse of hostMAC, for a network of hostCount hosts.
func hostIndexOfMAC(mac events.MAC, hostCount int) (hostIndex int, found bool) {
	offset := mac - hostMAC(0) // unsigned, so a lower MAC wraps around and is out of range too
	if offset >= events.MAC(hostCount) {
		return 0, false
	}
	return int(offset), true
}

// hostVLAN returns the VLAN of the host that declaration declares.
func hostVLAN(declaration *events.Input) events.VLAN { return cmp.Or(declaration.VLAN, defaultVLAN) }

// HostAddress is the layer-2 address of a host.
type HostAddress struct {
	MAC  events.MAC
	VLAN events.VLAN
}

// HostRegistry maps host names to addresses and back, for callers that read inputs without applying them to a
// [Network]. It assigns the addresses that a Network assigns. The zero value is an empty registry.
type HostRegistry struct {
	names         []string // by host index
	addressByName map[string]HostAddress
}

// ObserveInput registers the host that in declares, and returns its address. It must be called in history order.
// If in is nil, is not a host declaration, or repeats a name (which a Network rejects), declared is false.
func (r *HostRegistry) ObserveInput(in *events.Input) (address HostAddress, declared bool) {
	if in == nil || in.Kind != events.Host {
		return HostAddress{}, false
	}
	if _, duplicate := r.addressByName[in.Host]; duplicate {
		return HostAddress{}, false
	}
	if r.addressByName == nil {
		r.addressByName = map[string]HostAddress{}
	}
	address = HostAddress{MAC: hostMAC(len(r.names)), VLAN: hostVLAN(in)}
	r.names = append(r.names, in.Host)
	r.addressByName[in.Host] = address
	return address, true
}

// LookupAddress returns the address of the host with the given name.
func (r *HostRegistry) LookupAddress(name string) (address HostAddress, found bool) {
	address, found = r.addressByName[name]
	return address, found
}

// LookupName returns the name of the host that has mac.
func (r *HostRegistry) LookupName(mac events.MAC) (name string, found bool) {
	hostIndex, found := hostIndexOfMAC(mac, len(r.names))
	if !found {
		return "", false
	}
	return r.names[hostIndex], true
}

// HostIndexByMAC returns the index of the host that has mac.
func (n *Network) HostIndexByMAC(mac events.MAC) (hostIndex int, found bool) {
	return hostIndexOfMAC(mac, len(n.hosts))
}

// findHost returns the host that has mac in vlan, or nil.
func (n *Network) findHost(vlan events.VLAN, mac events.MAC) *host {
	hostIndex, found := n.HostIndexByMAC(mac)
	if !found || n.hostAt(int32(hostIndex)).vlan != vlan {
		return nil
	}
	return n.hostAt(int32(hostIndex))
}
