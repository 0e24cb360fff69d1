package fabric_test

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// referenceNetwork is a naive implementation of docs/model.md, which shares no code with fabric.Network and caches
// nothing. This file holds its state and applies inputs. Its bridges exchange priority vectors until none improves
// (reference_forwarding_test.go), and it derives tables and paths by flooding (reference_tables_test.go).
type referenceNetwork struct {
	switchNames []string
	switches    map[string]*referenceSwitch
	ports       map[endpoint]*referencePort // every port and LAG ever used
	links       []*referenceLink            // oldest first
	hosts       []*referenceHost
	vlans       []events.VLAN
	roots       map[events.VLAN]string       // 0 is the shared tree
	allowed     map[endpoint]events.VLANSet  // by getConfigKey
	deviceNames map[string]bool              // every name that an `endpoint` input has used
	learned     map[learnedKey]learnedRecord // the rows of silent hosts
}

type endpoint struct{ sw, port string }

type referenceSwitch struct {
	option    events.Option
	crashed   bool
	peer      string // its MLAG peer
	isPrimary bool
	memberSTP bool
	portCount int
}

type referencePort struct {
	access, edge, isLAG bool
	deviceName          string // of its `endpoint`
	ordinal             int    // among the ports of its switch, in order of creation
}

type referenceLink struct {
	ends    [2]endpoint
	stpEnds [2]endpoint     // its LAGs, or its ends if it is not a LAG member
	muted   map[string]bool // by switch
	down    bool
}

type referenceHost struct {
	name           string
	vlan           events.VLAN
	tagged, silent bool
	attachments    []endpoint // none while detached, and two while dual
}

func newReferenceNetwork() *referenceNetwork {
	return &referenceNetwork{
		switches: map[string]*referenceSwitch{}, ports: map[endpoint]*referencePort{}, vlans: []events.VLAN{1},
		roots: map[events.VLAN]string{}, allowed: map[endpoint]events.VLANSet{}, deviceNames: map[string]bool{},
		learned: map[learnedKey]learnedRecord{},
	}
}

func (n *referenceNetwork) findHost(name string) *referenceHost {
	if i := slices.IndexFunc(n.hosts, func(h *referenceHost) bool { return h.name == name }); i >= 0 {
		return n.hosts[i]
	}
	return nil
}

func (n *referenceNetwork) findLink(in events.Input) *referenceLink {
	matches := func(e endpoint, sw, port string) bool { return e.sw == sw && (port == "" || e.port == port) }
	for _, l := range n.links {
		for i, e := range l.ends {
			if matches(e, in.Switch, in.Port) && matches(l.ends[1-i], in.Peer, in.PeerPort) {
				return l
			}
		}
	}
	return nil
}

func (n *referenceNetwork) isUnmanaged(sw string) bool {
	return n.switches[sw] != nil && n.switches[sw].option == events.Unmanaged
}

func (n *referenceNetwork) isPeerLink(l *referenceLink) bool {
	return n.switches[l.ends[0].sw].peer == l.ends[1].sw
}

// listPair returns sw alone, or its MLAG pair with the primary first.
func (n *referenceNetwork) listPair(sw string) []string {
	switch s := n.switches[sw]; {
	case s.peer == "":
		return []string{sw}
	case s.isPrimary:
		return []string{sw, s.peer}
	default:
		return []string{s.peer, sw}
	}
}

// isLAG reports whether e names a LAG of its switch or of that switch's MLAG peer.
func (n *referenceNetwork) isLAG(e endpoint) bool {
	return n.switches[e.sw] != nil && slices.ContainsFunc(n.listPair(e.sw), func(sw string) bool {
		port := n.ports[endpoint{sw, e.port}]
		return port != nil && port.isLAG
	})
}

// getConfigKey returns e, or for a LAG of a pair the LAG of that name on the primary.
func (n *referenceNetwork) getConfigKey(e endpoint) endpoint {
	if n.isLAG(e) {
		e.sw = n.listPair(e.sw)[0]
	}
	return e
}

// listMemberLinks returns the links of the trunk or the LAG e, on both peers of a pair.
func (n *referenceNetwork) listMemberLinks(e endpoint) []*referenceLink {
	return slices.DeleteFunc(slices.Clone(n.links), func(l *referenceLink) bool {
		return n.getConfigKey(l.stpEnds[0]) != n.getConfigKey(e) && n.getConfigKey(l.stpEnds[1]) != n.getConfigKey(e)
	})
}

func (n *referenceNetwork) listHostsOn(e endpoint) []*referenceHost {
	return slices.DeleteFunc(slices.Clone(n.hosts), func(h *referenceHost) bool { return !slices.Contains(h.attachments, e) })
}

