package telemetry

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// enum lists the values of a field, each with the tokens that denote it. The first token is the canonical one.
type enum[T any] []struct {
	value  T
	tokens []string
}

var (
	trueTokens  = []string{"true", "t", "yes", "y", "1", "1.0"}
	falseTokens = []string{"false", "f", "no", "n", "0", "0.0"}

	boolEnum   = enum[bool]{{true, trueTokens}, {false, falseTokens}}
	sourceEnum = enum[events.Source]{{events.Streamed, []string{"stream", "gnmi"}}, {events.Polled, []string{"poll", "snmp"}}}

	// labelSynonyms lists the other tokens that devices use for the labels of a column.
	labelSynonyms = map[string][]string{
		"forwarding": {"fwd"},
		"blocking":   {"blk", "blocked", "discarding", "listening", "learning", "broken", "bkn", "lis", "lrn"},
		"up":         {"connected"},
		"down":       {"lowerLayerDown", "lower_layer_down", "notPresent", "not_present", "dormant", "testing", "unknown", "notconnect", "disabled", "err-disabled"},
	}
	// inactiveSTPStates lists the states of a port that neither forwards nor blocks by STP.
	inactiveSTPStates = []string{"disabled", "dis"}
	columnEnums       = buildColumnEnums()
)

// buildColumnEnums returns the enum of each two-valued column. The tokens are the column's labels and their synonyms,
// preceded for a boolean column by the tokens of true and false.
func buildColumnEnums() map[*events.Column]enum[bool] {
	enums := map[*events.Column]enum[bool]{}
	for _, column := range events.Columns {
		if column.Bool == nil {
			continue
		}
		listTokens := func(label string, boolTokens []string) []string {
			if column.Type != events.BoolType {
				boolTokens = nil
			}
			return slices.Concat(boolTokens, []string{label}, labelSynonyms[label])
		}
		enums[column] = enum[bool]{{true, listTokens(column.Labels[1], trueTokens)}, {false, listTokens(column.Labels[0], falseTokens)}}
	}
	return enums
}

// parse returns the value that has text as a token, in any letter case.
func (e enum[T]) parse(text string) (T, error) {
	for _, member := range e {
		for _, token := range member.tokens {
			if strings.EqualFold(token, text) {
				return member.value, nil
			}
		}
	}
	var canonicalTokens []string
	for _, member := range e {
		canonicalTokens = append(canonicalTokens, member.tokens[0])
	}
	var zero T
	return zero, fmt.Errorf("%.40q is not one of %s", text, strings.Join(canonicalTokens, ", "))
}

// parseInteger accepts 10 and also 10.0, which a data frame writes for an integer column with missing values.
func parseInteger(text string) (uint16, error) {
	value, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not an integer from 0 to %d", text, math.MaxUint16)
	}
	return uint16(value), nil
}

// isReservedVLAN reports whether text is one of the two VLAN IDs that IEEE 802.1Q reserves.
func isReservedVLAN(text string) bool {
	id, err := parseInteger(text)
	return err == nil && (id == 0 || id == events.MaxVLAN+1)
}

// ParseVLAN parses a VLAN ID, with an optional ".0" suffix.
func ParseVLAN(text string) (events.VLAN, error) {
	id, err := parseInteger(text)
	if err != nil || id < 1 || id > events.MaxVLAN {
		return 0, fmt.Errorf("%.40q is not a VLAN: write a number from 1 to %d, with digits only", text, events.MaxVLAN)
	}
	return events.VLAN(id), nil
}

var macSeparatorPattern = regexp.MustCompile(`[-:. ]`)

// ParseMAC parses twelve hexadecimal digits in groups of equal length, in either letter case. Two-digit groups may
// omit a leading zero, as in the output of Net-SNMP.
func ParseMAC(text string) (events.MAC, error) {
	var mac events.MAC
	err := mac.UnmarshalText([]byte(text))
	if err == nil {
		return mac, nil
	}
	groups := macSeparatorPattern.Split(text, 7)
	for i, group := range groups {
		if len(groups) == 6 && len(group) == 1 {
			groups[i] = "0" + group
		}
		if len(groups[i])*len(groups) != 12 || len(groups[i])%2 != 0 {
			return 0, err
		}
	}
	if mac.UnmarshalText([]byte(strings.Join(groups, ""))) != nil {
		return 0, err
	}
	return mac, nil
}
