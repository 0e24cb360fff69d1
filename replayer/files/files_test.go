package files_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/codec"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/replayer/files"
)

var extensions = []string{".trace", ".jsonl", ".scenario"}

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// generateTrace returns a history that may contain every kind of input.
func generateTrace(inputs int, seed uint64) events.Trace {
	limits := events.NewModelLimits(events.ModelVersion)
	t := generate.Trace(&generate.Config{Inputs: inputs, Swarm: true, Limits: limits}, seed)
	t.Tracer = "guarded"
	t.Rules = events.Rules{FailOn: []events.Verdict{events.StalePath}, Checks: []string{"exact_ports"}, MaxAge: 1500}
	return t
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	requireNoError(tb, err)
	return data
}

func writeFile(tb testing.TB, path string, data []byte) string {
	tb.Helper()
	_ = os.Remove(path) // many file systems wait for the disk when a file is rewritten in place
	requireNoError(tb, os.WriteFile(path, data, 0o666))
	return path
}

func saveTrace(tb testing.TB, extension string, t events.Trace) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "saved"+extension)
	requireNoError(tb, files.Write(path, t))
	return path
}

func openTrace(tb testing.TB, path string) events.Trace {
	tb.Helper()
	t, err := files.Open(path)
	requireNoError(tb, err)
	return t
}

func readEvents(tb testing.TB, t events.Trace) []events.Event {
	tb.Helper()
	history, err := t.ReadEvents()
	requireNoError(tb, err)
	return history
}

// encodeJSONL returns t as .jsonl, which can be compared line by line.
func encodeJSONL(tb testing.TB, t events.Trace) string {
	tb.Helper()
	var text strings.Builder
	requireNoError(tb, codec.WriteJSONL(&text, t))
	return text.String()
}

func requireSameText(tb testing.TB, label, actual, expected string) {
	tb.Helper()
	actualLines, expectedLines := strings.Split(actual+"\n", "\n"), strings.Split(expected+"\n", "\n")
	for i := range min(len(actualLines), len(expectedLines)) {
		if actualLines[i] != expectedLines[i] {
			tb.Fatalf("%s: line %d is\n%.600s, expected\n%.600s", label, i+1, actualLines[i], expectedLines[i])
		}
	}
}

// requireReadError reads the whole file at path, and returns the error, which must be one line that names the file.
func requireReadError(tb testing.TB, path string) string {
	tb.Helper()
	t, err := files.Open(path)
	if err == nil {
		_, err = t.ReadEvents()
	}
	if !errors.Is(err, events.ErrBadInput) || !strings.HasPrefix(err.Error(), path+": ") || strings.Contains(err.Error(), "\n") {
		tb.Fatalf("%s, of %d bytes, is not rejected in one line: %v", path, len(readFile(tb, path)), err)
	}
	return err.Error()
}

func TestGeneratedHistoriesRoundTripInEveryFormat(t *testing.T) {
	for seed := range uint64(6) {
		original := generateTrace(200, seed)
		for _, extension := range extensions {
			reloaded, expected := openTrace(t, saveTrace(t, extension, original)), original
			if extension == ".scenario" {
				// A scenario's inventory has only the switches that it declares, and its host lines omit VLAN 1.
				inputs, err := original.ReadInputs()
				requireNoError(t, err)
				expected.Switches = events.ListSwitches(inputs)
				reloaded, expected = withHostVLANs(t, reloaded), withHostVLANs(t, expected)
			}
			requireSameText(t, "seed "+strconv.FormatUint(seed, 10)+extension, encodeJSONL(t, reloaded), encodeJSONL(t, expected))
		}
	}
}

func withHostVLANs(tb testing.TB, t events.Trace) events.Trace {
	history := readEvents(tb, t)
	for _, e := range history {
		if e.Input != nil && e.Input.Kind == events.Host {
			e.Input.VLAN = max(e.Input.VLAN, 1)
		}
	}
	return events.Trace{Header: t.Header, Events: events.NewStream(history)}
}

func TestSeedDeterminesFileContents(t *testing.T) {
	for _, extension := range extensions {
		encodeSeed := func(seed uint64) []byte { return readFile(t, saveTrace(t, extension, generateTrace(200, seed))) }
		for seed := range uint64(2) {
			if first := encodeSeed(seed); !bytes.Equal(first, encodeSeed(seed)) || bytes.Equal(first, encodeSeed(seed+1)) {
				t.Errorf("%s: seed %d does not determine a distinct file", extension, seed)
			}
		}
	}
}

