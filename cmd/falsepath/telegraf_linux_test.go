//go:build tools

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/cmd/internal/starter"
)

// The tests in this file need the Telegraf of .ci/telegraf.mod on PATH. waitForExit checks that no process remains.

// writeTelegrafStarter returns the directory of a new Telegraf starter.
func writeTelegrafStarter(t *testing.T) string {
	_, err := exec.LookPath("telegraf")
	requireNoError(t, err)
	directory := filepath.Join(t.TempDir(), "tracer")
	startFalsepath(t, "init", directory, "--lang", "telegraf").waitForExit(0)
	return directory
}

func TestTelegrafStarterPassesCheckTracer(t *testing.T) {
	t.Parallel()
	startFalsepath(t, "check-tracer", "--tracer", writeTelegrafStarter(t)).waitForExit(0).waitForOutput("ok   a delete")
}

func TestTelegrafFailureIsFoundAndMinimized(t *testing.T) {
	t.Parallel()
	tracer := writeTelegrafStarter(t)
	outputDirectory := t.TempDir()
	startFalsepath(t, "fuzz", "--tracer", tracer, "--config", filepath.Join(tracer, starter.ConfigFile),
		"--seed", "1", "--trials", "100", "--workers", "2", "--out", outputDirectory).waitForExit(1)

	findings := readResults(t, outputDirectory).Findings.Findings
	if len(findings) == 0 {
		t.Fatal("fuzz saved no finding")
	}
	finding := findings[0]
	if !strings.HasPrefix(finding.Signature, "false_") || !finding.Verified || !finding.Minimal || finding.InputsAfter > finding.InputsBefore/3 {
		t.Fatalf("expected a verified, minimal false_path or false_negative with at most a third of the inputs: %+v", finding)
	}
	// A tracer that is given the same reports as rows does not fail, so the failure is between the wire and the rows.
	startFalsepath(t, "replay", writeScenario(t, finding.Scenario), "--tracer", "guarded").waitForExit(0)
}

func writeScenario(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "case.scenario")
	requireNoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// TestTelegrafDocumentedFailures replays each failure with and without the one line that causes it.
func TestTelegrafDocumentedFailures(t *testing.T) {
	t.Parallel()
	tracer := writeTelegrafStarter(t)
	const fabric = "switch a\nhost h1 a:1\nhost h2 a:2\nhost h3 a:2\n"
	for _, test := range []struct{ history, cause, signature string }{
		// Telegraf emits the deletes of a notification after its updates.
		{"profile a replace\nsubscribe a\nmove h2 a:3\n", "profile a replace\n", "false_negative/flood"},
		// Telegraf emits nothing for sync_response, so a row that a later dump omits is never deleted.
		{"subscribe a\ndisconnect a\ndetach h2\nsubscribe a\n", "disconnect a\n", "false_path/no_path/dst/superseded"},
	} {
		scenario := fabric + test.history + "query h1 h2\n"
		startFalsepath(t, "replay", writeScenario(t, scenario), "--tracer", tracer).waitForExit(1).waitForOutput(test.signature)
		control := strings.Replace(scenario, test.cause, "", 1)
		startFalsepath(t, "replay", writeScenario(t, control), "--tracer", tracer).waitForExit(0)
	}
}
