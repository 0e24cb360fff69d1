package telemetry

import (
	"fmt"
	"maps"
	"slices"

	"github.com/falsepath/falsepath/events"
)

// mlagPair is two switches in ascending order.
type mlagPair [2]string

func newMLAGPair(a, b string) mlagPair { return mlagPair{min(a, b), max(a, b)} }

// findMLAGPairs returns the LLDP neighbors that the rows show to be MLAG peers, each with its evidence.
func (t *topology) findMLAGPairs() map[mlagPair]string {
	evidence := map[mlagPair]string{}
	firstNeighbors := map[endpoint]string{}
	for _, member := range slices.SortedFunc(maps.Keys(t.lagByMember), compareEndpoints) {
		lag := endpoint{member.device, t.lagByMember[member]}
		neighbor := t.lastNeighbors[member].device
		if firstNeighbors[lag] == "" {
			firstNeighbors[lag] = neighbor
		}
		if first := firstNeighbors[lag]; first != neighbor && t.adjacency[first][neighbor] {
			evidence[newMLAGPair(first, neighbor)] = fmt.Sprintf("the members of %v lead to both", lag)
		}
	}
	for _, lag := range slices.SortedFunc(maps.Keys(t.lags), compareEndpoints) {
		for peer := range t.adjacency[lag.device] {
			if peer > lag.device && t.lags[endpoint{peer, lag.port}] && t.hasDualHost(lag, peer) {
				evidence[newMLAGPair(lag.device, peer)] = "both have one host on " + events.Quote(lag.port)
			}
		}
	}
	return evidence
}

// hasDualHost reports whether a MAC is on the host port of the same name on the switch of port and on peer, and never
// on a link between the two. A host that moved from one to the other would have been learned on that link.
func (t *topology) hasDualHost(port endpoint, peer string) bool {
	peerPort := endpoint{peer, port.port}
	if !t.isHostPort(port) || !t.isHostPort(peerPort) {
		return false
	}
	isPeerLink := func(p endpoint) bool {
		return p.device == port.device && t.neighbors[p][peer] || p.device == peer && t.neighbors[p][port.device]
	}
	for key := range t.macsByPort[port] {
		if t.macsByPort[peerPort][key] && !slices.ContainsFunc(slices.Collect(maps.Keys(t.portsByMAC[key])), isPeerLink) {
			return true
		}
	}
	return false
}

// addMLAGFacts adds to facts the mlag row of each port of switchName that is part of the peer link, or is shared with
// peer: a LAG that both have, or the port of a dual-homed host.
func (t *topology) addMLAGFacts(facts map[endpoint]events.Fact, switchName, peer string) {
	for name := range t.portsBySwitch[switchName] {
		port := endpoint{switchName, name}
		isPeerLink := t.neighbors[port][peer]
		isShared := t.lags[port] && t.lags[endpoint{peer, name}] || t.hasDualHost(port, peer)
		if t.lagByMember[port] == "" && (isPeerLink || isShared) {
			facts[port] = events.Fact{Table: events.MLAGTable, Port: name, Neighbor: peer, PeerLink: isPeerLink}
		}
	}
}

// buildMLAGFacts returns the mlag row of each port of the stated and the inferred pairs. A switch that reports mlag rows
// gets none. A switch has one peer, so a stated pair overrides inferred ones, and conflicting inferences cancel.
func (r *Reader) buildMLAGFacts(t *topology) (map[endpoint]events.Fact, error) {
	peers, err := r.resolveStatedPairs(t)
	if err != nil {
		return nil, NewOptionError(err, Hint{Option: OptionMLAGPairs})
	}
	var evidence map[mlagPair]string
	if !r.options.Verbatim {
		evidence = t.findMLAGPairs()
	}
	pairCounts := map[string]int{}
	for pair := range evidence {
		pairCounts[pair[0]]++
		pairCounts[pair[1]]++
	}
	for _, pair := range slices.SortedFunc(maps.Keys(evidence), func(a, b mlagPair) int { return slices.Compare(a[:], b[:]) }) {
		a, b := pair[0], pair[1]
		switch {
		case peers[a] != "" || peers[b] != "" || t.hasMLAGRows[a] || t.hasMLAGRows[b]:
		case pairCounts[a] > 1 || pairCounts[b] > 1:
			r.addInference("%s and %s are not treated as an MLAG pair, because one may have another peer", events.Quote(a), events.Quote(b))
		default:
			peers[a] = b
			peers[b] = a
			r.addInference("%s and %s are an MLAG pair: %s", events.Quote(a), events.Quote(b), evidence[pair])
		}
	}
	facts := map[endpoint]events.Fact{}
	for switchName, peer := range peers {
		if !t.hasMLAGRows[switchName] {
			t.addMLAGFacts(facts, switchName, peer)
		}
	}
	return facts, nil
}

// resolveStatedPairs maps each switch of Options.MLAGPairs to its peer.
func (r *Reader) resolveStatedPairs(t *topology) (map[string]string, error) {
	names := events.NewNameResolver(r.summary.Aliases)
	peers := map[string]string{}
	switchNames := slices.Sorted(maps.Keys(t.reporters))
	for _, pair := range r.options.MLAGPairs {
		for i, name := range pair {
			matches := FindSwitchSpellings(names.ResolveSwitch(name), switchNames)
			if len(matches) != 1 {
				return nil, fmt.Errorf("the MLAG peer %s matches %d of the switches that report, expected 1", events.Quote(name), len(matches))
			}
			pair[i] = matches[0]
		}
		for i, name := range pair {
			if peers[name] != "" {
				return nil, fmt.Errorf("the switch %s is stated as an MLAG peer twice", events.Quote(name))
			}
			peers[name] = pair[1-i]
		}
	}
	return peers, nil
}