// The files of each format version must never change, because users have recordings in that format.
func TestGoldenFilesAreEqualInEveryEncoding(t *testing.T) {
	for version := 1; version <= events.FormatVersion; version++ {
		dir := "testdata/format" + strconv.Itoa(version)
		paths, err := filepath.Glob(dir + "/*.trace")
		if err != nil || len(paths) < 2 {
			t.Fatalf("%s has the traces %q (%v)", dir, paths, err)
		}
		for _, path := range paths {
			name := strings.TrimSuffix(path, ".trace")
			binary, text := openTrace(t, name+".trace"), openTrace(t, name+".jsonl")
			if !reflect.DeepEqual(binary.Header, text.Header) || !reflect.DeepEqual(readEvents(t, binary), readEvents(t, text)) {
				t.Errorf("%s.trace and .jsonl differ", name)
			}
		}
		formatScenario := func(name string) string {
			return string(readFile(t, saveTrace(t, ".scenario", openTrace(t, dir+name))))
		}
		requireSameText(t, dir+"/simulated.scenario", formatScenario("/simulated.scenario"), formatScenario("/simulated.trace"))
	}
}

// If this fails, the encoding has changed: raise events.FormatVersion, and add a directory of files for it.
func TestCurrentFormatMatchesGoldenFiles(t *testing.T) {
	paths, err := files.ExpandPaths("testdata/format" + strconv.Itoa(events.FormatVersion))
	requireNoError(t, err)
	for _, path := range paths {
		source := openTrace(t, strings.TrimSuffix(path, filepath.Ext(path))+".jsonl")
		requireSameText(t, path, string(readFile(t, saveTrace(t, filepath.Ext(path), source))), string(readFile(t, path)))
	}
}

// An output directory of minimize resumes only if its input still has the digest that the directory stores.
func TestDigestIsThatOfFormat2(t *testing.T) {
	digest, err := codec.DigestTrace(openTrace(t, "testdata/format3/simulated.trace"))
	requireNoError(t, err)
	if expected := fmt.Sprintf("%x", sha256.Sum256(readFile(t, "testdata/format2/simulated.trace"))); digest != expected {
		t.Errorf("the digest is %s, expected %s", digest, expected)
	}
}

func TestEveryTruncationIsRejected(t *testing.T) {
	for _, name := range []string{"simulated.trace", "imported.jsonl"} {
		data, path := readFile(t, "testdata/format1/"+name), filepath.Join(t.TempDir(), name)
		for n := range len(bytes.TrimSuffix(data, []byte("\n"))) {
			if message := requireReadError(t, writeFile(t, path, data[:n])); !strings.Contains(message, "the file is truncated") {
				t.Fatalf("truncated to %d bytes: %s", n, message)
			}
		}
	}
}

func TestEveryCorruptedByteIsRejected(t *testing.T) {
	data, path := readFile(t, "testdata/format1/simulated.trace"), filepath.Join(t.TempDir(), "flipped.trace")
	for i := range data {
		for _, bits := range []byte{1 << (i % 8), 0xff} {
			data[i] ^= bits
			requireReadError(t, writeFile(t, path, data))
			data[i] ^= bits
		}
	}
}

func TestSalvageKeepsCompleteEventsOfTruncatedFile(t *testing.T) {
	original := generateTrace(2000, 1)
	history := readEvents(t, original)
	for _, extension := range []string{".trace", ".jsonl"} {
		path, before := saveTrace(t, extension, original), 0
		data := readFile(t, path)
		for _, n := range []int{len(data) / 2, len(data) * 3 / 4, len(data) - 2} {
			var cause error
			salvaged := files.Salvage(openTrace(t, writeFile(t, path, data[:n])), func(err error) { cause = err })
			kept := len(readEvents(t, salvaged))
			requireSameText(t, path, encodeJSONL(t, salvaged), encodeJSONL(t, events.Trace{Header: original.Header, Events: events.NewStream(history[:kept])}))
			if kept <= before || !errors.Is(cause, codec.ErrTruncated) {
				t.Errorf("%s truncated to %d bytes: %d events, after %d from a shorter file; the error is %v", extension, n, kept, before, cause)
			}
			before = kept
		}
		if before != len(history) {
			t.Errorf("%s without its end marker gives %d of %d events", extension, before, len(history))
		}
	}
}

