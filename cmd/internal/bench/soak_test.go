package bench

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/files"
)

var soak = flag.Duration("soak", 10*time.Minute, "how long BenchmarkSoak runs")

// BenchmarkSoak compares the first tenth of a long campaign against baseline with the last. It does not minimize,
// which would slow the first tenth and so hide a slowdown. Memory and disk include the private Postgres.
func BenchmarkSoak(b *testing.B) {
	f, tmp := buildBinary(b), must(os.MkdirTemp("", "soak")) //nolint:usetesting // the server's user cannot enter b.TempDir
	defer os.RemoveAll(tmp)
	panicOnError(os.Chmod(tmp, 0o777))
	cmd := f.command("fuzz", "--seed", "600000", "--duration", (*soak + 3*time.Second).String(), "--keep-going", "--no-minimize", "--out", "soak")
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	panicOnError(cmd.Start())
	var before campaign.Report
	for tenth := 1; tenth <= 10; tenth++ {
		var memory, disk float64
		for range 20 {
			time.Sleep(*soak / 200)
			memory, disk = max(memory, measureResidentMB(cmd.Process.Pid)), max(disk, measureDiskMB(tmp)+measureDiskMB(f.path("soak")))
		}
		var now campaign.Report
		panicOnError(files.ReadJSON(filepath.Join(f.path("soak"), campaign.ReportFile), &now))
		if name := map[int]string{1: "first", 10: "last"}[tenth]; name != "" {
			b.ReportMetric(float64(now.Trials-before.Trials)/(now.Seconds-before.Seconds), name+"-trials/s")
			b.ReportMetric(memory, name+"-memory-MB")
			b.ReportMetric(disk, name+"-disk-MB")
		}
		before = now
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("baseline did not fail: %v", err)
	}
	b.ReportMetric(float64(before.Queries), "queries")
	b.ReportMetric(float64(len(before.Groups)), "groups")
}

// measureResidentMB returns the total resident memory of the process root and its descendants.
func measureResidentMB(root int) float64 {
	parents, kilobytes := map[int]int{}, map[int]int{}
	for line := range strings.Lines(string(must(exec.Command("ps", "-Ao", "pid=,ppid=,rss=").Output()))) {
		fields := strings.Fields(line)
		pid := must(strconv.Atoi(fields[0]))
		parents[pid], kilobytes[pid] = must(strconv.Atoi(fields[1])), must(strconv.Atoi(fields[2]))
	}
	total := 0
	for pid, size := range kilobytes {
		for pid > 1 && pid != root {
			pid = parents[pid]
		}
		if pid == root {
			total += size
		}
	}
	return float64(total) / 1024
}

func measureDiskMB(dir string) float64 {
	var bytes int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error { // a file may be removed during the walk
		if info != nil {
			bytes += info.Size()
		}
		return nil
	})
	return float64(bytes) / (1 << 20)
}
