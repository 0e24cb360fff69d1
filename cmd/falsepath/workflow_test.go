package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// readWorkflowScripts returns the `run` steps of each job of the workflow in docs/gate.md.
func readWorkflowScripts(t *testing.T) map[string][]string {
	page, err := os.ReadFile("../../docs/gate.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
		t.Fatal(err)
	}
	scripts := map[string][]string{}
	for name, job := range workflow.Jobs {
		for _, step := range job.Steps {
			scripts[name] = append(scripts[name], step.Run)
		}
	}
	return scripts
}

// TestWorkflowRunsInFreshCheckout runs the workflow's steps, but for those that install software, with two
// short shards and built-in tracers.
func TestWorkflowRunsInFreshCheckout(t *testing.T) {
	t.Parallel()
	scripts := readWorkflowScripts(t)
	installsDriver := regexp.MustCompile(`(?s)apt-get install .*python3-psycopg\b.*exec:/usr/bin/python3 `)
	if !installsDriver.MatchString(strings.Join(scripts["fuzz"], "\n")) {
		t.Error("the fuzz job does not install psycopg for the interpreter that runs the tracer")
	}
	runJob := func(job, directory, shard string) {
		replacer := strings.NewReplacer("${{ github.run_number }}", "1", "${{ matrix.shard }}/4", shard+"/2",
			"--duration 1h", "--trials 4 --inputs 200 --switches 2", "'exec:/usr/bin/python3 tracer.py'", "guarded",
			"--duration 5m", "--trials 4", "'exec:/usr/bin/python3 base/tracer.py'", "guarded")
		for _, script := range scripts[job] {
			if strings.Contains(script, " install ") {
				continue
			}
			command := exec.CommandContext(t.Context(), "sh", "-ec", replacer.Replace(script))
			command.Dir = directory
			command.Env = append(os.Environ(), "FALSEPATH_DSN="+pgtest.DSN(t))
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", script, err, output)
			}
		}
	}
	gateCheckout := t.TempDir()
	runJob("gate", gateCheckout, "")
	if _, err := os.Stat(filepath.Join(gateCheckout, "gate", "junit.xml")); err != nil {
		t.Error(err)
	}
	mergeDirectory := t.TempDir()
	for _, shard := range []string{"1", "2"} {
		checkout := t.TempDir()
		runJob("fuzz", checkout, shard)
		if err := os.Rename(filepath.Join(checkout, "shard"), filepath.Join(mergeDirectory, "shard-"+shard)); err != nil {
			t.Fatal(err)
		}
	}
	runJob("merge", mergeDirectory, "")
	if _, err := os.Stat(filepath.Join(mergeDirectory, "night", "junit.xml")); err != nil {
		t.Error(err)
	}
}
