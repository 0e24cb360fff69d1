package capture

import (
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
)

// redactedValue replaces private data in the recordings of LibreNMS, even where the tag announces hexadecimal digits.
const redactedValue = "<private>"

var (
	snmprecPrefixPattern = regexp.MustCompile(`\A(\s|#.*\n)*\.?\d+(\.\d+){3,}\|\d+[xe]?[|:]`)
	// snmprecTagPattern captures the ASN.1 tag, the encoding of the value, and a variation module.
	snmprecTagPattern = regexp.MustCompile(`^(\d*)([xe]?)(:.*)?$`)
)

func detectSnmprec(fileName string, prefix []byte) bool {
	return strings.EqualFold(filepath.Ext(fileName), ".snmprec") || snmprecPrefixPattern.Match(prefix)
}

// parseSnmprec reads snmpsim's lines of the form OID|TAG|VALUE.
func parseSnmprec(walk *recordedWalk, text io.Reader) error {
	scanner := events.NewLineScanner(text, telemetry.MaxRowBytes)
	for lineNumber := 1; ; lineNumber++ {
		walk.sink.SetLine(lineNumber)
		if !scanner.Scan() {
			return scanner.Err()
		}
		line := scanner.Text()
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		if err := addSnmprecLine(walk, line); err != nil {
			return err
		}
	}
}

func addSnmprecLine(walk *recordedWalk, line string) error {
	parts := strings.SplitN(line, "|", 3)
	if len(parts) != 3 {
		return fmt.Errorf("%.60q is not of the form OID|TAG|VALUE", line)
	}
	tag := snmprecTagPattern.FindStringSubmatch(parts[1])
	if tag == nil {
		return fmt.Errorf("%.20q is not a type tag, such as 2 or 4x", parts[1])
	}
	if tag[3] != "" {
		return walk.skipVarbind("varbinds whose values an snmpsim variation module computes")
	}
	if tag[2] == "x" && parts[2] == redactedValue {
		return walk.skipVarbind("varbinds whose values are redacted")
	}
	value, err := parseSnmprecValue(tag[1], tag[2], parts[2])
	if err != nil {
		return err
	}
	return walk.addVarbind(parts[0], value)
}

func parseSnmprecValue(tag, encoding, text string) (any, error) {
	const integerTag, nullTag, gaugeTag, noSuchObjectTag, noSuchInstanceTag, endOfMIBTag = "2", "5", "66", "128", "129", "130"
	switch {
	case tag == nullTag, tag == noSuchObjectTag, tag == noSuchInstanceTag, tag == endOfMIBTag:
		return nil, nil
	case encoding == "x":
		return parseHex(text)
	case encoding == "e":
		return unescapeOctets(text)
	case tag == integerTag, tag == gaugeTag:
		return parseInteger(text)
	}
	return text, nil
}

// parseHex ignores white space.
func parseHex(text string) ([]byte, error) {
	octets, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, fmt.Errorf("%.40q is not pairs of hexadecimal digits", text)
	}
	return octets, nil
}

// unescapeOctets decodes the escape sequences of a Python bytes literal.
func unescapeOctets(text string) ([]byte, error) {
	octets := []byte{}
	for text != "" {
		if text[0] != '\\' {
			octets = append(octets, text[0])
			text = text[1:]
			continue
		}
		quote := byte('"')
		if strings.HasPrefix(text, `\'`) {
			quote = '\''
		}
		value, isMultibyte, rest, err := strconv.UnquoteChar(text, quote)
		if err != nil || isMultibyte {
			return nil, fmt.Errorf("%.10q does not start with a valid escape sequence", text)
		}
		octets = append(octets, byte(value))
		text = rest
	}
	return octets, nil
}
