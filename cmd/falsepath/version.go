package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/files"
)

func newVersionCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version and the commit, and the versions of the trace format and the model",
		Example: "  falsepath version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			b := readBuildInfo()
			if !a.json {
				fmt.Fprintf(a.stdout, "falsepath %s (commit %s, trace format %d, model %d)\n", b.Version, b.Commit, b.Format, b.Model)
			}
			return a.printJSON(b)
		},
	}
	a.addJSONFlag(command.Flags())
	return command
}

// buildInfo holds the versions that the Go tool and this module recorded in the executable.
type buildInfo struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Format  int    `json:"format"`
	Model   int    `json:"model"`
}

const develVersion = "(devel)"

func readBuildInfo() buildInfo {
	b := buildInfo{Version: develVersion, Commit: "unknown", Format: events.FormatVersion, Model: events.ModelVersion}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	b.Version = cmp.Or(info.Main.Version, develVersion)
	if commit, err := module.PseudoVersionRev(b.Version); err == nil { // `go install MODULE@VERSION` records no vcs.revision
		b.Commit = commit
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}

func getVersion() string { return readBuildInfo().Version }

// getBuildID returns a value that is equal for builds of the same code: the version, plus the executable's digest if
// the version does not identify the code.
func getBuildID() string {
	id := getVersion()
	if id != develVersion && !strings.HasSuffix(id, "+dirty") {
		return id
	}
	executable, err := os.Executable()
	if err != nil {
		return id
	}
	digest := sha256.New()
	err = files.Read(executable, func(r io.Reader) error {
		_, err := io.Copy(digest, r)
		return err
	})
	if err != nil {
		return id
	}
	return fmt.Sprintf("%s %.6x", id, digest.Sum(nil))
}
