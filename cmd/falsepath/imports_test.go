package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// allowedDependencies maps each layer, which is a directory, to the other layers that its packages may depend on,
// directly or transitively. In particular:
//   - trace reaches neither fabric nor invariants, so a tracer cannot see the true network;
//   - mcs and replayer are independent of each other, and only replayer/campaign combines them;
//   - no library reaches cmd.
var allowedDependencies = map[string]string{
	"events":            "",
	"dag":               "events",
	"fabric":            "dag events",
	"trace":             "events",
	"invariants":        "events",
	"mcs":               "invariants fabric dag events",
	"replayer":          "trace invariants fabric dag events",
	"replayer/campaign": "mcs replayer trace invariants fabric dag events",
	"traces":            "replayer/campaign mcs replayer trace invariants fabric dag events",
	"cmd/internal":      "replayer/campaign mcs replayer trace invariants fabric dag events",
	"cmd":               "cmd/internal replayer/campaign mcs replayer trace invariants fabric dag events",
}

// findLayer returns the deepest layer that contains pkg, or "" if there is none.
func findLayer(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, found := allowedDependencies[pkg]; found {
			return pkg
		}
	}
	return ""
}

// listPackages maps each package of the module to its list of import paths named field, such as Deps, in `go list`.
// Paths within the module are relative to it.
func listPackages(t *testing.T, field string) map[string][]string {
	const module = "github.com/falsepath/falsepath/"
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		names := strings.Fields(line)
		packages[names[0]] = names[1:]
	}
	return packages
}

func TestImportsFollowLayers(t *testing.T) {
	t.Parallel()
	packages := listPackages(t, "Deps")
	hasPackage := map[string]bool{}
	for pkg, dependencies := range packages {
		layer := findLayer(pkg)
		if layer == "" {
			t.Errorf("%s is in no layer", pkg)
		}
		hasPackage[layer] = true
		allowed := append(strings.Fields(allowedDependencies[layer]), layer)
		for _, dependency := range dependencies {
			if _, isInModule := packages[dependency]; isInModule && !slices.Contains(allowed, findLayer(dependency)) {
				t.Errorf("%s depends on %s", pkg, dependency)
			}
		}
	}
	for layer := range allowedDependencies {
		if !hasPackage[layer] {
			t.Errorf("the layer %s has no package", layer)
		}
	}
}

func TestCoreUsesNoDatabaseClockOrProcess(t *testing.T) {
	t.Parallel()
	packages := listPackages(t, "Imports")
	for _, pkg := range []string{"fabric", "fabric/collector", "fabric/generate", "dag", "invariants", "mcs"} {
		for _, imported := range packages[pkg] {
			first, _, _ := strings.Cut(imported, "/")
			if slices.Contains([]string{"os", "syscall", "time", "net", "database"}, first) || strings.Contains(imported, "pgx") {
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}
