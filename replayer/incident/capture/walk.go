package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gosnmp/gosnmp"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/trace/device/snmp"
)

// fdbIDDefault is the default of the vlan field that states that filtering database ids are VLAN ids.
const fdbIDDefault = "fdb"

// recordedWalk accumulates the varbinds of one file.
type recordedWalk struct {
	sink        *telemetry.Sink
	varbinds    []gosnmp.SnmpPDU // the names have no leading dot
	isTruncated bool             // the walk ended with an error, so its tables may lack rows
}

// addVarbind adds value, which is an int64, a string, a []byte, or nil if the agent returned none.
func (w *recordedWalk) addVarbind(name string, value any) error {
	name = strings.TrimPrefix(name, ".")
	for arc := range strings.SplitSeq(name, ".") {
		if _, err := strconv.ParseUint(arc, 10, 32); err != nil {
			return fmt.Errorf("%.80q is not a numeric OID", name)
		}
	}
	if value == nil {
		return w.skipVarbind("varbinds without a value")
	}
	w.varbinds = append(w.varbinds, gosnmp.SnmpPDU{Name: name, Value: value})
	return w.sink.CountRow()
}

func (w *recordedWalk) skipVarbind(reason string) error {
	w.sink.SkipRow(reason)
	return w.sink.CountRow()
}

// walkReader converts each walk of an import to one poll.
type walkReader struct {
	renamedSystem string            // the sysName of the walks that the default switch name applies to
	chassisIDs    map[string]string // by sysName
}

func (r *walkReader) readFile(sink *telemetry.Sink, text io.Reader, parse func(*recordedWalk, io.Reader) error) error {
	recorded := &recordedWalk{sink: sink}
	if err := parse(recorded, text); err != nil {
		return err
	}
	sink.SetLine(1) // the remaining notes apply to the whole file
	report, err := r.buildReport(recorded)
	if err != nil {
		sink.SetLine(0)
		return err
	}
	return sink.AddReport(report)
}

func (r *walkReader) buildReport(recorded *recordedWalk) (report events.Report, err error) {
	sink := recorded.sink
	walk, err := recorded.decodeVarbinds()
	if err != nil {
		return report, err
	}
	if len(walk.Tables) == 0 {
		return report, errors.New("the walk has no port status, LLDP neighbor, STP state, LAG member or forwarding entry: walk 1.3.6.1.2.1 and 1.0.8802.1.1.2 into one file")
	}
	switchName, err := r.selectSwitchName(sink, walk)
	if err != nil {
		return report, err
	}
	pollTime, err := findPollTime(sink)
	if err != nil {
		return report, err
	}
	if walk.ChassisID != "" {
		sink.AddChassisID(switchName, walk.ChassisID)
	}
	for _, omission := range slices.Sorted(maps.Keys(walk.Omitted)) {
		for range walk.Omitted[omission] {
			sink.SkipRow(string(omission))
		}
	}
	return events.Report{
		Switch: switchName, Source: events.Polled, Complete: !recorded.isTruncated, Tables: events.NewTableSet(walk.Tables...),
		Time: pollTime, Received: pollTime, Facts: walk.Facts,
	}, nil
}

func (w *recordedWalk) decodeVarbinds() (*snmp.Walk, error) {
	var options snmp.DecodeOptions
	vlanText := getDefault(w.sink, "vlan")
	if vlanText == fdbIDDefault {
		options.FDBIDIsVLAN = true
		return snmp.DecodeWalk(w.varbinds, options)
	}
	if vlanText != "" {
		vlan, err := strconv.ParseUint(vlanText, 10, 16)
		if err != nil || vlan < 1 || vlan > events.MaxVLAN {
			err := fmt.Errorf("the default vlan %.20q is neither a VLAN id nor %q", vlanText, fdbIDDefault)
			return nil, telemetry.NewOptionError(err, newDefaultHint("vlan=ID"))
		}
		options.VLAN = events.VLAN(vlan)
	}
	return snmp.DecodeWalk(slices.Concat(w.varbinds, w.inferFDBMap()), options)
}

// selectSwitchName prefers the default switch name to the sysName of walk. Neither may merge two systems.
func (r *walkReader) selectSwitchName(sink *telemetry.Sink, walk *snmp.Walk) (string, error) {
	systemName := walk.SystemName
	name := getDefault(sink, "switch")
	if name == "" && systemName == "" {
		return "", telemetry.NewOptionError(errors.New("the walk has no sysName: specify its switch"), newDefaultHint("switch=NAME"))
	}
	if name == "" {
		r.chassisIDs[systemName] = cmp.Or(r.chassisIDs[systemName], walk.ChassisID)
		if walk.ChassisID != "" && walk.ChassisID != r.chassisIDs[systemName] {
			return "", fmt.Errorf("an earlier walk has the sysName %s and another chassis id: edit the sysName of one", events.Quote(systemName))
		}
		return systemName, nil
	}
	r.renamedSystem = cmp.Or(r.renamedSystem, systemName)
	if systemName != "" && systemName != r.renamedSystem {
		err := fmt.Errorf("the default switch would merge the walks of %s and %s: omit it", events.Quote(r.renamedSystem), events.Quote(systemName))
		return "", telemetry.NewOptionError(err, newDefaultHint(""))
	}
	return name, nil
}

// findPollTime returns the default time, or else the modification time of the file.
func findPollTime(sink *telemetry.Sink) (events.Time, error) {
	hint := newDefaultHint("time=TIME")
	if text := getDefault(sink, "time"); text != "" {
		pollTime, err := sink.GetOptions().Parse(text)
		if err != nil {
			return 0, fmt.Errorf("the default time: %w", err)
		}
		return pollTime, nil
	}
	info, err := os.Stat(sink.FileName)
	if err != nil {
		return 0, telemetry.NewOptionError(errors.New("a walk has no timestamp: specify its time"), hint)
	}
	sink.AddNote("walks dated by the modification time of their file", hint)
	return events.FromCalendar(info.ModTime()), nil
}
