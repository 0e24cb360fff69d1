package main_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

var testsEveryDiskLimit = flag.Bool("every-disk-limit", false, "fill the disk at each inode and each page that a run writes")

// The mount options of startOnTmpfs that leave a number of inodes or of pages free.
const (
	freeInodesFormat = "nr_inodes=$((inodes + %d))"
	freePagesFormat  = "nr_blocks=$((pages + %d))"
)

// TestRunsResumeAfterKillOrFullDisk kills each run a quarter as often as TestRandomKills does, and then fills its disk.
func TestRunsResumeAfterKillOrFullDisk(t *testing.T) {
	t.Parallel()
	for index, c := range []struct {
		run       resumableRun
		targets   []killTarget
		diskLimit string
	}{
		{againstRun, []killTarget{parent, postgres, worker}, fmt.Sprintf(freeInodesFormat, 10)},
		{lostSuccessRun, []killTarget{parent, postgres, worker}, fmt.Sprintf(freeInodesFormat, 9)},
		{mutedRun, []killTarget{parent, worker}, fmt.Sprintf(freeInodesFormat, 10)},
		{regressionRun, []killTarget{parent, worker}, fmt.Sprintf(freeInodesFormat, 7)},
		{collectorRun, []killTarget{parent, postgres, worker, tracer}, fmt.Sprintf(freePagesFormat, 6)},
		{pinRun, []killTarget{parent, postgres}, fmt.Sprintf(freePagesFormat, 1)},
		{junitRun, []killTarget{parent, postgres}, fmt.Sprintf(freePagesFormat, 0)},
	} {
		t.Run(c.run.name, func(t *testing.T) {
			t.Parallel()
			o := newCrashTest(t, rand.New(rand.NewPCG(*killSeed, uint64(1+index))), c.run, pgtest.DSN(t))
			for n := 0; n < *killCount/4 && !t.Failed(); {
				if o.killAtRandomTime(c.targets[n%len(c.targets)]) {
					n++
				}
			}
			o.finishPendingRun()
			t.Run("full_disk", func(t *testing.T) {
				if !resumeAfterFullDisk(t, c.run, c.diskLimit, o.expected) {
					t.Error("the disk did not fill")
				}
				for _, format := range []string{freeInodesFormat, freePagesFormat} {
					for count := 0; *testsEveryDiskLimit && resumeAfterFullDisk(t, c.run, fmt.Sprintf(format, count), o.expected); count++ {
						t.Log("resumed after", fmt.Sprintf(format, count))
					}
				}
			})
		})
	}
}

// resumeAfterFullDisk starts run on a tmpfs with the mount options, resumes it if that fills, and compares its workspace
// with expected.
func resumeAfterFullDisk(t *testing.T, run resumableRun, options, expected string) (wasFull bool) {
	workspace := newWorkspace(t)
	c := startOnTmpfs(t, options, workspace, run.args).waitForExit(3, run.exitCode)
	if wasFull = c.getExitCode() == 3; wasFull {
		c.waitForOutput("no space left on device")
		readInterruptedResults(t, workspace, expected)
		run.start(t, workspace, pgtest.DSN(t)).waitForExit(run.exitCode)
	}
	requireSameWorkspace(t, workspace, expected)
	isTemporary := func(path string) bool {
		return filepath.Base(path)[0] == '.' && filepath.Base(path) != results.LockFile
	}
	if leftovers := files.FindMatching(workspace, isTemporary); len(leftovers) > 0 {
		t.Errorf("it left %v", leftovers)
	}
	return wasFull
}

func TestFixedMarkerIsSkippedOnlyOnReadOnlyDisk(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	args := slices.Clone(mutedRun.args)
	args[slices.Index(args, campaignDirectory)] = t.TempDir()
	marker := filepath.Join("known", "fixed.scenario"+campaign.FixedMarkerSuffix)
	startOnTmpfs(t, "ro", workspace, args).waitForExit(0)
	startOnTmpfs(t, fmt.Sprintf(freePagesFormat, 0), workspace, args).waitForExit(3).waitForOutput(marker).waitForOutput("no space left on device")
	if fileExists(filepath.Join(workspace, marker)) {
		t.Errorf("it left an incomplete %s", marker)
	}
}
