package main_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/trace/device/fleet"
)

const servedScenario = `switch a
switch b
link a:1 b:1
host h1 a:2
host h2 a:3
poll a
@10s link a:4 b:4
poll a
query h1 h2
`

func writeTemporaryFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// startServe runs falsepath serve --json, and returns the endpoints in its ready line.
func startServe(t *testing.T, args ...string) (*childProcess, []fleet.Endpoint) {
	c := startFalsepath(t, append([]string{"serve", "--json"}, args...)...).waitForOutput("}]}\n")
	var listing fleet.Listing
	requireNoError(t, json.Unmarshal([]byte(c.output.String()), &listing))
	if strings.Count(c.output.String(), "\n") != 1 {
		t.Errorf("the output is not one line:\n%s", &c.output)
	}
	return c, listing.Switches
}

func countNeighbors(t *testing.T, endpoint fleet.Endpoint) int {
	const lldpRemSysName = ".1.0.8802.1.1.2.1.4.1.1.9"
	client := &gosnmp.GoSNMP{
		Target: endpoint.Address.String(), Port: endpoint.SNMPPort, Community: endpoint.Community,
		Version: gosnmp.Version2c, Timeout: time.Second, Retries: 60,
	}
	requireNoError(t, client.Connect())
	defer client.Conn.Close()
	neighbors, err := client.BulkWalkAll(lldpRemSysName)
	requireNoError(t, err)
	return len(neighbors)
}

func TestServeAnswersUntilSignal(t *testing.T) {
	t.Parallel()
	path := filepath.Join(writeTemporaryFiles(t, map[string]string{"x.scenario": servedScenario}), "x.scenario")

	c, endpoints := startServe(t, path, "--upto", "9s")
	if e := endpoints[0]; len(endpoints) != 2 || e.Name != "a" || e.Address.String() != "127.0.0.1" || countNeighbors(t, e) != 1 {
		t.Errorf("got the endpoints %+v, or the wrong neighbors", endpoints)
	}
	port := strconv.Itoa(int(endpoints[0].SNMPPort))
	startFalsepath(t, "serve", path, "--snmp-port", port).waitForExit(2).waitForOutput("switch a at 127.0.0.1:" + port + ": address already in use")
	c.sendSignal(syscall.SIGTERM).waitForExit(0)

	block, err := fleet.ReserveAddressBlock()
	requireNoError(t, err)
	defer block.Release()
	c, endpoints = startServe(t, path, "--speed", "100", "--address", block.Prefix.String(), "--snmp-port", "16162")
	if e := endpoints[1]; e.Address != block.Prefix.Addr().Next().Next() || e.SNMPPort != 16162 {
		t.Errorf("got the endpoints %+v", endpoints)
	}
	waitUntil(t, "the second poll", func() bool { return countNeighbors(t, endpoints[0]) == 2 })
	c.sendSignal(syscall.SIGINT).waitForExit(0)

	for _, flag := range []string{"--speed=0", "--speed=NaN", "--address=localhost", "--community=", "--upto=99"} {
		startFalsepath(t, "serve", path, flag).waitForExit(2)
	}
}

func TestKillLeavesNoCollectorProcessOrFile(t *testing.T) {
	t.Parallel()
	dir := writeTemporaryFiles(t, map[string]string{
		"x.scenario": servedScenario,
		"collector.toml": `timeout = "10m"
[snmp]
[commands]
start = "sleep 600 & sleep 600"
poll = "touch polling; sleep 600"
query = "false"`,
	})
	c := startFalsepath(t, "replay", filepath.Join(dir, "x.scenario"), "--tracer", dir)
	waitUntil(t, "the poll command", func() bool { return c.hasEnded() || fileExists(filepath.Join(dir, "polling")) })
	c.sendSignal(syscall.SIGKILL).waitForExit(exitKilled)
}

func TestCollectorThatNeverPollsIsNoFinding(t *testing.T) {
	t.Parallel()
	dir := writeTemporaryFiles(t, map[string]string{"collector.toml": "[snmp]\n[commands]\npoll = 'true'\nquery = 'false'"})
	startFalsepath(t, "fuzz", "--tracer", dir, "--seed", "1", "--out", t.TempDir()).waitForExit(2).waitForOutput("sent no SNMPv2c request")
}
