package gnmi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events"
)

var errMissingKey = errors.New("a list in the path has no key value")

// Decoder converts the notifications of one subscription to reports. It accepts module prefixes, scalar, JSON and
// JSON_IETF values, subtrees, rows that arrive leaf by leaf, and deletes of any node. It ignores other paths.
//
// An interface without a VLAN mode is a trunk (see [Decoder.HasInterfaceMode]). An LLDP neighbor without a system name
// is named by its chassis id. The STP states LISTENING and LEARNING are blocking, and a DISABLED port has no row.
type Decoder struct {
	switchName string
	rows       map[rowID]*decodedRow
	modified   map[rowID]bool // the rows that a notification has named since the last report
	time       events.Time    // the latest timestamp since the last report
	isPending  bool           // there has been a notification since the last report
	isSynced   bool           // sync_response has arrived
}

type decodedRow struct {
	key    events.Key
	values leafValues
	// isDeletionDue means that a report must have a deletion if values do not make a row: an earlier report had the
	// row, or a notification deleted it.
	isDeletionDue bool
}

// NewDecoder returns a decoder whose reports are of switchName. A subscription needs a decoder of its own, since its
// dump does not delete the rows of an earlier one.
func NewDecoder(switchName string) *Decoder {
	return &Decoder{switchName: switchName, rows: map[rowID]*decodedRow{}, modified: map[rowID]bool{}}
}

// AddResponse applies the next message of the subscription, and returns the report that it ends, or nil.
// The messages before sync_response are one complete report. After it, a report is a run of notifications with one
// timestamp in milliseconds. Call Flush after the last message.
func (d *Decoder) AddResponse(response *pb.SubscribeResponse) (*events.Report, error) {
	if response.GetSyncResponse() && !d.isSynced {
		d.isSynced = true
		if !d.isPending { // the subscription has updates_only
			return nil, nil
		}
		return d.createReport(true)
	}
	notification := response.GetUpdate()
	if notification == nil {
		return nil, nil
	}
	var report *events.Report
	if d.isSynced && getDeviceTime(notification) != d.time {
		var err error
		report, err = d.Flush()
		if err != nil {
			return nil, err
		}
	}
	return report, d.AddNotification(notification)
}

// Flush returns an incomplete report of the rows that notifications have named since the last report, or nil if there
// are none.
func (d *Decoder) Flush() (*events.Report, error) {
	report, err := d.createReport(false)
	if err != nil || len(report.Facts) == 0 {
		return nil, err
	}
	return report, nil
}

// HasInterfaceMode reports whether the notifications give the VLAN mode of port.
func (d *Decoder) HasInterfaceMode(port string) bool {
	stored := d.rows[rowID{events.PortTable, [3]string{port}}]
	return stored != nil && stored.values.getStateOrConfig(interfaceModeLeaf) != ""
}

func getDeviceTime(notification *pb.Notification) events.Time {
	return events.FromCalendar(time.Unix(0, notification.GetTimestamp()))
}

// AddNotification applies the deletes of notification, and then its updates (3.5.2.3). It ends no report.
func (d *Decoder) AddNotification(notification *pb.Notification) error {
	if deviceTime := getDeviceTime(notification); !d.isPending || deviceTime > d.time {
		d.time = deviceTime
	}
	d.isPending = true
	prefix := notification.GetPrefix().GetElem()
	deletes := notification.GetDelete()
	if notification.GetAtomic() { // it replaces everything below its prefix (2.1.1)
		deletes = []*pb.Path{{}}
	}
	for _, path := range deletes {
		if err := d.applyDelete(slices.Concat(prefix, path.GetElem())); err != nil {
			return fmt.Errorf("delete of %s: %w", formatPath(prefix, path), err)
		}
	}
	for _, update := range notification.GetUpdate() {
		value, err := decodeValue(update.GetVal())
		if err == nil {
			err = d.applyUpdate(slices.Concat(prefix, update.GetPath().GetElem()), value)
		}
		if err != nil {
			return fmt.Errorf("update of %s: %w", formatPath(prefix, update.GetPath()), err)
		}
	}
	return nil
}

func formatPath(prefix []*pb.PathElem, path *pb.Path) string {
	var text strings.Builder
	for _, element := range slices.Concat(prefix, path.GetElem()) {
		text.WriteString("/" + element.GetName())
		for _, keyName := range slices.Sorted(maps.Keys(element.GetKey())) {
			fmt.Fprintf(&text, "[%s=%s]", keyName, element.GetKey()[keyName])
		}
	}
	return fmt.Sprintf("%.300q", text.String())
}

func (d *Decoder) applyDelete(path []*pb.PathElem) error {
	for i := range fields {
		f := &fields[i]
		id, isSingleRow, matches := f.matchPath(path)
		if !matches {
			continue
		}
		if !isSingleRow {
			d.deleteFromRows(id, f)
			continue
		}
		stored, err := d.modifyRow(id)
		if err != nil {
			return err
		}
		if stored != nil {
			delete(stored.values, f.name)
			stored.isDeletionDue = stored.isDeletionDue || f.name == requiredLeaves[f.table]
		}
	}
	return nil
}

