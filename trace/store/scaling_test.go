package store_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

// starScript is a history of a star: switch 0 is linked to each other switch by the port with that switch's index.
type starScript struct {
	trace.Script
	switchCount int
}

func (s *starScript) addReport(switchIndex int, source events.Source, timestamp events.Time, facts ...events.Fact) {
	s.Steps = append(s.Steps, trace.Step{Report: &events.Report{
		ID: events.ID{Input: int32(len(s.Steps))}, Switch: strconv.Itoa(switchIndex), Source: source, Complete: source == events.Polled,
		Time: timestamp, Facts: facts,
	}})
}

// addPoll adds a dump of one switch. Host i+1 is on the switch hostSwitches[i].
func (s *starScript) addPoll(switchIndex int, timestamp events.Time, hostSwitches []int) {
	facts := make([]events.Fact, 0, len(hostSwitches)+4)
	facts = append(facts, events.Fact{Table: events.PortTable, Port: "host", Access: true, Up: true})
	for neighbor := range s.switchCount {
		if (neighbor == 0) != (switchIndex == 0) {
			port := strconv.Itoa(neighbor)
			facts = append(facts,
				events.Fact{Table: events.PortTable, Port: port, Up: true},
				events.Fact{Table: events.LLDPTable, Port: port, Neighbor: port, NeighborPort: strconv.Itoa(switchIndex)},
				events.Fact{Table: events.STPTable, VLAN: 1, Port: port})
		}
	}
	slices.SortFunc(facts, func(a, b events.Fact) int { return a.Key().Compare(b.Key()) })
	for i, hostSwitch := range hostSwitches {
		port := "0"
		if hostSwitch == switchIndex {
			port = "host"
		} else if switchIndex == 0 {
			port = strconv.Itoa(hostSwitch)
		}
		facts = append(facts, newMACFact(i+1, port))
	}
	s.addReport(switchIndex, events.Polled, timestamp, facts...)
}

func (s *starScript) addQuestion(asOf events.Time, src, dst int) {
	s.Steps = append(s.Steps, trace.Step{Question: &events.Question{AsOf: asOf, VLAN: 1, Src: events.HostMAC(src), Dst: events.HostMAC(dst)}})
}

func newMACFact(host int, port string) events.Fact {
	return events.Fact{Table: events.MACTable, VLAN: 1, MAC: events.HostMAC(host), Port: port}
}

// newStreamedMACsScript has one switch stream macCount keys, one in each report.
func newStreamedMACsScript(macCount int) trace.Script {
	script := starScript{switchCount: 1}
	for i := range macCount {
		script.addReport(0, events.Streamed, events.Time(i), newMACFact(macCount-i, "host"))
	}
	script.addQuestion(events.Time(macCount), 1, 2)
	return script.Script
}

// newReversedScript delivers reportCount reports in descending order of time. Each changes one row and repeats another.
func newReversedScript(reportCount int) trace.Script {
	script := starScript{switchCount: 1}
	script.addPoll(0, 0, []int{0, 0})
	for i := reportCount; i > 0; i-- {
		hostPort := events.Fact{Table: events.PortTable, Port: "host", Access: true, Up: true}
		script.addReport(0, events.Streamed, events.Time(i), hostPort, newMACFact(1, strconv.Itoa(i%2)))
	}
	script.addQuestion(events.Time(reportCount), 1, 2)
	return script.Script
}

// newLargeFabricScript polls switchCount switches that each have one host, and asks 100 questions.
func newLargeFabricScript(switchCount int) trace.Script {
	script := starScript{switchCount: switchCount}
	hostSwitches := make([]int, switchCount)
	for i := range hostSwitches {
		hostSwitches[i] = i
	}
	for i := range switchCount {
		script.addPoll(i, 0, hostSwitches)
	}
	for i := range 100 {
		script.addQuestion(1, 1+i, switchCount-i)
	}
	return script.Script
}

// newPastQueriesScript has roundCount rounds of a move, a port's state, a poll that may be late, and a question.
// A third of the questions ask about any earlier time.
func newPastQueriesScript(roundCount int) trace.Script {
	random := rand.New(rand.NewPCG(1, 1))
	script := starScript{switchCount: 3}
	hostSwitches := make([]int, 12)
	for round := range roundCount {
		now := events.Time(round + 10)
		hostSwitches[random.IntN(len(hostSwitches))] = random.IntN(script.switchCount)
		script.addReport(1, events.Streamed, now, events.Fact{Table: events.PortTable, Port: "0", Up: random.IntN(2) > 0})
		script.addPoll(random.IntN(script.switchCount), now-events.Time(random.IntN(3)), hostSwitches)
		asOf := now
		if round%3 == 0 {
			asOf = events.Time(random.IntN(int(now)))
		}
		script.addQuestion(asOf, 1+random.IntN(len(hostSwitches)), 1+random.IntN(len(hostSwitches)))
	}
	return script.Script
}

// A history with one question is a single unfiltered segment, so it is the reference for the segments of a long one.
func TestSegmentsGiveTheAnswersOfUnfilteredHistories(t *testing.T) {
	script := newPastQueriesScript(120)
	var singleQuestionScripts []trace.Script
	var reports []trace.Step
	for _, step := range script.Steps {
		if step.Report != nil {
			reports = append(reports, step)
		} else {
			singleQuestionScripts = append(singleQuestionScripts, trace.Script{Steps: append(slices.Clip(reports), step)})
		}
	}
	for name := range catalog.BuiltIn {
		answers, err := openBuiltIn(t, name).Play(t.Context(), append(singleQuestionScripts, script))
		if err != nil {
			t.Fatal(err)
		}
		reachedCount := 0
		for i, actual := range answers[len(singleQuestionScripts)] {
			if expected := answers[i][0]; !reflect.DeepEqual(actual, expected) {
				t.Errorf("%s: answer %d is %v, expected %v", name, i, actual, expected)
			}
			if actual.Termination == events.Reached {
				reachedCount++
			}
		}
		if reachedCount < 20 {
			t.Errorf("%s: %d answers reach the destination, expected at least 20", name, reachedCount)
		}
	}
}

// BenchmarkScaling replays each kind of history at two sizes. The time for each fact should not grow with the size.
func BenchmarkScaling(b *testing.B) {
	for _, workload := range []struct {
		name      string
		newScript func(size int) trace.Script
		size      int
	}{
		{"streamed-macs", newStreamedMACsScript, 10_000},
		{"reversed-reports", newReversedScript, 100_000},
		{"switches", newLargeFabricScript, 2_000},
		{"past-queries", newPastQueriesScript, 20_000},
	} {
		for _, tracer := range []string{"baseline", "guarded"} {
			for _, size := range []int{workload.size / 10, workload.size} {
				b.Run(fmt.Sprintf("%s/%s/%d", workload.name, tracer, size), func(b *testing.B) {
					benchmarkPlay(b, openBuiltIn(b, tracer), workload.newScript(size))
				})
			}
		}
	}
}

func benchmarkPlay(b *testing.B, player trace.Player, script trace.Script) {
	factCount := 0
	for _, step := range script.Steps {
		if step.Report != nil {
			factCount += len(step.Report.Facts)
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := player.Play(b.Context(), []trace.Script{script}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*factCount), "ns/fact")
}
