package capture

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// maxFileBytes limits a file that is parsed in memory.
const maxFileBytes = 1 << 30

const ifPhysAddress = "1.3.6.1.2.1.2.2.1.6."

var (
	// varbindPattern matches the start of a varbind. Without MIB files, Net-SNMP prints the first arc as "iso".
	varbindPattern = regexp.MustCompile(`(?m)^(\.?(?:iso|\d)(?:\.\d+){2,}|[A-Za-z][\w-]*::\w.*?) =(?: |\r?$)`)
	// failurePattern matches the messages with which Net-SNMP ends a walk early.
	failurePattern     = regexp.MustCompile(`^(Timeout|Error in packet|Error: OID not increasing|Reason: |Failed object: | >= |snmp\w+: )`)
	wrongTypePattern   = regexp.MustCompile(`^Wrong Type \(should be [^)]*\): `)
	hexPrefixPattern   = regexp.MustCompile(`^(\s*[0-9A-F]{2}\b)*`)
	hexLinePattern     = regexp.MustCompile(`^(\s*[0-9A-Fa-f]{2}\b)+`)
	integerPattern     = regexp.MustCompile(`^\s*(?:[\w-]*\((-?\d+)\)|(-?\d+)(?:\.\d+)?(?:\s|$))`)
	physAddressPattern = regexp.MustCompile(`^([0-9a-f]{1,2}:){5}[0-9a-f]{1,2}$`)
)

func detectSnmpwalk(_ string, prefix []byte) bool { return varbindPattern.Match(prefix) }

// snmpwalkParser reads the output of Net-SNMP's snmpwalk and snmpbulkwalk, in which a value can span lines.
type snmpwalkParser struct {
	walk      *recordedWalk
	lines     []string
	nextIndex int // in lines
}

func parseSnmpwalk(walk *recordedWalk, input io.Reader) error {
	content, err := events.ReadText(input, maxFileBytes)
	if err != nil {
		return err
	}
	// A carriage return in a file with LF line endings is an octet of a string, such as a port list.
	text := string(content)
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	p := snmpwalkParser{walk: walk, lines: strings.Split(text, "\n")}
	for p.nextIndex < len(p.lines) {
		walk.sink.SetLine(p.nextIndex + 1)
		if err := p.parseLine(p.popLine()); err != nil {
			return err
		}
	}
	return nil
}

func (p *snmpwalkParser) popLine() string {
	p.nextIndex++
	return p.lines[p.nextIndex-1]
}

func isIgnorable(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line == "End of MIB" || line[0] == '#'
}

func (p *snmpwalkParser) parseLine(line string) error {
	match := varbindPattern.FindStringSubmatch(line)
	switch {
	case isIgnorable(line):
	case failurePattern.MatchString(line):
		p.walk.isTruncated = true
		p.walk.sink.AddNote("error messages in walks, which are therefore not treated as complete dumps")
	case match == nil && len(p.walk.varbinds) == 0:
		p.walk.sink.AddNote("lines before the first varbind, which are ignored")
	case match == nil:
		return fmt.Errorf("%.60q is not of the form OID = TYPE: VALUE", line)
	case strings.Contains(match[1], "::"):
		return fmt.Errorf("the OID %.60q is not numeric: repeat the walk with `snmpwalk -On`", match[1])
	default:
		name := strings.Replace(strings.TrimPrefix(match[1], "."), "iso", "1", 1)
		value, err := p.parseValue(name, wrongTypePattern.ReplaceAllString(line[len(match[0]):], ""))
		if err != nil {
			return err
		}
		return p.walk.addVarbind(name, value)
	}
	return nil
}

// parseValue returns the value of the OID name, which starts with text. It returns nil for an exception such as noSuchObject.
func (p *snmpwalkParser) parseValue(name, text string) (any, error) {
	if strings.HasPrefix(text, `"`) {
		return p.parseQuotedString(text[1:])
	}
	typeName, text, hasType := strings.Cut(text, ":")
	text = strings.TrimPrefix(text, " ")
	switch typeName {
	case "INTEGER", "Gauge32", "Unsigned32", "UInteger32", "Timeticks":
		return parseInteger(text)
	case "Hex-STRING", "OPAQUE":
		return parseHex(text + p.popHexLines())
	case "BITS": // the names of the bits follow the octets
		return parseHex(hexPrefixPattern.FindString(text + p.popHexLines()))
	case "STRING":
		if strings.HasPrefix(text, `"`) {
			return p.parseQuotedString(text[1:])
		}
		return p.parseDisplayString(name, text)
	}
	switch {
	case hasType:
		return text, nil
	case strings.HasPrefix(typeName, "No "), strings.TrimSpace(typeName) == "NULL":
		return nil, nil
	case integerPattern.MatchString(typeName): // TimeTicks with -Ot
		return parseInteger(typeName)
	}
	return nil, fmt.Errorf("the value %.40q has no type: repeat the walk with `snmpwalk -On` and no other output option", typeName)
}

// parseInteger accepts "5", "up(1)", "(5) 0:00:00.05" and "300 seconds".
func parseInteger(text string) (int64, error) {
	if match := integerPattern.FindStringSubmatch(text); match != nil {
		if number, err := strconv.ParseInt(match[1]+match[2], 10, 64); err == nil {
			return number, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not an integer", text)
}

func (p *snmpwalkParser) popHexLines() string {
	var text strings.Builder
	for p.nextIndex < len(p.lines) && hexLinePattern.MatchString(p.lines[p.nextIndex]) {
		text.WriteString(" " + p.popLine())
	}
	return text.String()
}

// parseQuotedString reads up to the closing quote. text follows the opening quote.
func (p *snmpwalkParser) parseQuotedString(text string) ([]byte, error) {
	octets := []byte{}
	for {
		for i := 0; i < len(text); i++ {
			if text[i] == '"' {
				return octets, nil
			}
			if strings.HasPrefix(text[i:], `\"`) || strings.HasPrefix(text[i:], `\\`) {
				i++
			}
			octets = append(octets, text[i])
		}
		if p.nextIndex == len(p.lines) || varbindPattern.MatchString(p.lines[p.nextIndex]) {
			return nil, errors.New("the string has no closing quote")
		}
		octets = append(octets, '\n')
		text = p.popLine()
	}
}

// parseDisplayString reads a value that Net-SNMP formatted by its MIB's DISPLAY-HINT, without quotes.
func (p *snmpwalkParser) parseDisplayString(name, text string) ([]byte, error) {
	text = strings.TrimSuffix(text, "\r")
	if strings.HasPrefix(name, ifPhysAddress) && physAddressPattern.MatchString(text) {
		var digits strings.Builder
		for octet := range strings.SplitSeq(text, ":") {
			fmt.Fprintf(&digits, "%02s", octet)
		}
		return parseHex(digits.String())
	}
	octets := []byte(text)
	for p.nextIndex < len(p.lines) {
		line := p.lines[p.nextIndex]
		if varbindPattern.MatchString(line) || failurePattern.MatchString(line) {
			break
		}
		p.nextIndex++
		if !isIgnorable(line) {
			octets = append(octets, "\n"+line...)
		}
	}
	return octets, nil
}
