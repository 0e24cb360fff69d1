package generate

import (
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/collector"
)

// newWatchingGenerator returns a generator on two linked switches that have reported, and that watches h1 on a and h2 on b.
// apply emits an input a second after the previous one.
func newWatchingGenerator(t *testing.T) (g *generator, apply func(in events.Input)) {
	g = newGenerator(&Config{}, 1, 0)
	g.simulator = collector.New()
	g.network = g.simulator.Network()
	g.hasWatchList = true
	g.yield = func(e events.Event, _ error) bool {
		if e.Arrival != nil {
			g.recordArrival(e.Arrival)
		}
		return true
	}
	apply = func(in events.Input) {
		t.Helper()
		g.nextMeta.Time += events.Second
		if !g.emitInput(in) {
			t.Fatalf("%v is inapplicable", in)
		}
		for _, pair := range g.watchList {
			g.updatePaths(pair)
		}
	}
	apply(events.Input{Kind: events.Switch, Switch: "a"})
	apply(events.Input{Kind: events.Switch, Switch: "b"})
	apply(events.Input{Kind: events.Link, Switch: "a", Port: "1", Peer: "b", PeerPort: "1"})
	apply(events.Input{Kind: events.Host, Host: "h1", Switch: "a", Port: "2"})
	apply(events.Input{Kind: events.Host, Host: "h2", Switch: "b", Port: "2"})
	apply(newPoll("a"))
	apply(newPoll("b"))
	g.watchPair(0, 1)
	return g, apply
}

func newPoll(switchName string) events.Input {
	return events.Input{Kind: events.Poll, Switch: switchName}
}

func TestScoreFollowsTheReports(t *testing.T) {
	move := events.Input{Kind: events.Move, Host: "h2", Switch: "a", Port: "3"}
	down := events.Input{Kind: events.Down, Switch: "a", Port: "1", Peer: "b", PeerPort: "1"}
	hold := events.Input{Kind: events.Hold, Switch: "a", Source: events.Polled}
	release := events.Input{Kind: events.Release, Switch: "a", Source: events.Polled, Option: events.Reversed}
	for name, c := range map[string]struct {
		inputs           []events.Input
		delay            events.Time
		hasPositiveScore bool
	}{
		"a confirmed path":                {hasPositiveScore: true},
		"an expired confirmation":         {delay: confirmationMaxAge},
		"an unreported failure":           {inputs: []events.Input{down}},
		"a reported failure":              {inputs: []events.Input{down, newPoll("b")}, hasPositiveScore: true},
		"an unreported move":              {inputs: []events.Input{move}},
		"a reported move":                 {inputs: []events.Input{move, newPoll("a")}, hasPositiveScore: true},
		"a held report":                   {inputs: []events.Input{hold, down, newPoll("a")}},
		"an older report that comes last": {inputs: []events.Input{hold, newPoll("a"), down, newPoll("a"), release}, hasPositiveScore: true},
	} {
		g, apply := newWatchingGenerator(t)
		for _, in := range c.inputs {
			apply(in)
		}
		g.nextMeta.Time += c.delay
		if _, score := g.chooseWatchedQuery(); score > 0 != c.hasPositiveScore {
			t.Errorf("%s: the score is %v", name, score)
		}
	}
}

func TestRepeatedQueryHasALowerScore(t *testing.T) {
	g, apply := newWatchingGenerator(t)
	pair := g.watchList[0]
	apply(g.newQuery(watchedQuery{pair, forward}.recordQuery(g.nextMeta.ID.Input)))
	apply(newPoll("a"))
	if scores := pair.scoreQueries(g.nextMeta.Time); scores[forward] <= 0 || scores[forward] > scores[backward]/10 {
		t.Errorf("the scores are %v forward and %v backward", scores[forward], scores[backward])
	}
}

func TestOutdatedSwitchesAreThoseThatHaveNotReportedAChange(t *testing.T) {
	g, apply := newWatchingGenerator(t)
	apply(events.Input{Kind: events.Down, Switch: "a", Port: "1", Peer: "b", PeerPort: "1"})
	apply(newPoll("a"))
	if outdated := g.listOutdatedSwitches(); len(outdated) != 1 || g.switchNames[outdated[0]] != "b" {
		t.Errorf("the outdated switches are %v, expected only b", outdated)
	}
}
