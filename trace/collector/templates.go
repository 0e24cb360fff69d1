package collector

import (
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"unicode"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/pg"
	"github.com/falsepath/falsepath/trace/sqldir"
)

// TemplateExtension ends the name of a file that is rendered into the work directory.
const TemplateExtension = ".tmpl"

const inventoryFile = "falsepath-inventory.json"

// quotedText is text that a template can print only as a double-quoted string, which is valid in TOML, YAML and JSON.
type quotedText struct{ text string }

// String escapes all ASCII punctuation that a configuration loader might expand, such as the $ of a variable.
func (q quotedText) String() string {
	var quoted strings.Builder
	for _, r := range q.text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r > 0xffff || strings.ContainsRune(" -_.,:/=?@", r) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		}
	}
	return `"` + quoted.String() + `"`
}

// templateData is the input of a template.
type templateData struct {
	Switches           []templateSwitch
	DSN, WorkDirectory quotedText
	Database           templateDatabase
}

type templateSwitch struct {
	Name, Community    quotedText
	Address            netip.Addr
	SNMPPort, GNMIPort uint16
}

type templateDatabase struct {
	Host, User, Password, Name quotedText
	Port                       uint16
}

// readTemplates loads the templates in dir, and checks that each can be executed.
func readTemplates(dir string) (templates []sqldir.File, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != TemplateExtension || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file, err := sqldir.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if err := executeTemplate(io.Discard, file, templateData{Switches: make([]templateSwitch, 2)}); err != nil {
			return nil, err
		}
		templates = append(templates, file)
	}
	return templates, nil
}

func executeTemplate(w io.Writer, file sqldir.File, data templateData) error {
	parsed, err := template.New(file.Path).Parse(file.Text)
	if err != nil {
		return err
	}
	return parsed.Execute(w, data)
}

// workspace is the work directory and the database of one instance of a collector.
type workspace struct {
	directory *Directory
	dsn       string
	path      string
}

// writeFiles writes the inventory file and the output of each template, for the switches at endpoints.
func (w workspace) writeFiles(endpoints []fleet.Endpoint) error {
	inventory, err := json.Marshal(fleet.Listing{Switches: append([]fleet.Endpoint{}, endpoints...)})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(w.path, inventoryFile), inventory, 0o600); err != nil {
		return err
	}
	if len(w.directory.Templates) == 0 {
		return nil
	}
	data, err := w.buildTemplateData(endpoints)
	if err != nil {
		return err
	}
	for _, file := range w.directory.Templates {
		var output strings.Builder
		if err := executeTemplate(&output, file, data); err != nil {
			return events.WrapBadInput(err)
		}
		name := strings.TrimSuffix(filepath.Base(file.Path), TemplateExtension)
		if err := os.WriteFile(filepath.Join(w.path, name), []byte(output.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (w workspace) buildTemplateData(endpoints []fleet.Endpoint) (templateData, error) {
	config, err := pg.ParseConfig(w.dsn)
	if err != nil {
		return templateData{}, err
	}
	data := templateData{DSN: quotedText{w.dsn}, WorkDirectory: quotedText{w.path}, Database: templateDatabase{
		Host: quotedText{config.Host}, User: quotedText{config.User}, Password: quotedText{config.Password},
		Name: quotedText{config.Database}, Port: config.Port,
	}}
	for _, e := range endpoints {
		data.Switches = append(data.Switches, templateSwitch{quotedText{e.Name}, quotedText{e.Community}, e.Address, e.SNMPPort, e.GNMIPort})
	}
	return data, nil
}
