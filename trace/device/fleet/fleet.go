// Package fleet runs the simulated switches of one history: an SNMP agent and a gNMI target for each.
package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"sync"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device"
	"github.com/falsepath/falsepath/trace/device/gnmi"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

// Options specifies where switches listen.
type Options struct {
	// Addresses is either one address (a /32) that all switches share, or an IPv4 prefix in which each switch has its
	// own, counted from the first after the network address. The zero value is Localhost.
	Addresses netip.Prefix
	// SNMPPort and GNMIPort are the ports of every switch, or of the first if switches share an address: the others
	// then count up. With 0 the kernel picks a free port for each switch.
	SNMPPort, GNMIPort  uint16
	Community, ObjectID string // as in snmp.Config
	NoSNMP, NoGNMI      bool
}

// Endpoint is where a collector reaches one switch. The port of a protocol that is not served is 0.
type Endpoint struct {
	Name      string     `json:"name"`
	Address   netip.Addr `json:"address"`
	SNMPPort  uint16     `json:"snmp_port"`
	GNMIPort  uint16     `json:"gnmi_port"`
	Community string     `json:"community"`
}

// Listing is the JSON object that lists a fleet's endpoints.
type Listing struct {
	Switches []Endpoint `json:"switches"`
}

// Switch is one running switch.
type Switch struct {
	Endpoint
	Agent  *snmp.Agent  // nil with Options.NoSNMP
	Target *gnmi.Target // nil with Options.NoGNMI

	snmpConn *net.UDPConn
	rows     map[events.Key]events.Fact // the current rows, which only Fleet.Play maintains
}

// Fleet is a set of running switches.
type Fleet struct {
	inventory *device.Inventory
	switches  []*Switch
	servers   sync.WaitGroup
}

// Listen starts a switch for each of names. None answers until it has a report. An address or a port that cannot be
// bound is bad input.
func Listen(names []string, options Options) (*Fleet, error) {
	options.Addresses = cmp.Or(options.Addresses, Localhost)
	addresses, err := options.listAddresses(len(names))
	if err != nil {
		return nil, events.WrapBadInput(err)
	}
	f := &Fleet{}
	if f.inventory, err = device.NewInventory(names, addresses); err != nil {
		return nil, events.WrapBadInput(err)
	}
	for _, identity := range f.inventory.ListSwitches() {
		if err := f.startSwitch(identity, options); err != nil {
			f.Close()
			return nil, events.WrapBadInput(err)
		}
	}
	return f, nil
}

func (o Options) listAddresses(switchCount int) ([]netip.Addr, error) {
	addresses := make([]netip.Addr, switchCount)
	address := o.Addresses.Masked().Addr()
	if firstPort := max(o.SNMPPort, o.GNMIPort); o.Addresses.IsSingleIP() && firstPort != 0 && int(firstPort)+switchCount-1 > math.MaxUint16 {
		return nil, fmt.Errorf("%d consecutive ports from %d exceed port %d", switchCount, firstPort, math.MaxUint16)
	}
	for i := range addresses {
		if !o.Addresses.IsSingleIP() {
			address = address.Next()
		}
		if !o.Addresses.Contains(address) {
			return nil, fmt.Errorf("%v has addresses for %d switches, but there are %d", o.Addresses, i, switchCount)
		}
		addresses[i] = address
	}
	return addresses, nil
}

// getBindAddress returns the address at which the switch with identity listens, given the option firstPort.
func (o Options) getBindAddress(identity device.Identity, firstPort uint16) netip.AddrPort {
	if firstPort != 0 && o.Addresses.IsSingleIP() {
		firstPort += uint16(identity.Index)
	}
	return netip.AddrPortFrom(identity.Address, firstPort)
}

func (f *Fleet) startSwitch(identity device.Identity, options Options) (err error) {
	s := &Switch{Endpoint: Endpoint{Name: identity.Name, Address: identity.Address, Community: cmp.Or(options.Community, snmp.DefaultCommunity)}}
	f.switches = append(f.switches, s)
	if !options.NoSNMP {
		address := options.getBindAddress(identity, options.SNMPPort)
		if s.snmpConn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address)); err != nil {
			return &ListenError{"SNMP", s.Name, address, err}
		}
		s.SNMPPort = s.snmpConn.LocalAddr().(*net.UDPAddr).AddrPort().Port()
		s.Agent, err = snmp.NewAgent(snmp.Config{Inventory: f.inventory, Switch: s.Name, Community: s.Community, ObjectID: options.ObjectID})
		if err != nil {
			return err
		}
		f.servers.Go(func() { _ = s.Agent.Serve(s.snmpConn) }) // it returns when Close closes the socket
	}
	if !options.NoGNMI {
		address := options.getBindAddress(identity, options.GNMIPort)
		listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
		if err != nil {
			return &ListenError{"gNMI", s.Name, address, err}
		}
		s.GNMIPort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
		s.Target = gnmi.NewTarget(f.inventory, identity.Index)
		f.servers.Go(func() { _ = s.Target.Serve(listener) }) // it returns when Close closes the target
	}
	return nil
}

// ListenError means that a switch could not bind its address.
type ListenError struct {
	Protocol, SwitchName string
	Address              netip.AddrPort
	Err                  error
}

func (e *ListenError) Unwrap() error { return e.Err }

func (e *ListenError) Error() string {
	cause := e.Err
	if syscallErr, ok := errors.AsType[*os.SyscallError](cause); ok {
		cause = syscallErr.Err
	}
	message := fmt.Sprintf("cannot serve %s for switch %s at %v: %v", e.Protocol, events.Quote(e.SwitchName), e.Address, cause)
	if errors.Is(cause, os.ErrPermission) {
		message += " (a port below 1024 needs privileges, or a network namespace of your own)"
	}
	return message
}

// ListEndpoints returns the endpoints in order of the inventory. The result is not nil.
func (f *Fleet) ListEndpoints() []Endpoint {
	endpoints := make([]Endpoint, len(f.switches))
	for i, s := range f.switches {
		endpoints[i] = s.Endpoint
	}
	return endpoints
}

// FindSwitch returns the switch that reports call name.
func (f *Fleet) FindSwitch(name string) (*Switch, error) {
	identity, found := f.inventory.FindByName(name)
	if !found {
		return nil, events.WrapBadInput(fmt.Errorf("the switch %s of a report is not in the inventory", events.Quote(name)))
	}
	return f.switches[identity.Index], nil
}

// Close stops every switch, and returns once all ports are released.
func (f *Fleet) Close() {
	for _, s := range f.switches {
		if s.snmpConn != nil {
			_ = s.snmpConn.Close()
		}
		if s.Target != nil {
			s.Target.Close()
		}
	}
	f.servers.Wait()
}
