package bugreport

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/falsepath/falsepath/replayer/campaign/results"
	"github.com/falsepath/falsepath/replayer/files"
	"github.com/falsepath/falsepath/trace/catalog"
	"github.com/falsepath/falsepath/trace/program"
)

// The database that the requests name. Its DSN has no server, role or password, so a driver takes those from the
// reader's PG* variables.
const (
	requestsDatabase = "falsepath_repro"
	requestsDSN      = "postgresql:///" + requestsDatabase
)

// writeRequests writes results.RequestsFile in the directory of finding, and returns the shell script that passes it
// to the program. It writes nothing and returns "" if finding is not minimized, or if the tracer is not a program.
func writeRequests(tracer Tracer, finding *results.Finding) (shellScript string, err error) {
	if !program.IsProgram(tracer.Player) || !finding.Verified {
		return "", nil
	}
	script, err := buildScript(tracer, filepath.Join(finding.Dir, results.CaseFile))
	if err != nil {
		return "", err
	}
	dsn := requestsDSN
	if tracer.Spec.NoDB {
		dsn = ""
	}
	inputs := program.EncodeRequests(script, dsn)
	return formatRequestsScript(tracer.Spec, inputs), files.WriteText(filepath.Join(finding.Dir, results.RequestsFile), string(bytes.Join(inputs, nil)))
}

// formatRequestsScript returns the commands that run a process on each of inputs, which are consecutive parts of
// results.RequestsFile, in a new database if spec needs one. The tracer's own commands are placeholders.
func formatRequestsScript(spec catalog.Spec, inputs [][]byte) string {
	lines := []string{commandPlaceholder + " < " + results.RequestsFile}
	if len(inputs) > 1 {
		lines = []string{"# Each process after the first follows a reboot."}
		lastLine := 0
		for _, input := range inputs {
			firstLine := lastLine + 1
			lastLine += bytes.Count(input, []byte("\n"))
			lines = append(lines, fmt.Sprintf("sed -n %d,%dp %s | %s", firstLine, lastLine, results.RequestsFile, commandPlaceholder))
		}
	}
	if spec.NoDB {
		return strings.Join(lines, "\n")
	}
	if spec.Setup != "" {
		lines = append([]string{setupPlaceholder}, lines...)
	}
	// The subshell keeps the variables out of the reader's session, and && protects an existing database of that name.
	return fmt.Sprintf(`createdb -T template0 -E UTF8 --locale C %[1]s && (
  export DATABASE_URL=%[2]s PGDATABASE=%[1]s PGTZ=UTC
  %[3]s
  dropdb --force %[1]s
)`, requestsDatabase, requestsDSN, strings.Join(lines, "\n  "))
}
