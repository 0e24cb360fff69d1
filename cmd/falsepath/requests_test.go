package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
	"github.com/falsepath/falsepath/trace/program"
)

// rebootingTracer logs each hello in the table that its setup command creates. If there has been one since the last
// reset, it answers with a false path.
const rebootingTracer = `while read -r request; do
    case $request in
    *'"hello"'*) psql -Xq "$DATABASE_URL" -c "INSERT INTO request VALUES ('hello')"; echo '{"name":"mine","protocol":1,"reboots":true}' ;;
    *'"reset"'*) psql -Xq -c "DELETE FROM request"; echo '{}' ;;
    *'"query"'*) psql -XAt -c "SELECT json_build_object('termination', CASE WHEN count(*) > 0 THEN 'reached' ELSE 'flood' END) FROM request" ;;
    *) echo '{}' ;;
    esac
done`

const floodingTracer = `while read -r request; do
    case $request in
    *'"dsn"'*) exit 1 ;;
    *'"hello"'*) echo '{"name":"mine","protocol":1}' ;;
    *'"query"'*) echo '{"termination":"flood","hops":[{"switch":"a","in":"1"}]}' ;;
    *) echo '{}' ;;
    esac
done`

var requestsScriptPattern = regexp.MustCompile("(?s)`requests.ndjson`:\n\n```sh\n(.*?)```")

// TestRequestsReproduceTheAnswer runs the commands of report.md. The cases share a database name, so they run in turn.
func TestRequestsReproduceTheAnswer(t *testing.T) {
	t.Parallel()
	type testCase struct{ name, command, source, setup, flag, scenario string }
	const twoHosts = "switch a\nhost h1 a\nhost h2 a\n"
	cases := []testCase{
		{name: "no database", command: "sh", source: floodingTracer, flag: "--no-db", scenario: twoHosts + "poll a\nquery h1 h2\n"},
		{name: "setup and reboot", command: "sh", source: rebootingTracer, setup: "psql -Xq -c 'CREATE TABLE request (op text)' # hunter2", scenario: twoHosts + "reboot\nquery h1 h2\n"},
	}
	if withTools {
		starter := string(readTestFile(t, "../internal/starter/python/tracer.py"))
		cases = append(cases, testCase{name: "Python starter", command: "/usr/bin/python3", source: starter,
			scenario: twoHosts + "switch b\nlink a b\npoll a\nmove h2 b\npoll b\nquery h1 h2\n"})
	}
	address, _ := pgtest.StartTCPProxy(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range map[string]string{"tracer": c.source, "case.scenario": c.scenario} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			command := c.command + " " + filepath.Join(dir, "tracer") + " --password hunter2"
			arguments := []string{"minimize", "case.scenario", "--out", "bug", "--workers", "1", "--tracer", "exec:" + command, "--setup=" + c.setup, c.flag}
			environment := append(os.Environ(), "FALSEPATH_DSN=postgres://falsepath:hunter2@"+address+"/postgres")
			runTestCommand(t, dir, environment, "falsepath", slices.DeleteFunc(arguments, func(argument string) bool { return argument == "" })...)

			dir = filepath.Join(dir, "bug")
			markdown := readTestFile(t, filepath.Join(dir, results.MarkdownFile))
			if shared := slices.Concat(markdown, readTestFile(t, filepath.Join(dir, results.RequestsFile))); bytes.Contains(shared, []byte("hunter2")) || bytes.Contains(shared, []byte(address)) {
				t.Errorf("the password or the server is in:\n%s", shared)
			}
			match := requestsScriptPattern.FindSubmatch(markdown)
			if match == nil {
				t.Fatalf("there is no script in:\n%s", markdown)
			}
			script := strings.NewReplacer("SETUP_COMMAND", c.setup, "COMMAND", command).Replace(string(match[1]))
			replies := bytes.TrimSpace(runTestCommand(t, dir, pg.BuildEnvironment(pgtest.DSN(t)), "sh", "-ec", script))
			actual, err := program.ParseReply(trace.Query, replies[bytes.LastIndexByte(replies, '\n')+1:])
			if err != nil {
				t.Fatalf("%v in:\n%s", err, replies)
			}
			finding, err := results.ReadStats(dir)
			if err != nil {
				t.Fatal(err)
			}
			if expected := finding.Result.Answer; actual.Termination != expected.Termination || !slices.Equal(actual.Hops, expected.Hops) {
				t.Errorf("%s gives %+v, expected %+v", script, actual, expected)
			}
		})
	}
}

func readTestFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// runTestCommand runs name in dir, requires exit code 0, and returns its stdout.
func runTestCommand(t *testing.T, dir string, environment []string, name string, arguments ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, environment, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", name, arguments, err, stdout, &stderr)
	}
	return stdout
}
