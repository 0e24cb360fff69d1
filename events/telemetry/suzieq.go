package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// The names of the supported SuzieQ tables.
const (
	macsTable       = "macs"
	lldpTable       = "lldp"
	interfacesTable = "interfaces"
)

// suzieQRow is a row of any supported SuzieQ table. Rows are buffered until all files are read, because the role of
// a port depends on all three tables.
type suzieQRow struct {
	position  position
	table     string
	namespace string
	endpoint  // hostname, and ifname or oif
	time      events.Time
	isDeleted bool // "active": false, in an export of history

	// The macs table.
	mac        events.MAC
	vlan       events.VLAN // 0 if the row has no valid VLAN ID
	flags      string
	remoteVTEP string

	// The lldp table.
	peer endpoint

	// The interfaces table.
	interfaceType string
	master        string
	portMode      string
	isUp          bool
}

// addSuzieQRow buffers object as a row of the table that its keys identify.
func (r *Reader) addSuzieQRow(object jsonObject) error {
	values := make(map[string]string, len(object))
	for _, member := range object {
		values[member.name] = strings.TrimSpace(member.text)
	}
	// Junos reports switching on unit 0 of a port, and LLDP on the port itself.
	getPort := func(key string) string { return strings.TrimSuffix(values[key], ".0") }
	row := suzieQRow{
		position:      r.position,
		namespace:     values["namespace"],
		endpoint:      endpoint{values["hostname"], getPort("ifname")},
		isDeleted:     values["active"] == "false",
		flags:         strings.ToLower(values["flags"]),
		remoteVTEP:    values["remoteVtepIp"],
		peer:          endpoint{values["peerHostname"], getPort("peerIfname")},
		interfaceType: values["type"],
		master:        getPort("master"),
		portMode:      values["portmode"],
		isUp:          strings.EqualFold(values["state"], "up"),
	}
	var err error
	switch {
	case object.hasMembers("timestamp", "macaddr", "vlan", "oif"):
		row.table = macsTable
		row.port = getPort("oif")
		if row.isTunnel() && !IsTunnelPort(row.port) {
			row.port = "vxlan:" + row.port // only its name marks a port as a tunnel in a trace
		}
		row.vlan, _ = ParseVLAN(values["vlan"]) // a row without a valid VLAN is skipped and counted later
		row.mac, err = ParseMAC(values["macaddr"])
	case object.hasMembers("timestamp", "ifname", "peerHostname", "peerIfname"):
		row.table = lldpTable
	case object.hasMembers("timestamp", "ifname", "state", "type", "master"):
		row.table = interfacesTable
	default:
		err = errors.New("the object is not a row of SuzieQ's macs, lldp or interfaces table with the default columns: export it with `show --format=json`")
	}
	if err != nil {
		return err
	}
	if err := events.CheckName(row.device); err != nil {
		return fmt.Errorf("hostname: %w", err)
	}
	lastChange, err := r.parseTime(values["timestamp"])
	if err != nil {
		return err
	}
	row.time = lastChange.time
	r.suzieQRows = append(r.suzieQRows, row)
	return r.countRow()
}

// convertSuzieQRows converts the buffered rows of one namespace to batch entries.
func (r *Reader) convertSuzieQRows() error {
	rows, err := r.selectNamespace()
	if err != nil {
		return err
	}
	r.suzieQRows = rows
	firstBatch := len(r.batches)
	classifier := newPortClassifier(rows)
	for _, table := range []string{macsTable, lldpTable, interfacesTable} {
		count := TableCount{Table: table}
		devices := map[string]bool{}
		for i := range rows {
			row := &rows[i]
			if row.table != table {
				continue
			}
			count.Rows++
			devices[row.device] = true
			if reason := classifier.findSkipReason(row); reason != "" {
				r.skipRow(row.position, table+" rows "+reason)
				continue
			}
			count.Kept++
			if err := r.addSuzieQFacts(row, classifier); err != nil {
				return fmt.Errorf("%v: %w", row.position, err)
			}
		}
		count.Devices = len(devices)
		if count.Rows > 0 {
			r.summary.SuzieQ = append(r.summary.SuzieQ, count)
		}
	}
	r.repeatStableRows(r.batches[firstBatch:])
	return nil
}

// addSuzieQFacts adds the facts of row to a poll at the row's timestamp. The poll is never complete, because SuzieQ
// collects each table at a different time.
func (r *Reader) addSuzieQFacts(row *suzieQRow, classifier *portClassifier) error {
	if classifier.hasImpliedHostPort(row) {
		r.addNote(row.position, "macs rows on a port that interfaces lacks, treated as an access port that is up")
	}
	key := batchKey{switchName: row.device, source: events.Polled, time: row.time}
	for _, fact := range classifier.buildFacts(row) {
		if row.isDeleted {
			fact = fact.Key().Delete()
		}
		if err := fact.Validate(); err != nil {
			return err
		}
		r.addEntry(key, batchEntry{fact: fact, completeness: partialReport, received: row.time, position: row.position})
	}
	return nil
}

// selectNamespace returns the rows of Options.Namespace, or all rows if they have a single namespace. Device names
// and MACs are unique only within a namespace.
func (r *Reader) selectNamespace() ([]suzieQRow, error) {
	selected := r.options.Namespace
	quotedNamespaces := map[string]bool{}
	for i := range r.suzieQRows {
		quotedNamespaces[events.Quote(r.suzieQRows[i].namespace)] = true
	}
	available := strings.Join(slices.Sorted(maps.Keys(quotedNamespaces)), ", ")
	switch {
	case selected == "" && len(quotedNamespaces) > 1:
		err := fmt.Errorf("the SuzieQ rows have several namespaces: select one of %.500s", available)
		return nil, NewOptionError(err, Hint{Option: OptionNamespace, Example: "NAME"})
	case selected == "":
		return r.suzieQRows, nil
	case !quotedNamespaces[events.Quote(selected)]:
		err := fmt.Errorf("no SuzieQ row is in the namespace %s (the files have: %.500s)", events.Quote(selected), cmp.Or(available, "none"))
		return nil, NewOptionError(err, Hint{Option: OptionNamespace})
	}
	rows := r.suzieQRows[:0]
	for _, row := range r.suzieQRows {
		if row.namespace == selected {
			rows = append(rows, row)
		} else {
			r.skipRow(row.position, "SuzieQ rows of other namespaces")
		}
	}
	return rows, nil
}