func TestEventsAreValidatedAgainstHeaderAndPredecessors(t *testing.T) {
	golden := string(readFile(t, "testdata/format1/simulated.jsonl"))
	for _, c := range []struct{ old, new, expected string }{
		{`"switches":["a",`, `"switches":["a","a",`, "line 1: the header lists the switch a twice"},
		{`"switches":["a",`, `"switches":[`, "line 2: event 0: the header does not list the switch a"},
		{`"switch":"a","source":"poll"`, `"switch":"z","source":"poll"`, "line 10: event 7.0: the header does not list the switch z"},
		{`"kind":"poll","switch":"a"`, `"kind":"poll","switch":"z"`, "line 9: event 7: there is no switch z"},
		{`"kind":"switch","switch":"a"`, `"kind":"switch","switch":"a","option":"unmanaged"`, "line 2: event 0: the header declares model 1, but this input needs the capability shared_segments"},
		{`"id":"1",`, `"id":"0",`, "line 3: event 0 occurs twice"},
		{`"parents":["0","1"]`, `"parents":["0","9"]`, "line 4: event 2 has the parent 9, which does not come before it"},
	} {
		path := writeFile(t, filepath.Join(t.TempDir(), "edited.jsonl"), []byte(strings.Replace(golden, c.old, c.new, 1)))
		if message := requireReadError(t, path); !strings.Contains(message, c.expected) {
			t.Errorf("got %s, expected %s", message, c.expected)
		}
	}
}

func TestOpenValidatesWholeScenario(t *testing.T) {
	var tooMany strings.Builder
	for i := range events.MaxSwitches + 1 {
		tooMany.WriteString("switch s" + strconv.Itoa(i) + "\n")
	}
	for text, expected := range map[string]string{
		"# nothing\n":                   "it declares no switch",
		"switch a\n\npoll b":            "line 3: there is no switch b: declare it first",
		"@5s switch a\n@4s poll a":      "line 2: the time goes back, from 5s to 4s",
		"switch a\nswitch b\ndown a b ": "line 3: there is no link from a to b",
		tooMany.String():                "line 100001: this switch is one more than the limit of 100000",
	} {
		_, err := files.Open(writeFile(t, filepath.Join(t.TempDir(), "bad.scenario"), []byte(text)))
		if !errors.Is(err, events.ErrBadInput) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q: got %v, expected %s", text, err, expected)
		}
	}
}

func TestFailedWritePreservesExistingFile(t *testing.T) {
	dir := t.TempDir()
	path := writeFile(t, filepath.Join(dir, "kept.trace"), []byte("before"))
	err := files.Create(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return syscall.ENOSPC
	})
	entries, _ := os.ReadDir(dir)
	if !errors.Is(err, syscall.ENOSPC) || errors.Is(err, events.ErrBadInput) || string(readFile(t, path)) != "before" || len(entries) != 1 {
		t.Errorf("the error is %v, and the directory has %v", err, entries)
	}
}

func TestNamedPipeIsRejectedWithoutBlocking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe.trace")
	requireNoError(t, syscall.Mkfifo(path, 0o600))
	_, readErr := files.Open(path)
	if writeErr := files.Write(path, generateTrace(1, 1)); !errors.Is(readErr, events.ErrBadInput) || !errors.Is(writeErr, events.ErrBadInput) {
		t.Errorf("reading gives %v, and writing %v", readErr, writeErr)
	}
}

func TestExpandPathsFindsTracesInDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, errors.Join(os.MkdirAll("runs/b", 0o777), os.Mkdir("empty", 0o777)))
	for _, name := range []string{"runs/c.jsonl", "runs/b/mcs.TRACE", "runs/a.scenario", "runs/._a.scenario", "runs/stats.json"} {
		writeFile(t, name, nil)
	}
	actual, err := files.ExpandPaths("z.trace", "runs")
	if expected := []string{"z.trace", "runs/a.scenario", "runs/b/mcs.TRACE", "runs/c.jsonl"}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q and %v, expected %q", actual, err, expected)
	}
	if _, err := files.ExpandPaths("empty"); !errors.Is(err, files.ErrNoTraces) {
		t.Errorf("an empty directory gives %v", err)
	}
}
