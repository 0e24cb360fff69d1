package collector

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// checkAccepted checks that d has a source of reports, and that a worker receives it unchanged.
func checkAccepted(t *testing.T, d Directory) {
	var received Directory
	encoded, err := json.Marshal(d)
	if err == nil {
		err = json.Unmarshal(encoded, &received)
	}
	if err != nil || !reflect.DeepEqual(received, d) || d.Limits.NoPoll && d.Limits.NoStream || d.Timeout < 0 {
		t.Fatalf("accepted %+v, which is decoded as %+v (%v)", d, received, err)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("timeout = '60s'\nkeep_database = true\n[snmp]\nport = 161\ncommunity = 'c'\nobject_id = '1.3.6.1'\n[limits]\nreboots = true\n[commands]\nserver = 'a'\n")
	f.Add("gnmi = {port = 9339}\ncommands.start = 'a'\ncommands.marker = \"b\"\ncommands.query = '''c'''\nlimits.wall_clock = false\n")
	dir := f.TempDir()
	path := filepath.Join(dir, ConfigFile)
	f.Fuzz(func(t *testing.T, text string) {
		_ = os.Remove(path) // a new file is much faster than one rewritten
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if d, err := Read(dir); err == nil {
			checkAccepted(t, d)
		} else if !strings.Contains(err.Error(), path) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}

func FuzzHelloReply(f *testing.F) {
	f.Add([]byte(`{"name":"x","protocol":1,"snmp":{"port":161,"community":"c","object_id":"1.3"},"gnmi":{},"lag":true,"wall_clock":false}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if d, err := parseHelloReply(line, "server"); err == nil {
			checkAccepted(t, d)
		}
	})
}
