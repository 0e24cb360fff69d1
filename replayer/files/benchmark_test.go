package files_test

import (
	"os"
	"testing"

	"github.com/falsepath/falsepath/replayer/files"
)

// BenchmarkFormats writes and reads a history of 20,000 inputs in each format. Reading a scenario includes simulating
// it.
func BenchmarkFormats(b *testing.B) {
	history := withHostVLANs(b, generateTrace(20_000, 1))
	count := len(readEvents(b, history))
	for _, extension := range extensions {
		path := saveTrace(b, extension, history)
		info, err := os.Stat(path)
		requireNoError(b, err)
		run := func(name string, iterate func()) {
			b.Run(name+extension, func(b *testing.B) {
				b.SetBytes(info.Size())
				for b.Loop() {
					iterate()
				}
				b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "events/s")
			})
		}
		run("write", func() { requireNoError(b, files.Write(path, history)) })
		run("read", func() {
			for _, err := range openTrace(b, path).Events {
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
