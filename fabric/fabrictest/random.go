package fabrictest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
)

// productions is a grammar of scenario lines: it maps each nonterminal to its alternatives.
var productions = map[string][]string{
	"LINE": {
		"switch SWITCH", "link END END", "link END END", "host HOST END VLAN", "root SWITCH VLAN", "down END END", "up END END",
		"down SWITCH SWITCH", "up SWITCH SWITCH", "move HOST END", "move HOST END", "detach HOST", "OUTAGE SWITCH",
		"poll SWITCH", "poll SWITCH", "poll SWITCH", "poll SWITCH truncate COUNT", "subscribe SWITCH", "subscribe SWITCH",
		"disconnect SWITCH", "hold SWITCH SOURCE", "release SWITCH SOURCE ORDER", "release SWITCH SOURCE ORDER",
		"lose SWITCH SOURCE DELETES", "restore SWITCH SOURCE", "restore SWITCH SOURCE", "skew SWITCH SKEW",
		"query HOST HOST", "query HOST HOST", "query HOST HOST at 0s",
		"link END END lag BUNDLE", "link a c lag BUNDLE", "MUTING SWITCH END", "heartbeat SWITCH", "backdate SWITCH",
	},
	"MODEL2LINE": {
		"LINE", "LINE", "LINE", "LINE", "LINE", "LINE", "LINE", "LINE", "FEATURE", "FEATURE", "FEATURE", "FEATURE", "FEATURE",
		"send HOST HOST", "send h3 HOST", "poll SWITCH", "query HOST HOST",
	},
	"FEATURE": {
		"switch e blind", "mlag SWITCH SWITCH", "link PEER SWITCH lag BUNDLE", "link PEER b lag po2", "link c a", "down c a", "up c a",
		"link END hub", "link SWITCH hub", "down SWITCH hub", "up SWITCH hub", "OUTAGE hub", "link END hub:PORT",
		"host HOST END VLAN HOSTFLAG", "move HOST END dual", "move HOST PEER dual", "endpoint phone SWITCH:PORT",
		"allow SWITCH:PORT VLANSET", "allow SWITCH:PORT VLANSET", "allow PEER:po2 VLANSET", "age SWITCH", "memberstp SWITCH",
		"poll SWITCH tables TABLES", "poll SWITCH tables TABLES",
	},
	"MODEL2FABRIC": {
		"switch b; switch hub unmanaged; mlag c a; link c b lag po2; link a b lag po2; host h3 b silent; host h4 c dual",
		"switch b; switch hub unmanaged; link a hub; link b hub; link c hub; host h3 b silent; host h4 d tagged",
		"switch b; switch e; switch hub unmanaged; mlag a c; mlag b e; link b e; link a b lag po2; link c e lag po2; link a e lag po2; host h3 e dual silent",
	},
	"PEER":     {"a", "c"},
	"HOSTFLAG": {"dual", "tagged", "silent", "dual silent", "silent tagged"},
	"VLANSET":  {"all", "none", "1", "9-10", "1,10"},
	"TABLES":   {"mac", "mac", "lldp,mac", "port,stp", "lag,mlag"},
	"SWITCH":   {"a", "b", "c", "d", "e"},
	"HOST":     {"h1", "h2", "h3", "h4"},
	"END":      {"SWITCH", "SWITCH:PORT", "SWITCH:PORT"},
	"PORT":     {"1", "2", "3", "4", "9", "10", "po1"},
	"BUNDLE":   {"po1", "po2", "po1:po2"},
	"MUTING":   {"mute", "mute", "unmute"},
	"VLAN":     {"", "", "", "vlan 1", "vlan 9", "vlan 10"},
	"OUTAGE":   {"crash", "restart", "restart", "restart"},
	"COUNT":    {"0", "3", "9", "20", "999"},
	"SOURCE":   {"stream", "poll"},
	"ORDER":    {"", "reversed", "twice", "coalesced"},
	"DELETES":  {"", "deletes"},
	"SKEW":     {"0s", "0s", "0s", "1s", "-1s", "-5s", "20s", "-300s"},
}

// expandSymbols replaces each nonterminal in template by a random alternative, recursively.
func expandSymbols(random *rand.Rand, template string) string {
	for _, token := range strings.FieldsFunc(template, func(c rune) bool { return c == ' ' || c == ':' }) {
		if alternatives := productions[token]; alternatives != nil {
			template = strings.Replace(template, token, expandSymbols(random, alternatives[random.IntN(len(alternatives))]), 1)
		}
	}
	return template
}

// GenerateRandomInputs returns a small fabric followed by inputCount random inputs over a few names, regardless of the state of
// the network. It covers what the generator avoids: repeated inputs, omitted ports, hosts attached to trunk ports and
// undeclared names. Many inputs have the same time. An even seed gives inputs of model 1 only.
func GenerateRandomInputs(t testing.TB, seed uint64, inputCount int) []events.Input {
	random := rand.New(rand.NewPCG(seed, 0))
	lines := "switch c; switch a; switch d; link c a; link a d; host h1 c; host h2 d;"
	if seed%2 == 0 {
		lines += strings.Repeat("LINE;", inputCount)
	} else {
		lines += "MODEL2FABRIC;" + strings.Repeat("MODEL2LINE;", inputCount)
	}
	var text strings.Builder
	for line := range strings.SplitSeq(lines, ";") {
		text.WriteString(expandSymbols(random, line) + "\n")
	}
	inputs := ParseScenario(t, text.String())
	now := events.Time(0)
	for i := range inputs {
		now += events.Time(random.IntN(2)) * events.Second
		if random.IntN(100) == 0 {
			now += 295 * events.Second
		}
		inputs[i].Time = now
		if inputs[i].Option == events.At {
			inputs[i].Operand = int64(now - events.Time(random.IntN(20)-1)*events.Second)
		}
	}
	return inputs
}

// FilterApplicable returns, unmodified, those of inputs that apply to the network and that limits supports.
func FilterApplicable(inputs []events.Input, limits events.Limits) []events.Input {
	network := fabric.New()
	return slices.DeleteFunc(slices.Clone(inputs), func(in events.Input) bool {
		if !limits.SupportsInput(&in) {
			return true
		}
		_, err := network.Apply(&in)
		return err != nil
	})
}
