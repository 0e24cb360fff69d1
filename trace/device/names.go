package device

import (
	"strings"

	"github.com/falsepath/falsepath/events"
)

// DomainSuffix is what events.DomainName appends to a system name. The domain is reserved and never resolves (RFC 6761).
const DomainSuffix = ".falsepath.invalid"

// FormatSystemName returns the system name of switchName under profile. A report has one profile, which applies both to
// the name of the reporting switch and to the names in its LLDP table.
func FormatSystemName(switchName string, profile events.DeviceProfile) string {
	if profile.Has(events.DomainName) {
		return switchName + DomainSuffix
	}
	return switchName
}

// FormatLLDPPortID returns the LLDP port id of portName under profile. Two names can have one abbreviation, so the LLDP
// port description always has portName itself.
func FormatLLDPPortID(portName string, profile events.DeviceProfile) string {
	if profile.Has(events.ShortPortNames) {
		return AbbreviatePortName(portName)
	}
	return portName
}

// AbbreviatePortName shortens the leading ASCII letters and hyphens of portName to two, if a digit follows them:
// "GigabitEthernet1/0/1" becomes "Gi1/0/1", and "Port-Channel2" becomes "Po2". Any other name is returned unchanged.
func AbbreviatePortName(portName string) string {
	const prefixLength = 2
	number := strings.TrimLeftFunc(portName, func(r rune) bool {
		return r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	})
	typeName := strings.TrimSuffix(portName[:len(portName)-len(number)], "-")
	if len(typeName) <= prefixLength || number == "" || number[0] < '0' || number[0] > '9' {
		return portName
	}
	return portName[:prefixLength] + number
}
