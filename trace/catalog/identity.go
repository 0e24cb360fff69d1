package catalog

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/collector"
)

// Identity describes a tracer in files that may be shared. It contains no command line.
type Identity struct {
	Label       string // a built-in tracer's name, a directory, or program:NAME
	Fingerprint string // differs if the tracer's known code or configuration differs
}

// The parameters of PBKDF2. The salt is constant because independent machines must compute the same fingerprint.
const (
	fingerprintSalt       = "falsepath tracer fingerprint"
	fingerprintIterations = 600_000
	fingerprintLength     = 8 // bytes
)

// IsProgram reports whether the tracer is exec:COMMAND.
func (s *Spec) IsProgram() bool {
	_, isProgram := s.parseCommand()
	return isProgram
}

// HasCommand reports whether the spec contains a shell command, which may contain credentials.
func (s *Spec) HasCommand() bool { return s.IsProgram() || s.IsCollector() || s.Setup != "" }

// NewRedactor returns the Redactor for the spec's shell commands.
func (s *Spec) NewRedactor() *redact.Redactor {
	if command, isProgram := s.parseCommand(); isProgram {
		return redact.NewRedactor(command, s.Setup)
	}
	return redact.NewRedactor(append(s.Collector.Commands.List(), s.Setup)...)
}

// Label returns Identity.Label, given the Info of a running instance.
func (s *Spec) Label(info trace.Info) string {
	if s.IsProgram() {
		return redact.ProgramPrefix + strings.Join(strings.Fields(events.SanitizeText(fmt.Sprintf("%.64s", info.Name))), " ")
	}
	return s.Name
}

// Identify returns the identity of a prepared tracer, given the Info of a running instance. The fingerprint cannot
// cover code that a program loads by itself; callers compare answers for that.
//
// Recognized credentials are not hashed. Any other argument may be a secret too, so a command goes through PBKDF2.
func (s *Spec) Identify(info trace.Info) (Identity, error) {
	parts := []any{info.Limits}
	iterations := 1
	switch command, isProgram := s.parseCommand(); {
	case s.IsBuiltIn():
		parts = append(parts, s.Name, BuiltIn[s.Name].WalkSQL)
	case isProgram:
		parts = append(parts, redact.RemoveCredentials(command), digestCodeFiles("", command), s.NoDB)
	case s.IsCollector():
		parts = append(parts, describeCollector(s.Collector)...)
	default:
		parts = append(parts, s.SQL.Schema.Text, s.SQL.Load.Text, s.SQL.Query.Text)
	}
	if !s.IsBuiltIn() {
		parts = append(parts, redact.RemoveCredentials(s.Setup), digestCodeFiles("", s.Setup), cmp.Or(s.Timeout, DefaultTimeout))
	}
	if s.HasCommand() {
		iterations = fingerprintIterations
	}
	encoded, err := json.Marshal(parts)
	if err != nil {
		return Identity{}, err
	}
	key, err := pbkdf2.Key(sha256.New, string(encoded), []byte(fingerprintSalt), iterations, fingerprintLength)
	return Identity{Label: s.Label(info), Fingerprint: hex.EncodeToString(key)}, err
}

var configExtensions = []string{".conf", ".cfg", ".ini", ".toml", ".yaml", ".yml"}

// IsTracerFile reports whether path, a file in a tracer's directory, has the extension of code, configuration or a template.
func IsTracerFile(path string) bool {
	extension := filepath.Ext(path)
	return extension == collector.TemplateExtension || slices.Contains(sourceExtensions, extension) || slices.Contains(configExtensions, extension)
}

// describeCollector returns the parts of a collector's fingerprint: its settings, its commands and the code that they
// name, and the templates, code and configuration files at the top level of its directory. It omits the directory's
// path, and falsepath.toml, which configures a campaign.
func describeCollector(d collector.Directory) []any {
	parts := []any{d.Protocols, d.Timeout, d.KeepDatabase, d.SQL.Schema.Text, d.SQL.Query.Text, d.SQL.Marker.Text}
	for _, command := range d.Commands.List() {
		parts = append(parts, redact.RemoveCredentials(command), digestCodeFiles(d.Path, command))
	}
	for _, template := range d.Templates {
		parts = append(parts, filepath.Base(template.Path), template.Text)
	}
	entries, _ := os.ReadDir(d.Path) // collector.Read has read the directory
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(d.Path, name)
		isConfig := slices.Contains(configExtensions, filepath.Ext(name)) && name != collector.ConfigFile && name != "falsepath.toml"
		if !isConfig && !isCodeFile(path) {
			continue
		}
		if digest, err := digestFile(path); err == nil {
			parts = append(parts, name, digest)
		}
	}
	return parts
}

var sourceExtensions = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".lua", ".go", ".java", ".jar", ".sql"}

// digestCodeFiles returns the SHA-256 digest of each readable script or executable that command names, when it runs
// in the directory dir. An empty dir is the working directory.
func digestCodeFiles(dir, command string) (digests [][]byte) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'";|&<>()=`, r) }
	paths := strings.FieldsFunc(command, isSeparator)
	paths = append(paths, strings.FieldsFunc(command, func(r rune) bool { return r == '\'' || r == '"' })...) // quoted paths
	for _, path := range paths {
		if dir != "" && !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if !isCodeFile(path) {
			continue
		}
		if digest, err := digestFile(path); err == nil {
			digests = append(digests, digest)
		}
	}
	return digests
}

// isCodeFile excludes data files, which a tracer may write, and system executables, which differ between machines.
func isCodeFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if slices.Contains(sourceExtensions, filepath.Ext(path)) {
		return true
	}
	target, err := filepath.EvalSymlinks(path)
	return err == nil && info.Mode()&0o111 != 0 && !strings.HasPrefix(target, "/usr/bin/") && !strings.HasPrefix(target, "/bin/")
}

func digestFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return digest.Sum(nil), err
}
