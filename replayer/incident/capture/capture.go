// Package capture reads recorded SNMP walks and gNMI notifications for an import. It parses the file formats, and
// leaves the mapping to rows to the decoders of trace/device.
package capture

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/falsepath/falsepath/events/telemetry"
)

// NewFormats returns the formats for one import. They share state between its files.
func NewFormats() []telemetry.Format {
	walks := &walkReader{chassisIDs: map[string]string{}}
	notifications := newNotificationReader()
	return []telemetry.Format{
		{Detect: detectNotifications, Read: notifications.readFile},
		{Detect: detectSnmprec, Read: func(sink *telemetry.Sink, text io.Reader) error { return walks.readFile(sink, text, parseSnmprec) }},
		{Detect: detectSnmpwalk, Read: func(sink *telemetry.Sink, text io.Reader) error { return walks.readFile(sink, text, parseSnmpwalk) }},
		{Detect: detectUnsupported, Read: func(*telemetry.Sink, io.Reader) error { return ErrUnsupportedFormat }},
	}
}

// ErrUnsupportedFormat is the error for a device's or a tool's text output that no format reads.
var ErrUnsupportedFormat = errors.New("the file is a command's output in a format that is not read, such as that of `show mac address-table`. " +
	"The supported formats are rows in CSV or JSON, SuzieQ's tables, `snmpwalk -On` output, .snmprec files, " +
	"and gNMI notifications in JSON from gnmic or Telegraf")

var (
	unsupportedPattern = regexp.MustCompile(`(?im)` + strings.Join([]string{
		`^\S*[#>\]] ?(sh|sho|show|display) \w`,                                         // a prompt and a command
		`^[ *]*(mac address table|ethernet switching table|vlan +mac|mac address +\w)`, // a forwarding table's heading
		`^ *(device id|port) +(local intf|neighbor device)`,                            // a neighbor table's heading
		`\s[0-9a-f]{4}[.-][0-9a-f]{4}[.-][0-9a-f]{4} +\w`,                              // a forwarding table's row
		`^([0-9a-f]{2}:){5}[0-9a-f]{2} dev `,                                           // bridge fdb show
		`^\.?1\.[03](\.\d+){5,} `,                                                      // snmpwalk -Oq
		`^update: *\{`,                                                                 // protobuf text
		`^[\w-]+,\S*source=\S+ \S+=.* \d{19}\r?$`,                                      // InfluxDB line protocol
	}, "|"))
	// rowsPattern matches JSON or a CSV header, which may follow a title that unsupportedPattern matches.
	rowsPattern = regexp.MustCompile(`(?im)\A\s*(\{|\[\s*\{)|(^|[,;\t|]) *"?(time|timestamp|switch|table|mac|port|vlan)"? *[,;\t|]`)
)

func detectUnsupported(_ string, prefix []byte) bool {
	return !rowsPattern.Match(prefix) && unsupportedPattern.Match(prefix)
}

// getDefault returns the value of fieldName in Options.Defaults, or "".
func getDefault(sink *telemetry.Sink, fieldName string) string {
	for name, value := range sink.GetOptions().Defaults {
		if strings.EqualFold(strings.TrimSpace(name), fieldName) {
			return value
		}
	}
	return ""
}

func newDefaultHint(example string) telemetry.Hint {
	return telemetry.Hint{Option: telemetry.OptionDefaults, Example: example}
}
