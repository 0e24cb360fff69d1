package listing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// ListNetwork returns a row for each switch, link and host of n. Its columns are the kind, the names and the state.
func ListNetwork(n *fabric.Network) (rows [][]string) {
	switchCount, hostCount := n.Size()
	for i := range switchCount {
		sw := n.Switch(i)
		rows = append(rows, []string{"switch", events.Quote(sw.Name), joinNotes(appendIf(ListSwitchAttributes(sw), sw.Crashed, "crashed"))})
	}
	for _, link := range n.Links() {
		rows = append(rows, []string{"link", formatPort(link) + " " + events.FormatEndpoint(link.Peer, link.PeerPort), describeLink(n, link)})
	}
	learnedPorts := listLearnedPorts(n)
	for i := range hostCount {
		host := n.Host(i)
		rows = append(rows, newHostRow(n, host, learnedPorts[host.MAC]))
	}
	return rows
}

// ListSwitchAttributes returns a phrase for each way in which sw is not an ordinary managed switch.
func ListSwitchAttributes(sw fabric.Switch) (attributes []string) {
	attributes = appendIf(attributes, sw.Blind, "blind")
	attributes = appendIf(attributes, sw.Unmanaged, "unmanaged")
	role := "secondary"
	if sw.MLAGPrimary {
		role = "primary"
	}
	return appendIf(attributes, sw.MLAGPeer != "", "mlag "+role+" with "+events.Quote(sw.MLAGPeer))
}

// ListHostAttributes returns the options of host that its ports do not show.
func ListHostAttributes(host fabric.Host) (attributes []string) {
	attributes = appendIf(attributes, host.Tagged, "tagged")
	return appendIf(attributes, host.Silent, "silent")
}

// ListHostPorts returns the ports that host is attached to: none if it is detached, and two if it is dual.
func ListHostPorts(n *fabric.Network, host fabric.Host) []fabric.Port {
	port, isAttached := n.LookupPort(host.Switch, host.Port)
	if !isAttached {
		return nil
	}
	if !host.Dual {
		return []fabric.Port{port}
	}
	switchIndex, _ := n.SwitchIndex(host.Switch)
	peerPort, _ := n.LookupPort(n.Switch(switchIndex).MLAGPeer, host.Port)
	return []fabric.Port{port, peerPort}
}

func describeLink(n *fabric.Network, near fabric.Port) string {
	far, _ := n.LookupPort(near.Peer, near.PeerPort)
	notes := appendIf(nil, near.PeerLink, "peer link")
	notes = appendIf(notes, near.LAG != "", "lag "+events.FormatEndpoint(near.LAG, far.LAG))
	notes = appendIf(notes, near.Down, "down")
	for _, end := range []fabric.Port{near, far} {
		var blockedVLANs []string
		for _, vlan := range n.VLANs() {
			blockedVLANs = appendIf(blockedVLANs, n.IsBlocking(end.Switch, end.Name, vlan), fmt.Sprint(vlan))
		}
		trunk := end
		if end.LAG != "" {
			trunk, _ = n.LookupPort(end.Switch, end.LAG)
		}
		name := formatPort(end)
		notes = appendIf(notes, end.Suspended, name+" is suspended")
		notes = appendIf(notes, end.Muted, name+" is muted")
		notes = appendIf(notes, trunk.AllowedVLANs != events.AllVLANs, formatPort(trunk)+" allows "+trunk.AllowedVLANs.String())
		notes = appendIf(notes, blockedVLANs != nil, name+" blocks in vlan "+strings.Join(blockedVLANs, ","))
	}
	return joinNotes(notes)
}

// newHostRow returns the row of host. learnedPorts are those on which it has a mac row, if it is silent.
func newHostRow(n *fabric.Network, host fabric.Host, learnedPorts []string) []string {
	names := []string{events.Quote(host.Name)}
	notes := append([]string{fmt.Sprintf("%v vlan %d", host.MAC, host.VLAN)}, ListHostAttributes(host)...)
	for _, port := range ListHostPorts(n, host) {
		names = append(names, formatPort(port))
		notes = appendIf(notes, port.Suspended, formatPort(port)+" is suspended")
		notes = appendIf(notes, port.Endpoint != "", formatPort(port)+" has endpoint "+events.Quote(port.Endpoint))
	}
	names = appendIf(names, host.Switch == "", "detached")
	notes = appendIf(notes, host.Silent && learnedPorts == nil, "not learned")
	notes = appendIf(notes, learnedPorts != nil, "learned on "+strings.Join(learnedPorts, ", "))
	return []string{"host", strings.Join(names, " "), joinNotes(notes)}
}

// listLearnedPorts returns, for each silent host, the formatted ports on which it has a mac row.
func listLearnedPorts(n *fabric.Network) map[events.MAC][]string {
	ports := map[events.MAC][]string{}
	switchCount, hostCount := n.Size()
	isSilent := make([]bool, hostCount)
	for i := range hostCount {
		isSilent[i] = n.Host(i).Silent
	}
	if !slices.Contains(isSilent, true) {
		return ports
	}
	for i := range switchCount {
		for _, row := range n.Tables(i) {
			if hostIndex, found := n.HostIndexByMAC(row.MAC); found && isSilent[hostIndex] {
				ports[row.MAC] = append(ports[row.MAC], events.FormatEndpoint(n.Switch(i).Name, row.Port))
			}
		}
	}
	return ports
}

func formatPort(port fabric.Port) string { return events.FormatEndpoint(port.Switch, port.Name) }

func joinNotes(notes []string) string { return strings.Join(notes, "; ") }

func appendIf(list []string, condition bool, text string) []string {
	if condition {
		return append(list, text)
	}
	return list
}
