package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var (
	guideBlockPattern = regexp.MustCompile("(?s)```(console|diff)\n(.*?)```")
	guideExitPattern  = regexp.MustCompile(`# exits (\d+)$`)
	guideDSNPattern   = regexp.MustCompile(`--dsn \S+`)
)

// TestCommandsOfTracerGuide runs the commands of docs/your-own-tracer.md, checks their output, and applies its diffs.
func TestCommandsOfTracerGuide(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../docs/your-own-tracer.md")
	if err != nil {
		t.Fatal(err)
	}
	address, _ := pgtest.StartTCPProxy(t)
	text := guideDSNPattern.ReplaceAllString(string(guide), "--dsn postgres://falsepath:secret@"+address+"/postgres")
	if !withTools {
		text, _, _ = strings.Cut(text, "## As a program")
	}
	dir, blocks := t.TempDir(), guideBlockPattern.FindAllStringSubmatch(text, -1)
	if len(blocks) < 4 {
		t.Fatalf("the guide has only %d blocks", len(blocks))
	}
	for _, block := range blocks {
		if block[1] == "diff" {
			applyGuideDiff(t, dir, block[2])
			continue
		}
		for _, entry := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, expectedOutput, _ := strings.Cut(entry, "\n")
			runGuideCommand(t, dir, command, expectedOutput)
		}
	}
}

// runGuideCommand checks that the output has the lines of expectedOutput, in order. "..." matches any text.
func runGuideCommand(t *testing.T, dir, command, expectedOutput string) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "FALSEPATH_DSN="+pgtest.DSN(t))
	output, _ := cmd.CombinedOutput()
	code := cmp.Or(guideExitPattern.ReplaceAllString(guideExitPattern.FindString(command), "$1"), "0")
	pattern := strings.NewReplacer(`\.\.\.`, `.*`, "\n", `\n(?:.*\n)*`).Replace(regexp.QuoteMeta(strings.TrimSpace(expectedOutput)))
	if strconv.Itoa(cmd.ProcessState.ExitCode()) != code || !regexp.MustCompile("(?m)^"+pattern+"$").Match(output) {
		t.Fatalf("$ %s\n%s%v; the guide has exit code %s and:\n%s", command, output, cmd.ProcessState, code, expectedOutput)
	}
}

func applyGuideDiff(t *testing.T, dir, diff string) {
	name, hunk, _ := strings.Cut(strings.TrimPrefix(diff, "--- "), "\n")
	var before, after string
	for line := range strings.Lines(hunk) {
		after += line[1:]
		if line[0] != '+' {
			before += line[1:]
		}
	}
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil || strings.Count(string(text), before) != 1 {
		t.Fatalf("the diff does not apply to %s (%v):\n%s", name, err, hunk)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(text), before, after, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
}
