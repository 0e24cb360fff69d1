// Package device has what the simulated SNMP agent and gNMI target of a switch share: the identities of switches, the
// format of names under a profile, and the IP addresses of hosts. Both protocols are functions of reports alone.
package device

import (
	"fmt"
	"net/netip"

	"github.com/falsepath/falsepath/events"
)

// Identity is how a switch identifies itself to a collector and to its neighbors.
type Identity struct {
	Index      int    // in the inventory, from 0
	Name       string // as in reports
	ChassisMAC events.MAC
	Address    netip.Addr // the IPv4 management address
}

// IsGateway reports whether the switch routes for every VLAN and has the ARP table. The first switch does.
func (i Identity) IsGateway() bool { return i.Index == 0 }

// GetPortMAC returns the address of the port with portNumber, which counts from 1.
func (i Identity) GetPortMAC(portNumber uint16) events.MAC {
	return i.ChassisMAC | events.MAC(portNumber)
}

// Inventory holds the identities of the managed switches of a trace. It is immutable.
type Inventory struct {
	identities []Identity
	indexes    map[string]int
}

// A chassis MAC is chassisPrefix, 24 bits for the index plus 1, and 16 zero bits. The prefix is locally administered,
// and differs from that of events.HostMAC.
const (
	chassisPrefix events.MAC = 0x06 << 40
	portBitCount             = 16
)

// NewInventory returns the inventory of switchNames, which is a trace's Header.Switches. addresses has the IPv4
// management address of each switch. If it is nil, they are consecutive from 198.18.0.1, a range that is not routed.
func NewInventory(switchNames []string, addresses []netip.Addr) (*Inventory, error) {
	if addresses != nil && len(addresses) != len(switchNames) {
		return nil, fmt.Errorf("%d management addresses were given for %d switches", len(addresses), len(switchNames))
	}
	inventory := &Inventory{indexes: make(map[string]int, len(switchNames))}
	address := netip.AddrFrom4([4]byte{198, 18, 0, 0})
	for index, name := range switchNames {
		address = address.Next()
		if addresses != nil {
			address = addresses[index].Unmap()
		}
		if !address.Is4() {
			return nil, fmt.Errorf("the management address %v of switch %s is not an IPv4 address", address, events.Quote(name))
		}
		chassisMAC := chassisPrefix | events.MAC(index+1)<<portBitCount
		inventory.identities = append(inventory.identities, Identity{index, name, chassisMAC, address})
		inventory.indexes[name] = index
	}
	return inventory, nil
}

// ListSwitches returns the identities in order of their index. The caller must not modify the slice.
func (v *Inventory) ListSwitches() []Identity { return v.identities }

// FindByName returns the identity of the switch that reports call name. An LLDP endpoint has none.
func (v *Inventory) FindByName(name string) (identity Identity, found bool) {
	index, found := v.indexes[name]
	if !found {
		return Identity{}, false
	}
	return v.identities[index], true
}

// FindByChassisMAC returns the identity whose ChassisMAC is mac.
func (v *Inventory) FindByChassisMAC(mac events.MAC) (identity Identity, found bool) {
	index := (mac^chassisPrefix)>>portBitCount - 1
	if index >= events.MAC(len(v.identities)) || v.identities[index].ChassisMAC != mac {
		return Identity{}, false
	}
	return v.identities[index], true
}
