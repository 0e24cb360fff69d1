package collector

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/gnmi"
	"github.com/falsepath/falsepath/trace/device/snmp"
	"github.com/falsepath/falsepath/trace/sqldir"
)

// ConfigFile is the file that makes a directory a collector tracer.
const ConfigFile = "collector.toml"

// Directory holds a collector's files, read once so that an edit cannot change them during a run. It is serializable.
type Directory struct {
	Path string
	Protocols
	Commands     Commands
	Limits       events.Limits
	Timeout      time.Duration // the lower bound on the timeout of each request
	KeepDatabase bool          // the collector deletes its own rows at a reset
	SQL          sqldir.CollectorFiles
	Templates    []sqldir.File
}

// Protocols specifies how reports are served. Each has the same form in ConfigFile and in the reply to hello.
type Protocols struct {
	SNMP *SNMP `json:"snmp" toml:"snmp"` // nil if the collector does not poll
	GNMI *GNMI `json:"gnmi" toml:"gnmi"` // nil if it does not subscribe
}

// SNMP configures the agents.
type SNMP struct {
	Port      uint16 `json:"port" toml:"port"` // 0 for any free port
	Community string `json:"community" toml:"community"`
	ObjectID  string `json:"object_id" toml:"object_id"` // sysObjectID
}

// GNMI configures the targets.
type GNMI struct {
	Port uint16 `json:"port" toml:"port"` // 0 for any free port
}

// Commands holds the user's shell commands. docs/collectors.md describes each.
type Commands struct {
	Setup  string `toml:"setup"`
	Reset  string `toml:"reset"`
	Start  string `toml:"start"`
	Server string `toml:"server"`
	Poll   string `toml:"poll"`
	Marker string `toml:"marker"`
	Query  string `toml:"query"`
}

// List returns every command, including those that are empty.
func (c Commands) List() []string {
	return []string{c.Setup, c.Reset, c.Start, c.Server, c.Poll, c.Marker, c.Query}
}

// defaultLimits is the value of each limit that a collector does not set.
var defaultLimits = events.Limits{WallClock: true, WireFaults: true}

// IsCollector reports whether dir has a ConfigFile.
func IsCollector(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ConfigFile))
	return err == nil
}

// Read loads and validates the collector in dir.
func Read(dir string) (d Directory, err error) {
	file, err := sqldir.ReadFile(filepath.Join(dir, ConfigFile))
	if err != nil {
		return d, err
	}
	d.Path = dir
	if d.SQL, err = sqldir.ReadCollectorFiles(dir); err != nil {
		return d, err
	}
	if d.Templates, err = readTemplates(dir); err != nil {
		return d, err
	}
	err = d.parseConfig(file.Text)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decodeErr.Position()
		return d, fmt.Errorf("%s:%d:%d: %s", file.Path, line, column, strings.TrimPrefix(decodeErr.Error(), "toml: "))
	}
	if err == nil {
		err = d.validate()
	}
	if err != nil {
		return d, fmt.Errorf("%s: %w", file.Path, err)
	}
	return d, nil
}

func (d *Directory) parseConfig(text string) error {
	var config struct {
		Protocols
		Timeout      string          `toml:"timeout"`
		KeepDatabase bool            `toml:"keep_database"`
		Commands     Commands        `toml:"commands"`
		Limits       map[string]bool `toml:"limits"`
	}
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&config)
	if err != nil {
		return err
	}
	d.Protocols = config.Protocols
	d.KeepDatabase = config.KeepDatabase
	d.Commands = config.Commands
	if d.Timeout, err = time.ParseDuration(cmp.Or(config.Timeout, "0s")); err != nil || d.Timeout < 0 {
		return fmt.Errorf(`timeout is %q, but must be a duration such as "60s"`, config.Timeout)
	}
	limitsJSON, _ := json.Marshal(config.Limits) // strings and booleans always encode
	decoder := json.NewDecoder(strings.NewReader(string(limitsJSON)))
	decoder.DisallowUnknownFields()
	d.Limits = defaultLimits
	if err := decoder.Decode(&d.Limits); err != nil {
		return fmt.Errorf("[limits]: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// parseHelloReply returns the Directory of a program that asked for SNMP or gNMI in line, its reply to hello.
func parseHelloReply(line []byte, command string) (Directory, error) {
	reply := struct {
		Protocols
		events.Limits
	}{Limits: defaultLimits}
	if err := json.Unmarshal(line, &reply); err != nil {
		return Directory{}, err
	}
	d := Directory{Protocols: reply.Protocols, Limits: reply.Limits, Commands: Commands{Server: command}, KeepDatabase: true}
	err := d.validate()
	return d, err
}

// validate derives the limits that follow from the protocols, and checks that each request has a handler.
func (d *Directory) validate() error {
	d.Limits.NoPoll = d.Limits.NoPoll || d.SNMP == nil
	d.Limits.NoStream = d.Limits.NoStream || d.GNMI == nil
	d.Limits.NoPast = d.Limits.NoPast || d.Limits.WallClock
	for _, capability := range snmp.UnsupportedCapabilities {
		if !d.Limits.NoPoll && d.Limits.Has(capability) {
			return fmt.Errorf("%s cannot be combined with snmp, since no standard MIB has its rows", capability)
		}
	}
	for _, capability := range gnmi.UnsupportedCapabilities {
		if !d.Limits.NoStream && d.Limits.Has(capability) {
			return fmt.Errorf("%s cannot be combined with gnmi, since OpenConfig has no path for it", capability)
		}
	}
	c := d.Commands
	switch {
	case d.Limits.NoPoll && d.Limits.NoStream:
		return errors.New("it collects nothing: add an [snmp] or a [gnmi] table")
	case d.Limits.Reboots && !d.Limits.NoStream:
		return errors.New("reboots cannot be combined with gnmi, since a history has no dump for the subscription after a reboot")
	case d.KeepDatabase && c.Reset+c.Server == "":
		return errors.New("keep_database needs commands.reset or commands.server, to delete the rows of the previous history")
	case !d.Limits.NoPoll && c.Poll+c.Server == "":
		return errors.New("[snmp] needs commands.poll or commands.server")
	case !d.Limits.NoStream && c.Start+c.Server == "":
		return errors.New("[gnmi] needs commands.start or commands.server")
	case !d.Limits.NoStream && c.Marker+d.SQL.Marker.Path+c.Server == "":
		return errors.New("[gnmi] needs commands.marker, the file marker.sql or commands.server")
	case c.Query+d.SQL.Query.Path+c.Server == "":
		return errors.New("a collector needs commands.query, the file query.sql or commands.server")
	}
	return nil
}
