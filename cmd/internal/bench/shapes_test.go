package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// shape is a family of scenarios whose events and facts grow in proportion to size. Each stresses one dimension.
type shape struct {
	name  string
	size  int // of the largest scenario
	build func(s *scenarioBuilder, size int)
}

var shapes = []shape{
	{"chain of switches", 10_000, func(s *scenarioBuilder, size int) {
		s.addSwitches(size, func(i int) int { return i - 1 })
		s.addLine("host h0 s0\nhost h1 s%d", size-1)
		for i := range size {
			s.addLine("poll s%d", i)
		}
		s.addLine("query h0 h1\nquery h1 h0")
	}},
	{"star of switches", 10_000, func(s *scenarioBuilder, size int) {
		s.addSwitches(size, func(int) int { return 0 })
		s.addLine("host h0 s1\nhost h1 s%d", size-1)
		for i := 2; i < size-1; i += 2 {
			s.addLine("down s0 s%d", i)
		}
		for i := range size {
			s.addLine("subscribe s%d", i)
		}
		s.addLine("query h0 h1\nquery h1 h0")
	}},
	{"streamed hosts", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("host g%d s%d\nquery h0 g%[1]d", i, i%2)
		}
	}},
	{"VLANs", 4000, func(s *scenarioBuilder, size int) {
		s.addSwitches(2, func(int) int { return 0 })
		for i := range size {
			s.addLine("host a%d s0 vlan %d\nhost b%[1]d s1 vlan %[2]d", i, i+1)
		}
		s.addLine("poll s0\npoll s1")
		for i := range size {
			s.addLine("query a%d b%[1]d", i)
		}
	}},
	{"flapping link", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("%s s0 s1\nquery h0 h1", []string{"down", "up"}[i%2])
		}
	}},
	{"new ports", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("move h1 s%d:p%d\nquery h0 h1", i%2, size-i)
		}
	}},
	{"past queries", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("move h1 s%d:9\nquery h0 h1 at %ds", i%2, 8+s.random.IntN(2*i+1))
		}
	}},
	{"reversed reports", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		s.addLine("hold s1 stream")
		for i := range size {
			s.addLine("move h1 s%d:9", i%2)
		}
		s.addLine("release s1 stream reversed\nquery h0 h1")
	}},
	{"clock that runs backwards", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("skew s1 -%ds\nmove h1 s%d:9\nquery h0 h1", 10*(i+1), i%2)
		}
	}},
	{"equal timestamps", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		for i := range size {
			s.addLine("@60s poll s%d\n@60s query h0 h1", i%2)
		}
	}},
	{"backdated heartbeats", 10_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		s.addLine("backdate s0\nbackdate s1")
		for range size {
			s.addLine("heartbeat s0\nheartbeat s1\nquery h0 h1")
		}
	}},
	{"failing queries", 20_000, func(s *scenarioBuilder, size int) {
		s.addStreamedPair()
		s.addLine("disconnect s0\ndisconnect s1\nmove h1 s0")
		for i := range size {
			s.addLine("@%dms poll s1\n@%[1]dms query h1 h0", 60_000+i)
		}
	}},
	{"parallel links", 10_000, func(s *scenarioBuilder, size int) {
		s.addSwitches(2, func(int) int { return 0 })
		for range size {
			s.addLine("link s0 s1")
		}
		s.addLine("host h0 s0\nhost h1 s1\npoll s0\npoll s1\nquery h0 h1")
	}},
}

type scenarioBuilder struct {
	strings.Builder
	random *rand.Rand
}

// formatScenario returns the scenario of the given size. It ends with a query that baseline fails, for minimize.
func (sh shape) formatScenario(size int) string {
	s := &scenarioBuilder{random: rand.New(rand.NewPCG(1, 2))}
	sh.build(s, size)
	s.addLine("switch x\nswitch y\nlink x y\nhost x1 x\nhost x2 x\nsubscribe x\ndisconnect x\nmove x1 y\npoll x\nquery x1 x2")
	return s.String()
}

func (s *scenarioBuilder) addLine(format string, arguments ...any) {
	fmt.Fprintf(s, format+"\n", arguments...)
}

// addSwitches adds a tree of switchCount switches, in which getParent gives the neighbor of each but the first.
func (s *scenarioBuilder) addSwitches(switchCount int, getParent func(i int) int) {
	for i := range switchCount {
		s.addLine("switch s%d", i)
	}
	for i := 1; i < switchCount; i++ {
		s.addLine("link s%d s%d", getParent(i), i)
	}
}

// addStreamedPair adds two linked switches that stream, with a host on each. It takes seven inputs.
func (s *scenarioBuilder) addStreamedPair() {
	s.addSwitches(2, func(int) int { return 0 })
	s.addLine("host h0 s0\nhost h1 s1\nsubscribe s0\nsubscribe s1")
}
