package generate_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/fabric/generate"
)

// FuzzConfig checks that each configuration that Read accepts can be encoded as JSON and yields a valid history.
func FuzzConfig(f *testing.F) {
	f.Add("\uFEFFinputs = 20\r\nswarm = false\r\n[probability]\r\n\tmove = 0.25\r\n\tquery = 0.5 # often\r\n")
	f.Add("[fabric]\nshape = 'ring'\nswitches = 4\nhosts = 3\nvlans = 2\nextra_links = 0.1\nmulti_host_ports = 1\nblind = 0.25\nstp = 'cst'\n")
	f.Fuzz(func(t *testing.T, text string) {
		config := generate.DefaultConfig()
		if config.Read(strings.NewReader(text)) != nil {
			return
		}
		if _, err := json.Marshal(config); err != nil {
			t.Fatal(err)
		}
		config.Inputs = min(config.Inputs, 20)
		remainingEvents := 200
		for _, err := range generate.Trace(&config, 1).Events {
			if err != nil {
				t.Fatal(err)
			}
			remainingEvents--
			if remainingEvents == 0 {
				break
			}
		}
	})
}
