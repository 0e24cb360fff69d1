package telemetry

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// spelling is a parsed name. Two names can denote one object only if their stems are equal.
type spelling struct {
	stem      string // a port's number, or a switch's host name
	qualifier string // a port's type, or a switch's domain
}

// nameRules defines the spellings of one kind of name.
type nameRules struct {
	parse func(name string) spelling
	// abbreviates reports whether the qualifier short is equal to long, or is a shorter form of it.
	abbreviates func(short, long string) bool
}

var (
	portRules   = nameRules{parsePortName, abbreviatesPortType}
	switchRules = nameRules{parseSwitchName, abbreviatesDomain}
)

// mayMatch reports whether a and b may be spellings of one name.
func (rules nameRules) mayMatch(a, b string) bool {
	x, y := rules.parse(a), rules.parse(b)
	return x.stem == y.stem && (rules.abbreviates(x.qualifier, y.qualifier) || rules.abbreviates(y.qualifier, x.qualifier))
}

func foldName(name string) string { return norm.NFKC.String(strings.ToLower(strings.TrimSpace(name))) }

// portTypes maps the abbreviations that are not a prefix of their port type, and Nokia's single letter, to that type.
// Every other abbreviation is a prefix of at least two letters, such as Gi, Gig or Po.
var portTypes = map[string]string{
	"e":              "ethernet",
	"gige":           "gigabitethernet",
	"tengige":        "tengigabitethernet",
	"twe":            "twentyfivegigabitethernet",
	"twentyfivegige": "twentyfivegigabitethernet",
	"fortygige":      "fortygigabitethernet",
	"hundredgige":    "hundredgigabitethernet",
	"be":             "bundleether",
	"bagg":           "bridgeaggregation",
	"mgmt":           "management",
}

var (
	portNamePattern      = regexp.MustCompile(`^([a-z][-a-z ]*)(\d.*)$`)
	serialNumberPattern  = regexp.MustCompile(`\([0-9a-z]+\)$`) // NX-OS appends it to its name
	portSeparatorRemover = strings.NewReplacer("-", "", " ", "")
)

// parsePortName drops the suffix ".0", which is Junos's unit 0 or a number that was saved as a float.
func parsePortName(name string) spelling {
	name = strings.TrimSuffix(foldName(name), ".0")
	match := portNamePattern.FindStringSubmatch(name)
	if match == nil {
		return spelling{stem: name}
	}
	portType, number := portSeparatorRemover.Replace(match[1]), match[2]
	if portType == "e" { // SR Linux shortens ethernet-1/1 to e1-1
		number = strings.ReplaceAll(number, "-", "/")
	}
	if fullType, found := portTypes[portType]; found {
		portType = fullType
	}
	return spelling{stem: number, qualifier: portType}
}

func abbreviatesPortType(short, long string) bool {
	return short == long || len(short) >= 2 && strings.HasPrefix(long, short)
}

func parseSwitchName(name string) spelling {
	name = foldName(name)
	if mac, err := ParseMAC(name); err == nil {
		return spelling{stem: mac.String()}
	}
	hostName, domain, _ := strings.Cut(serialNumberPattern.ReplaceAllString(name, ""), ".")
	if strings.Trim(hostName, "0123456789") == "" { // an IPv4 address or a number has no domain
		return spelling{stem: strings.TrimSuffix(name, ".0")}
	}
	return spelling{stem: hostName, qualifier: strings.TrimSuffix(domain, ".")}
}

func abbreviatesDomain(short, long string) bool {
	return short == "" || short == long || strings.HasPrefix(long, short+".")
}

// isAddress reports whether name is a MAC or an IP address, as the chassis ID of a neighbor without a system name is.
func isAddress(name string) bool {
	_, macErr := ParseMAC(name)
	_, ipErr := netip.ParseAddr(name)
	return macErr == nil || ipErr == nil
}

// FindSwitchSpellings returns name if switchNames contains it, and otherwise those of switchNames that it may denote.
func FindSwitchSpellings(name string, switchNames []string) []string {
	if slices.Contains(switchNames, name) {
		return []string{name}
	}
	return slices.DeleteFunc(slices.Clone(switchNames), func(other string) bool { return !switchRules.mayMatch(name, other) })
}