func (n *referenceNetwork) apply(in events.Input) {
	var stpRowsBefore map[events.VLAN]map[endpoint]bool
	if len(n.learned) > 0 {
		stpRowsBefore = n.computeSTPRows()
	}
	if in.VLAN != 0 && !slices.Contains(n.vlans, in.VLAN) {
		n.vlans = append(n.vlans, in.VLAN)
	}
	switch in.Kind {
	case events.Switch:
		n.switchNames = append(n.switchNames, in.Switch)
		n.switches[in.Switch] = &referenceSwitch{option: in.Option}
	case events.Link:
		n.addLink(in)
	case events.Host:
		n.hosts = append(n.hosts, &referenceHost{name: in.Host, vlan: cmp.Or(in.VLAN, 1), tagged: in.Tagged, silent: in.Silent})
		n.attachHost(in)
	case events.Move:
		n.attachHost(in)
	case events.Detach:
		n.findHost(in.Host).attachments = nil
	case events.Root:
		n.roots[in.VLAN] = in.Switch
	case events.Down, events.Up:
		n.findLink(in).down = in.Kind == events.Down
	case events.Mute, events.Unmute:
		n.findLink(in).muted[in.Switch] = in.Kind == events.Mute
	case events.CrashKind, events.Restart:
		n.switches[in.Switch].crashed = in.Kind == events.CrashKind
	case events.MLAG:
		n.pairSwitches(in.Switch, in.Peer)
	case events.Allow:
		n.allowed[n.getConfigKey(endpoint{in.Switch, in.Port})] = in.AllowedVLANs
	case events.Endpoint:
		n.ports[endpoint{in.Switch, in.Port}].deviceName = in.Endpoint
		n.deviceNames[in.Endpoint] = true
	case events.MemberSTP:
		n.switches[in.Switch].memberSTP = true
	case events.Send:
		n.sendFrame(n.findHost(in.Host), n.findHost(in.Dst), in.Time)
	case events.Age:
		n.ageRows(in.Switch, in.Time)
	}
	if stpRowsBefore != nil {
		n.flushLearnedRows(stpRowsBefore)
	}
}

func (n *referenceNetwork) pairSwitches(primary, secondary string) {
	if n.switches[primary].peer != "" {
		return
	}
	n.switches[primary].peer, n.switches[secondary].peer = secondary, primary
	n.switches[primary].isPrimary = true
	for _, l := range n.links {
		for _, e := range l.stpEnds {
			key := n.getConfigKey(e)
			if n.isPeerLink(l) {
				delete(n.allowed, key)
			} else if e.sw == secondary && key != e && !slices.ContainsFunc(n.links, func(other *referenceLink) bool { return slices.Contains(other.stpEnds[:], key) }) {
				n.allowed[key] = n.allowed[e]
			}
		}
	}
	clear(n.learned)
}

func (n *referenceNetwork) addLink(in events.Input) {
	l := &referenceLink{muted: map[string]bool{}}
	l.ends = [2]endpoint{{in.Switch, cmp.Or(in.Port, n.findFreePort(in.Switch))}, {in.Peer, cmp.Or(in.PeerPort, n.findFreePort(in.Peer))}}
	for _, e := range l.ends {
		port := n.claimPort(e)
		*port = referencePort{ordinal: port.ordinal}
		for _, h := range n.listHostsOn(e) {
			h.attachments = nil
		}
	}
	l.stpEnds = l.ends
	if in.LAG != "" {
		l.stpEnds = [2]endpoint{{in.Switch, in.LAG}, {in.Peer, in.PeerLAG}}
		n.claimPort(l.stpEnds[0]).isLAG = true
		n.claimPort(l.stpEnds[1]).isLAG = true
	}
	n.links = append(n.links, l)
}

func (n *referenceNetwork) attachHost(in events.Input) {
	switches := []string{in.Switch}
	if in.Dual {
		switches = n.listPair(in.Switch)
	}
	name := cmp.Or(in.Port, n.findFreePort(switches...))
	h := n.findHost(in.Host)
	h.attachments = nil
	for _, sw := range switches {
		port := n.claimPort(endpoint{sw, name})
		port.access, port.edge = !h.tagged, h.tagged
		h.attachments = append(h.attachments, endpoint{sw, name})
	}
}

// findFreePort returns the lowest number that none of switches has used.
func (n *referenceNetwork) findFreePort(switches ...string) string {
	for number := 1; ; number++ {
		name := strconv.Itoa(number)
		if !slices.ContainsFunc(switches, func(sw string) bool { return n.ports[endpoint{sw, name}] != nil }) {
			return name
		}
	}
}

// claimPort creates e if it is new, and removes its link if it has one.
func (n *referenceNetwork) claimPort(e endpoint) *referencePort {
	if n.ports[e] == nil {
		n.ports[e] = &referencePort{ordinal: n.switches[e.sw].portCount}
		n.switches[e.sw].portCount++
	}
	n.links = slices.DeleteFunc(n.links, func(l *referenceLink) bool { return slices.Contains(l.ends[:], e) })
	for key := range n.allowed {
		if len(n.listMemberLinks(key)) == 0 {
			delete(n.allowed, key)
		}
	}
	return n.ports[e]
}
