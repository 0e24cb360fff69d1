package capture

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
)

// The OID prefixes that relate filtering database (FDB) ids to VLANs.
const (
	ifDescr               = "1.3.6.1.2.1.2.2.1.2."
	ifName                = "1.3.6.1.2.1.31.1.1.1.1."
	dot1qTpFdbPort        = "1.3.6.1.2.1.17.7.1.2.2.1.2."
	dot1qVlanCurrentEntry = "1.3.6.1.2.1.17.7.1.4.2.1."
	dot1qVlanFdbID        = dot1qVlanCurrentEntry + "3."
	dot1qVlanStaticEntry  = "1.3.6.1.2.1.17.7.1.4.3.1."
	dot1qPvid             = "1.3.6.1.2.1.17.7.1.4.5.1.1."
	jnxExVlanTag          = "1.3.6.1.4.1.2636.3.40.1.5.1.5.1.5." // indexed by FDB id
	jnxL2aldVlanTag       = "1.3.6.1.4.1.2636.3.48.1.3.1.1.3."
	jnxL2aldVlanFdbID     = "1.3.6.1.4.1.2636.3.48.1.3.1.1.5."
)

var vlanInterfacePattern = regexp.MustCompile(`(?i)^vlan(?:if|-interface)? ?(\d{1,4})$`)

// readColumn yields the index and the value of each varbind below prefix.
func (w *recordedWalk) readColumn(prefix string) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, varbind := range w.varbinds {
			if index, isBelow := strings.CutPrefix(varbind.Name, prefix); isBelow && !yield(index, varbind.Value) {
				return
			}
		}
	}
}

// readIntegers returns the integer values below prefix, by index.
func (w *recordedWalk) readIntegers(prefix string) map[string]int64 {
	numbers := map[string]int64{}
	for index, value := range w.readColumn(prefix) {
		if number, isInteger := value.(int64); isInteger {
			numbers[index] = number
		}
	}
	return numbers
}

// parseArc returns the number in text, which has already been validated.
func parseArc(text string) int64 {
	arc, _ := strconv.ParseInt(text, 10, 64)
	return arc
}

// inferFDBMap returns the dot1qVlanFdbId varbinds that the other tables imply, if the walk has none.
func (w *recordedWalk) inferFDBMap() (varbinds []gosnmp.SnmpPDU) {
	if len(w.readIntegers(dot1qVlanFdbID)) > 0 {
		return nil
	}
	fdbIDs := map[int64]bool{}
	for index := range w.readColumn(dot1qTpFdbPort) {
		firstArc, _, _ := strings.Cut(index, ".")
		fdbIDs[parseArc(firstArc)] = true
	}
	if len(fdbIDs) == 0 {
		return nil
	}
	fdbIDByVLAN := w.readJuniperFDBMap()
	if len(fdbIDByVLAN) == 0 {
		fdbIDByVLAN = w.matchFDBIDs(slices.Sorted(maps.Keys(fdbIDs)))
	}
	for vlan, fdbID := range fdbIDByVLAN {
		varbinds = append(varbinds, gosnmp.SnmpPDU{Name: fmt.Sprintf("%s0.%d", dot1qVlanFdbID, vlan), Value: fdbID})
	}
	return varbinds
}

// readJuniperFDBMap returns the FDB id of each VLAN in Juniper's MIBs.
func (w *recordedWalk) readJuniperFDBMap() map[int64]int64 {
	fdbIDByVLAN := map[int64]int64{}
	for index, vlan := range w.readIntegers(jnxExVlanTag) {
		fdbIDByVLAN[vlan] = parseArc(index)
	}
	vlans := w.readIntegers(jnxL2aldVlanTag)
	fdbIDs := w.readIntegers(jnxL2aldVlanFdbID)
	for _, index := range slices.Sorted(maps.Keys(vlans)) {
		// Junos has the VLAN's index in the upper 16 bits of its FDB id.
		fdbIDByVLAN[vlans[index]] = cmp.Or(fdbIDs[index], parseArc(index)<<16)
	}
	maps.DeleteFunc(fdbIDByVLAN, func(vlan, _ int64) bool { return !isVLANID(vlan) })
	return fdbIDByVLAN
}

func isVLANID(number int64) bool { return 1 <= number && number <= events.MaxVLAN }

// matchFDBIDs returns the FDB id of each VLAN for which the walk has evidence, and adds a note for each decision.
func (w *recordedWalk) matchFDBIDs(fdbIDs []int64) map[int64]int64 {
	isListed := w.findListedVLANs()
	fdbIDByVLAN := map[int64]int64{}
	if w.hasSharedLearning(fdbIDs) {
		w.sink.AddNote("walks with one FDB for several VLANs, whose entries are kept only on ports in a single VLAN")
		for vlan := range isListed {
			fdbIDByVLAN[vlan] = fdbIDs[0]
		}
		return fdbIDByVLAN
	}
	// An agent that allocates FDB ids sequentially from 1 uses none above the number of its VLANs.
	usesVLANIDs := slices.ContainsFunc(fdbIDs, func(id int64) bool { return isListed[id] && id > int64(len(isListed)) })
	for _, id := range fdbIDs {
		switch {
		case isListed[id]:
			w.sink.AddNote("FDB ids without dot1qVlanFdbId, read as VLAN ids because the device lists those VLANs")
			fdbIDByVLAN[id] = id
		case usesVLANIDs && isVLANID(id):
			w.sink.AddNote("FDB ids without dot1qVlanFdbId, read as VLAN ids because other FDB ids of the device are its VLAN ids")
			fdbIDByVLAN[id] = id
		default:
			w.sink.AddNote("FDB ids without dot1qVlanFdbId that match no VLAN of the device, whose entries are skipped", newDefaultHint("vlan="+fdbIDDefault))
		}
	}
	return fdbIDByVLAN
}

// findListedVLANs returns the VLANs that are in a VLAN table, are a port's PVID, or have a VLAN interface.
func (w *recordedWalk) findListedVLANs() map[int64]bool {
	isListed := map[int64]bool{}
	for _, table := range []string{dot1qVlanCurrentEntry, dot1qVlanStaticEntry} {
		for index := range w.readColumn(table) {
			isListed[parseArc(index[strings.LastIndexByte(index, '.')+1:])] = true
		}
	}
	for _, vlan := range w.readIntegers(dot1qPvid) {
		isListed[vlan] = true
	}
	for _, column := range []string{ifName, ifDescr} {
		for _, name := range w.readColumn(column) {
			if match := vlanInterfacePattern.FindStringSubmatch(fmt.Sprintf("%s", name)); match != nil {
				isListed[parseArc(match[1])] = true
			}
		}
	}
	maps.DeleteFunc(isListed, func(vlan int64, _ bool) bool { return !isVLANID(vlan) })
	return isListed
}

// hasSharedLearning reports whether the only FDB has the id 0 or 1, and an entry on a port with a PVID above 1.
func (w *recordedWalk) hasSharedLearning(fdbIDs []int64) bool {
	if len(fdbIDs) != 1 || fdbIDs[0] > 1 {
		return false
	}
	pvids := w.readIntegers(dot1qPvid)
	for _, bridgePort := range w.readIntegers(dot1qTpFdbPort) {
		if pvids[strconv.FormatInt(bridgePort, 10)] > 1 {
			return true
		}
	}
	return false
}
