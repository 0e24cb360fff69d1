package generate_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
)

func TestReadOverwritesOnlyGivenSettings(t *testing.T) {
	actual, expected := generate.DefaultConfig(), generate.DefaultConfig()
	expected.Fabric = generate.Fabric{Shape: new(generate.Ring), Switches: new(5), Blind: new(0.0), ExtraLinks: new(1.0)}
	expected.Probability = map[events.Kind]float64{events.Query: 0.5, events.Skew: 0}
	err := actual.Read(strings.NewReader("[fabric]\nshape = 'ring'\nswitches = 5\nblind = 0.0\nextra_links = 1\n[probability]\nquery = 0.5\nskew = 0\n"))
	if err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v, %v", actual, err)
	}
}

func TestConfigErrors(t *testing.T) {
	for file, expected := range map[string]string{
		"inputs = 5\ninptus = 5":                    `line 2: unknown setting "inptus"`,
		"[fabric]\n\nswitches = ":                   "line 3: toml: ",
		"[fabric]\nswitches = 'many'":               "line 2: the value is of the wrong type",
		"[probability]\npoll = 'often'":             "line 2: the value is of the wrong type",
		"inputs = -1":                               "inputs is -1",
		"inputs = 999999999999":                     "inputs is 999999999999",
		"[fabric]\nswitches = 0":                    "switches is 0",
		"[fabric]\nhosts = 1":                       "hosts is 1",
		"[fabric]\nvlans = 4095":                    "vlans is 4095",
		"[fabric]\nblind = 1.5":                     "blind is 1.5",
		"[fabric]\nextra_links = nan":               "extra_links is NaN",
		"[fabric]\nshape = 'torus'":                 "one of fat-tree, leaf-spine, mesh, random, ring",
		"[fabric]\nstp = 'mst'":                     "one of pvst, cst",
		"[fabric]\nshape = 'mesh'\nswitches = 5000": "the limits are",
		"[fabric]\nswitches = 5000\nhosts = 100000": "the limits are",
		"swarm = false\n[fabric]\nswitches = 7000":  "the limits are",
		"[fabric]\nmlag_pairs = 5":                  "mlag_pairs is 5",
		"[collection]\ntable_polls = 2":             "table_polls is 2",
		"[probability]\nflap = 0.1":                 `"flap"`,
		"[probability]\npoll = -0.1":                "poll is -0.1",
	} {
		config := generate.DefaultConfig()
		if err := config.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: the error is %v, expected one with %q", file, err, expected)
		}
	}
}
