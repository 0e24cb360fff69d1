package bench

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric"
	"github.com/falsepath/falsepath/fabric/collector"
	"github.com/falsepath/falsepath/replayer"
	"github.com/falsepath/falsepath/trace"
)

// reducerOracle is falsepath's interestingness test for a general-purpose reducer: the selected inputs, without those
// that no longer apply, must fail with the same signature. A repeated candidate, or one without the query, needs no
// replay.
type reducerOracle struct {
	tb         testing.TB
	player     trace.Player
	failure    failure
	cache      map[string]bool // by scenario, so its size is the number of replays
	tests      int             // the number of calls, repeats and invalid candidates included
	inputCount int             // the inputs of the smallest failing candidate
}

func (p *reducerOracle) isFailing(inputIndexes []int) bool {
	p.tests++
	query := p.failure.inputs[len(p.failure.inputs)-1]
	var inputs []events.Input
	for _, i := range inputIndexes {
		inputs = append(inputs, p.failure.inputs[i])
	}
	inputs = collector.Prune(append(inputs, query))
	if len(inputs) == 0 || inputs[len(inputs)-1].ID != query.ID {
		return false
	}
	key := fabric.FormatScenario(inputs)
	if _, known := p.cache[key]; !known {
		results := must(replayer.CollectResults(p.tb.Context(), p.player, collector.Trace(events.Header{}, inputs)))
		p.cache[key] = results[len(results)-1].Signature == p.failure.result.Signature
	}
	if p.cache[key] {
		p.inputCount = min(p.inputCount, len(inputs))
	}
	return p.cache[key]
}

// ddmin is Zeller and Hildebrandt's algorithm: try each of n parts, then each complement, then double n.
func ddmin(p *reducerOracle, items []int) {
	for n := 2; len(items) >= 2; {
		part := func(i int) []int { return items[i*len(items)/n : (i+1)*len(items)/n] }
		rest := func(i int) []int { return slices.Concat(items[:i*len(items)/n], items[(i+1)*len(items)/n:]) }
		if smaller := findFirstFailing(p, n, part); smaller != nil {
			items, n = smaller, 2
		} else if smaller := findFirstFailing(p, n, rest); smaller != nil {
			items, n = smaller, max(n-1, 2)
		} else if n < len(items) {
			n = min(2*n, len(items))
		} else {
			return
		}
	}
}

func findFirstFailing(p *reducerOracle, n int, candidate func(i int) []int) []int {
	for i := range n {
		if p.isFailing(candidate(i)) {
			return candidate(i)
		}
	}
	return nil
}

// runCviseDelta runs cvise-delta on a file with one line for each input. Its test script queries this process over
// loopback.
func runCviseDelta(p *reducerOracle, items []int) {
	listener, dir := must(net.Listen("tcp", "127.0.0.1:0")), p.tb.TempDir()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serveCviseRequest(p, conn)
		}
	}()
	script := fmt.Sprintf("#!/bin/bash\nexec 3<>/dev/tcp/%s\necho $(<case) >&3\nread -r code <&3\nexit $code\n",
		strings.Replace(listener.Addr().String(), ":", "/", 1))
	panicOnError(os.WriteFile(filepath.Join(dir, "test.sh"), []byte(script), 0o700))
	panicOnError(os.WriteFile(filepath.Join(dir, "case"), []byte(strings.ReplaceAll(strings.Trim(fmt.Sprint(items), "[]"), " ", "\n")+"\n"), 0o600))
	cmd := exec.Command("cvise-delta", "--n", "1", "./test.sh", "case")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.tb.Fatalf("cvise-delta, from Debian's cvise: %v: %s", err, out)
	}
	_ = listener.Close()
	<-done
}

func serveCviseRequest(p *reducerOracle, conn net.Conn) {
	defer conn.Close()
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return // cvise-delta has canceled this candidate
	}
	var inputIndexes []int
	for token := range strings.FieldsSeq(line) {
		inputIndexes = append(inputIndexes, must(strconv.Atoi(token)))
	}
	exitCode := 1
	if p.isFailing(inputIndexes) {
		exitCode = 0
	}
	fmt.Fprintln(conn, exitCode)
}
