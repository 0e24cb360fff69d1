package files

import "fmt"

// OverwriteError means that an output is the same file as one that a [Guard] protects.
type OverwriteError struct {
	OutputRole    string
	ProtectedRole string
	ProtectedPath string
}

func (e *OverwriteError) Error() string {
	return fmt.Sprintf("%s would overwrite %s (%s): name another output", e.OutputRole, e.ProtectedRole, e.ProtectedPath)
}

// Guard keeps an operation's outputs from replacing its inputs or each other. Each path has a role, which is the
// caller's description of it in an error, such as "the input". The zero value protects nothing.
type Guard struct{ protected []protectedFile }

type protectedFile struct{ role, path string }

// Protect adds paths, which need not exist, to the files that no later output may replace.
func (g *Guard) Protect(role string, paths ...string) {
	for _, path := range paths {
		g.protected = append(g.protected, protectedFile{role, path})
	}
}

// AddOutput returns an [OverwriteError] if path is a protected file, and otherwise protects it.
func (g *Guard) AddOutput(role, path string) error {
	for _, file := range g.protected {
		if IsSameFile(path, file.path) {
			return WrapPathError(path, &OverwriteError{OutputRole: role, ProtectedRole: file.role, ProtectedPath: file.path})
		}
	}
	g.Protect(role, path)
	return nil
}