// deleteFromRows deletes f from each row that pattern includes.
func (d *Decoder) deleteFromRows(pattern rowID, f *field) {
	for id, stored := range d.rows {
		if pattern.includesRow(id) && stored.values[f.name] != "" {
			delete(stored.values, f.name)
			d.modified[id] = true
		}
	}
}

// applyUpdate stores the fields at or below path. value is a result of decodeValue.
func (d *Decoder) applyUpdate(path []*pb.PathElem, value any) error {
	for i := range fields {
		f := &fields[i]
		id, isSingleRow, matches := f.matchPath(path)
		if !matches {
			continue
		}
		if len(path) < len(f.path) {
			return d.applySubtree(path, f.path, value)
		}
		if !isSingleRow {
			return errMissingKey
		}
		stored, err := d.modifyRow(id)
		if stored != nil {
			stored.values[f.name] = formatLeafValue(value)
		}
		return err
	}
	return nil
}

// applySubtree applies the children of value, a JSON container or list at path. schema is a leaf below path.
func (d *Decoder) applySubtree(path []*pb.PathElem, schema schemaPath, value any) error {
	if entries, isList := value.([]any); isList && len(path) > 0 {
		last := len(path) - 1
		for _, entry := range entries {
			members, _ := entry.(map[string]any)
			element := &pb.PathElem{Name: schema[last].name, Key: findKeyValues(members, schema[last].keyNames)}
			if err := d.applySubtree(append(path[:last:last], element), schema, members); err != nil {
				return err
			}
		}
		return nil
	}
	members, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := d.applyUpdate(append(slices.Clip(path), &pb.PathElem{Name: name}), members[name]); err != nil {
			return err
		}
	}
	return nil
}

// findKeyValues returns the keys of the JSON list entry that has members. Some devices give them only under state.
func findKeyValues(members map[string]any, keyNames []string) map[string]string {
	stateMembers, _ := findMember(members, "state").(map[string]any)
	keyValues := map[string]string{}
	for _, keyName := range keyNames {
		value := findMember(members, keyName)
		if value == nil {
			value = findMember(stateMembers, keyName)
		}
		keyValues[keyName] = formatLeafValue(value)
	}
	return keyValues
}

func findMember(members map[string]any, name string) any {
	for qualifiedName, value := range members {
		if trimModule(qualifiedName) == name {
			return value
		}
	}
	return nil
}

// modifyRow marks the row with id as modified, and returns it. It returns nil for a row that the model cannot hold.
func (d *Decoder) modifyRow(id rowID) (*decodedRow, error) {
	if d.rows[id] == nil {
		key, isModeled, err := id.parseKey()
		if err != nil || !isModeled {
			return nil, err
		}
		if id.table == events.LLDPTable {
			key.NeighborIndex = d.assignNeighborIndex(key.Port, id.keyValues[1])
		}
		d.rows[id] = &decodedRow{key: key, values: leafValues{}}
	}
	d.modified[id] = true
	return d.rows[id], nil
}

// assignNeighborIndex returns the index in a Target's id for a shared segment. Other ids are arbitrary, so they get the
// lowest index that no neighbor of port has.
func (d *Decoder) assignNeighborIndex(port, neighborID string) uint16 {
	digits, hasPrefix := strings.CutPrefix(neighborID, segmentNeighborPrefix)
	if index, err := strconv.ParseUint(digits, 10, 16); hasPrefix && err == nil {
		return uint16(index)
	}
	isUsed := map[uint16]bool{}
	for id, stored := range d.rows {
		if id.table == events.LLDPTable && stored.key.Port == port && len(stored.values) > 0 {
			isUsed[stored.key.NeighborIndex] = true
		}
	}
	var index uint16
	for isUsed[index] && index < math.MaxUint16 {
		index++
	}
	return index
}

// createReport returns the report of the modified rows. Its ID is unset, and it is received at its device time.
func (d *Decoder) createReport(isComplete bool) (*events.Report, error) {
	facts := map[events.Key]events.Fact{}
	compareIDs := func(a, b rowID) int {
		return cmp.Or(cmp.Compare(a.table, b.table), slices.Compare(a.keyValues[:], b.keyValues[:]))
	}
	for _, id := range slices.SortedFunc(maps.Keys(d.modified), compareIDs) {
		stored := d.rows[id]
		fact, err := stored.values.createFact(stored.key)
		if err == nil {
			err = fact.Validate()
		}
		if err != nil {
			return nil, fmt.Errorf("%v: %w", stored.key, err)
		}
		// Two ids have one key if a neighbor replaces another, or an address moves between network instances.
		_, hasFact := facts[stored.key]
		if !fact.Deleted || stored.isDeletionDue && !isComplete && !hasFact {
			facts[stored.key] = fact
		}
		stored.isDeletionDue = !fact.Deleted
		if len(stored.values) == 0 {
			delete(d.rows, id)
		}
	}
	clear(d.modified)
	d.isPending = false
	return &events.Report{
		Switch: d.switchName, Source: events.Streamed, Complete: isComplete, Time: d.time, Received: d.time,
		Facts: slices.SortedFunc(maps.Values(facts), events.CompareFacts),
	}, nil
}
