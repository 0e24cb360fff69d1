package events

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// VLANSet is a set of VLANs in canonical text form: ascending ids and ranges such as "10,20-29", or NoVLANs.
// The zero value is AllVLANs. Equal sets are ==.
type VLANSet string

// The sets that have names.
const (
	AllVLANs VLANSet = ""
	NoVLANs  VLANSet = "none"
)

// ParseVLANSet reads "all", "none", or a comma-separated list of ids and ranges in any order.
func ParseVLANSet(text string) (VLANSet, error) {
	switch strings.ToLower(text) {
	case "all":
		return AllVLANs, nil
	case string(NoVLANs):
		return NoVLANs, nil
	}
	var ranges []vlanRange
	for item := range strings.SplitSeq(text, ",") {
		parsed, ok := parseVLANRange(item)
		if !ok {
			return "", fmt.Errorf("%.40q is not a list of VLANs from 1 to %d: write all, none, or a list such as 10,20-29", text, MaxVLAN)
		}
		ranges = append(ranges, parsed)
	}
	return formatVLANRanges(ranges), nil
}

// NewVLANSet returns the set of the given VLANs.
func NewVLANSet(vlans ...VLAN) VLANSet {
	ranges := make([]vlanRange, len(vlans))
	for i, vlan := range vlans {
		ranges[i] = vlanRange{vlan, vlan}
	}
	return formatVLANRanges(ranges)
}

// Contains reports whether vlan is in s.
func (s VLANSet) Contains(vlan VLAN) bool {
	if s == AllVLANs {
		return true
	}
	for first, last := range s.Ranges() {
		if first <= vlan && vlan <= last {
			return true
		}
	}
	return false
}

// Ranges yields the first and the last VLAN of each range in s, in ascending order.
func (s VLANSet) Ranges() iter.Seq2[VLAN, VLAN] {
	return func(yield func(first, last VLAN) bool) {
		if s == AllVLANs {
			yield(1, MaxVLAN)
			return
		}
		for item := range strings.SplitSeq(string(s), ",") {
			if parsed, ok := parseVLANRange(item); ok && !yield(parsed.first, parsed.last) {
				return
			}
		}
	}
}

// String returns the form that ParseVLANSet reads.
func (s VLANSet) String() string { return cmp.Or(string(s), "all") }

type vlanRange struct{ first, last VLAN }

// parseVLANRange reads "10" or "20-29".
func parseVLANRange(text string) (parsed vlanRange, ok bool) {
	firstText, lastText, isRange := strings.Cut(text, "-")
	if !isRange {
		lastText = firstText
	}
	first, firstErr := strconv.Atoi(firstText)
	last, lastErr := strconv.Atoi(lastText)
	return vlanRange{VLAN(first), VLAN(last)}, firstErr == nil && lastErr == nil && 1 <= first && first <= last && last <= MaxVLAN
}

// formatVLANRanges sorts ranges in place, and merges those that overlap or are adjacent.
func formatVLANRanges(ranges []vlanRange) VLANSet {
	slices.SortFunc(ranges, func(a, b vlanRange) int { return cmp.Compare(a.first, b.first) })
	var items []string
	for len(ranges) > 0 {
		merged := ranges[0]
		for len(ranges) > 0 && ranges[0].first <= merged.last+1 {
			merged.last = max(merged.last, ranges[0].last)
			ranges = ranges[1:]
		}
		switch {
		case merged == vlanRange{1, MaxVLAN}:
			return AllVLANs
		case merged.first == merged.last:
			items = append(items, strconv.Itoa(int(merged.first)))
		default:
			items = append(items, fmt.Sprintf("%d-%d", merged.first, merged.last))
		}
	}
	return cmp.Or(VLANSet(strings.Join(items, ",")), NoVLANs)
}
