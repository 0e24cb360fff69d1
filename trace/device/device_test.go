package device_test

import (
	"net/netip"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
)

func TestInventoryFindsEachSwitch(t *testing.T) {
	inventory, err := device.NewInventory([]string{"a", "b"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	expected := device.Identity{Index: 1, Name: "b", ChassisMAC: 0x0600_0002_0000, Address: netip.MustParseAddr("198.18.0.2")}
	if identity, _ := inventory.FindByName("b"); identity != expected {
		t.Errorf("by name: got %+v", identity)
	}
	if identity, _ := inventory.FindByChassisMAC(expected.ChassisMAC); identity != expected {
		t.Errorf("by chassis MAC: got %+v", identity)
	}
	for _, mac := range []events.MAC{0, events.HostMAC(1 << 16), expected.GetPortMAC(1), 0x0600_0000_0000, 0x0600_0003_0000} {
		if identity, found := inventory.FindByChassisMAC(mac); found {
			t.Errorf("%v is the chassis MAC of %+v", mac, identity)
		}
	}
}

func TestNewInventoryRejectsInvalidAddresses(t *testing.T) {
	for _, addresses := range [][]netip.Addr{{}, {netip.IPv6Loopback()}} {
		if _, err := device.NewInventory([]string{"a"}, addresses); err == nil {
			t.Errorf("%v was accepted", addresses)
		}
	}
}

func TestAbbreviatePortName(t *testing.T) {
	for name, expected := range map[string]string{
		"GigabitEthernet1/0/1": "Gi1/0/1", "Port-Channel2": "Po2", "Gi1": "Gi1", "7": "7", "uplink": "uplink", "éth0": "éth0",
		"ge-0/0/1": "ge-0/0/1",
	} {
		if actual := device.AbbreviatePortName(name); actual != expected {
			t.Errorf("%s: got %s, expected %s", name, actual, expected)
		}
	}
}

func TestHostAddressIsInTheSubnetOfItsVLAN(t *testing.T) {
	for _, vlan := range []events.VLAN{1, events.MaxVLAN} {
		gateway := device.GetGatewayPrefix(vlan)
		for _, number := range []int{1, device.MaxAddressedHosts} {
			address, _ := device.GetHostAddress(vlan, events.HostMAC(number))
			if !gateway.Contains(address) || address == gateway.Addr() || gateway.Overlaps(device.GetGatewayPrefix(2)) {
				t.Errorf("VLAN %d: host %d has %v, and the gateway has %v", vlan, number, address, gateway)
			}
		}
		if address, hasAddress := device.GetHostAddress(vlan, events.HostMAC(device.MaxAddressedHosts+1)); hasAddress {
			t.Errorf("a host beyond the limit has %v", address)
		}
	}
}
