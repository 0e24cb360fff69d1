package generate

import (
	"slices"
	"strconv"

	"github.com/falsepath/falsepath/events"
)

// namingStyle is one vendor's names for ports and LAGs. A name is a prefix followed by a number.
type namingStyle struct {
	portPrefixes []string // consecutive ports rotate over these, so they differ only in the slot, the type or the case
	lagPrefix    string
	offset       int // added to each number; -1 for a vendor that counts from 0
}

var vendorStyles = []namingStyle{
	{[]string{"Gi1/0/", "Gi2/0/", "Te1/0/"}, "Port-channel", 0},
	{[]string{"GigabitEthernet1/0/", "GigabitEthernet1/1/"}, "Po", 0},
	{[]string{"Ethernet49/", "Ethernet", "Ethernet4/"}, "Port-Channel", 0},
	{[]string{"ge-0/0/", "xe-0/0/", "ge-1/0/"}, "ae", -1},
	{[]string{"eth", "Eth", "swp1s"}, "bond", -1},
	{[]string{"1/1/", "2/1/"}, "lag", 0},
	{[]string{"A", "B", "a"}, "Trk", 0},
	{[]string{"Te 1/", "Te 2/"}, "Port-channel ", 0},
}

// firstNumbers are the numbers of the first ports and LAGs of a switch. Several are decimal prefixes of others.
var firstNumbers = []int{1, 10, 24, 2, 11, 48, 4, 100}

// formatName returns the name that has prefix and the number at the given ordinal.
func (s *namingStyle) formatName(prefix string, ordinal int) string {
	number := 100 + ordinal
	if ordinal < len(firstNumbers) {
		number = firstNumbers[ordinal]
	}
	return prefix + strconv.Itoa(number+s.offset)
}

// portNamer yields the names of the ports and LAGs of one switch.
type portNamer struct {
	style             *namingStyle // nil for the default port numbers and the LAGs po1, po2
	nextPort, nextLAG int          // ordinals
}

// drawPortNamer returns the namer of the switch that declaration declares.
func (g *generator) drawPortNamer(declaration *events.Input) portNamer {
	if declaration.Option == events.Unmanaged || !g.drawIfEnabled(g.plan.vendorNameProbability) {
		return portNamer{}
	}
	return portNamer{style: &vendorStyles[g.IntN(len(vendorStyles))], nextPort: g.IntN(8), nextLAG: g.IntN(2)}
}

func (n *portNamer) nextPortName() string {
	prefixes := n.style.portPrefixes
	name := n.style.formatName(prefixes[n.nextPort%len(prefixes)], n.nextPort/len(prefixes))
	n.nextPort++
	return name
}

func (n *portNamer) nextLAGName() string {
	ordinal := n.nextLAG
	n.nextLAG++
	if n.style == nil {
		return "po" + strconv.Itoa(ordinal+1)
	}
	return n.style.formatName(n.style.lagPrefix, ordinal)
}

// newPortName returns a port name, in the style of switches[0], that none of switches has used. It returns "", which
// requests the default number, for a switch without a vendor style.
func (g *generator) newPortName(switches ...int) string {
	namer := &g.namers[switches[0]]
	if namer.style == nil {
		return ""
	}
	return g.findUnusedName(switches, namer.nextPortName)
}

// newLAGName returns a LAG name that no switch of n has used.
func (g *generator) newLAGName(n node) string { return g.findUnusedName(n, g.namers[n[0]].nextLAGName) }

// findUnusedName returns the first result of nextName that is not a port or a LAG of any of switches.
func (g *generator) findUnusedName(switches []int, nextName func() string) string {
	for {
		name := nextName()
		hasName := func(switchIndex int) bool {
			_, exists := g.network.LookupPort(g.switchNames[switchIndex], name)
			return exists
		}
		if !slices.ContainsFunc(switches, hasName) {
			return name
		}
	}
}
