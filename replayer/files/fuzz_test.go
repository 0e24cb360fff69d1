package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func FuzzTrace(f *testing.F)    { fuzzReader(f, ".trace", fixChecksums) }
func FuzzJSONL(f *testing.F)    { fuzzReader(f, ".jsonl", bytes.Clone) }
func FuzzScenario(f *testing.F) { fuzzReader(f, ".scenario", bytes.Clone) }

// fuzzReader checks that every file that the reader for extension accepts can be written in every format, and read
// again.
func fuzzReader(f *testing.F, extension string, prepare func([]byte) []byte) {
	seeds, _ := filepath.Glob("testdata/format*/*" + extension)
	for _, seed := range seeds {
		data, err := os.ReadFile(seed)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	dir := f.TempDir()
	load := func(t *testing.T, extension string, data []byte) (events.Trace, error) {
		path := filepath.Join(dir, "input"+extension)
		_ = os.Remove(path) // a new file is much faster than one rewritten
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		trace, err := Open(path)
		if err != nil {
			return trace, err
		}
		history, err := trace.ReadEvents()
		return events.Trace{Header: trace.Header, Events: events.NewStream(history)}, err
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		trace, err := load(t, extension, prepare(data))
		if err != nil {
			return
		}
		inputs, _ := trace.ReadInputs()
		for outputExtension, format := range formatsByExtension {
			var file bytes.Buffer
			err = format.write(&file, trace)
			if outputExtension == ".scenario" && (errors.Is(err, errImported) || len(events.ListSwitches(inputs)) == 0) {
				continue
			}
			if err == nil {
				_, err = load(t, outputExtension, file.Bytes())
			}
			if err != nil {
				t.Fatalf("as %s: %v", outputExtension, err)
			}
		}
	})
}

// fixChecksums recomputes the checksum of each frame, which would otherwise reject nearly every mutated .trace.
func fixChecksums(data []byte) []byte {
	data, table := bytes.Clone(data), crc32.MakeTable(crc32.Castagnoli)
	for rest := data[min(len(data), len("falsepath\n")):]; len(rest) >= 8; {
		// An excessive length is clamped to the bytes before the end marker, so that a mutation can change the size.
		size := min(int(binary.BigEndian.Uint32(rest)), max(len(rest)-16, 0))
		binary.BigEndian.PutUint32(rest, uint32(size))
		binary.BigEndian.PutUint32(rest[4:], crc32.Update(crc32.Checksum(rest[:4], table), table, rest[8:8+size]))
		rest = rest[8+size:]
	}
	return data
}
