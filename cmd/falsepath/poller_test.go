package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/trace/device/fleet"
)

// runPoller is an exec: tracer, or the server command of a collector, in which case it reads sysName for each poll. It stores
// nothing, so it misses every path.
func runPoller() {
	replies := map[string]string{"hello": `{"name":"poller","protocol":1}`, "query": `{"termination":"no_source"}`}
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		var request struct {
			Op     string
			Device fleet.Endpoint
		}
		err := decoder.Decode(&request)
		if err == nil && request.Op == "poll" {
			err = readSystemName(request.Device)
		}
		if err == nil {
			_, err = os.Stdout.WriteString(cmp.Or(replies[request.Op], "{}") + "\n")
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// readSystemName ignores an error of the request itself, which a history may ask for.
func readSystemName(device fleet.Endpoint) error {
	client := &gosnmp.GoSNMP{Target: device.Address.String(), Port: device.SNMPPort, Community: device.Community, Version: gosnmp.Version2c, Timeout: time.Minute}
	if err := client.Connect(); err != nil {
		return err
	}
	_, _ = client.Get([]string{".1.3.6.1.2.1.1.5.0"})
	return client.Close()
}
