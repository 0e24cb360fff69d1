package fabric_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/fabrictest"
)

func TestNetworkMatchesReference(t *testing.T) {
	for _, inputs := range generateHistories(t, 20, 150) {
		network := fabric.New()
		reference := newReferenceNetwork()
		seenRows := map[switchRow]bool{}
		for i, in := range inputs {
			applied := in
			_, err := network.Apply(&applied)
			if applicable := reference.isApplicable(in); applicable != (err == nil) {
				t.Fatalf("%v: the error is %v, and the reference network has applicable=%v\n%s", in, err, applicable, fabric.FormatScenario(inputs[:i]))
			}
			if err != nil {
				continue
			}
			reference.apply(in)
			if category := in.Kind.Verb().Category; category != events.TopologyCategory && category != events.HostCategory {
				continue
			}
			if switchCount, _ := network.Size(); switchCount > 6 && i%8 != 0 { // the reference is slow on a large fabric
				continue
			}
			if err := compareNetworks(network, reference, seenRows); err != nil {
				t.Fatalf("%v\n%s", err, fabric.FormatScenario(fabrictest.FilterApplicable(inputs[:i+1], fabrictest.AllCapabilities)))
			}
		}
	}
}

type switchRow struct {
	sw  string
	row events.Fact
}

// compareNetworks returns an error if network and reference differ in their tables, the paths from a host, or
// the presence of any of seenRows. It adds the current rows to seenRows.
func compareNetworks(network *fabric.Network, reference *referenceNetwork, seenRows map[switchRow]bool) error {
	actual, expected := fabrictest.CollectTables(network), reference.computeTables()
	for sw, rows := range expected {
		if !slices.Equal(actual[sw], rows) {
			return fmt.Errorf("the tables of %s:\n     got %s\nexpected %s", sw, fabrictest.FormatFacts(actual[sw]), fabrictest.FormatFacts(rows))
		}
		for _, row := range rows {
			seenRows[switchRow{sw, row}] = true
		}
	}
	for r := range seenRows {
		if holds := network.HasRow(r.sw, r.row); holds != slices.Contains(expected[r.sw], r.row) {
			return fmt.Errorf("HasRow(%s, %v) is %v", r.sw, r.row, holds)
		}
	}
	return comparePaths(network, reference, reference.hosts[len(seenRows)%max(1, len(reference.hosts)):])
}

// comparePaths compares the true paths from the first of sources, if there is one, to every host.
func comparePaths(network *fabric.Network, reference *referenceNetwork, sources []*referenceHost) error {
	formatPaths := func(paths []events.Path) (texts []string) {
		for _, path := range paths {
			texts = append(texts, fmt.Sprint([]events.Hop(path)))
		}
		slices.Sort(texts)
		return texts
	}
	for dstIndex, dst := range reference.hosts {
		src := sources[0]
		if src == dst {
			continue
		}
		paths, err := network.TruePaths(src.vlan, events.HostMAC(slices.Index(reference.hosts, src)+1), events.HostMAC(dstIndex+1))
		if err != nil {
			return err
		}
		if actual, expected := formatPaths(paths), formatPaths(reference.computePaths(src, dst)); !slices.Equal(actual, expected) {
			return fmt.Errorf("the paths from %s to %s are %v, expected %v", src.name, dst.name, actual, expected)
		}
	}
	return nil
}
