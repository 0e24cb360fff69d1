package capture

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/events/telemetry"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

// maxUnixSeconds separates timestamps in seconds from those in smaller units.
const maxUnixSeconds = 1e10

var syncResponse = &pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}}

// streamID identifies a device in a capture.
type streamID struct{ source, target string }

// stream is the state of one device. It persists between files, since a collector rotates them.
type stream struct {
	streamID
	hostname, chassisID string
	switchName          string
	decoder             *gnmi.Decoder
	received            events.Time // the latest so far, so that reports arrive in file order
	hasReceiveTime      bool        // the messages state when they were received
}

// record is a notification of a stream, or a sync_response, which has neither.
type record struct {
	*stream
	notification *pb.Notification
	message      *message
}

// notificationReader converts the gNMI captures of an import to reports.
type notificationReader struct {
	streams     map[streamID]*stream
	isNameInUse map[string]bool
}

func newNotificationReader() *notificationReader {
	return &notificationReader{streams: map[streamID]*stream{}, isNameInUse: map[string]bool{}}
}

func (r *notificationReader) readFile(sink *telemetry.Sink, input io.Reader) error {
	text, err := events.ReadText(input, maxFileBytes)
	if err != nil {
		return err
	}
	messages, err := parseMessages(sink, text)
	if err != nil {
		return err
	}
	records, streams, err := r.convertMessages(sink, messages)
	if err != nil {
		return err
	}
	dumpLength := findDumpLength(records, len(streams))
	sink.SetLine(0)
	if !slices.ContainsFunc(records, func(r record) bool { return len(r.notification.GetUpdate())+len(r.notification.GetDelete()) > 0 }) {
		return errors.New("no notification has an OpenConfig path of interfaces, LLDP, rapid PVST or the MAC table")
	}
	for _, s := range streams {
		if err := r.startStream(sink, s, dumpLength > 0); err != nil {
			return err
		}
	}
	for i, current := range records {
		sink.SetLine(current.message.line)
		switch {
		case current.notification != nil:
			err = current.decodeRecord(sink)
		case i == dumpLength:
			err = streams[0].endDump(sink)
		case i > dumpLength:
			sink.AddNote("sync responses after a reconnection or in a capture of several devices, whose dumps are treated as updates")
		}
		if err != nil {
			return err
		}
	}
	for _, s := range streams {
		report, err := s.decoder.Flush()
		if err := errors.Join(err, s.addReport(sink, report)); err != nil {
			return err
		}
	}
	return nil
}

// convertMessages returns the records of messages, and their streams in order of appearance.
func (r *notificationReader) convertMessages(sink *telemetry.Sink, messages []message) (records []record, streams []*stream, err error) {
	latestRecords := map[*stream]record{}
	for i := range messages {
		m := &messages[i]
		sink.SetLine(m.line)
		if m.SyncResponse {
			records = append(records, record{message: m})
			continue
		}
		c := converter{sink: sink}
		if err := c.convertMessage(m); err != nil {
			return nil, nil, err
		}
		id := streamID{cmp.Or(m.Source, m.Tags["source"]), cmp.Or(m.Target, m.Tags["target"])}
		if r.streams[id] == nil {
			r.streams[id] = &stream{streamID: id}
		}
		s := r.streams[id]
		s.hostname = cmp.Or(s.hostname, c.hostname)
		s.chassisID = cmp.Or(s.chassisID, c.chassisID)
		latest, isKnown := latestRecords[s]
		if !isKnown {
			streams = append(streams, s)
		}
		// The formats with tags split a notification, and write its deletes last although they apply first.
		if isKnown && m.Tags != nil && m.Timestamp == latest.message.Timestamp && m.Timestamp > maxUnixSeconds {
			latest.notification.Update = append(latest.notification.Update, c.notification.GetUpdate()...)
			latest.notification.Delete = append(latest.notification.Delete, c.notification.GetDelete()...)
			continue
		}
		latestRecords[s] = record{s, c.notification, m}
		records = append(records, latestRecords[s])
	}
	return records, streams, nil
}

// findDumpLength returns the index of the sync_response that ends the initial dump, or 0 if there is none. gnmic writes
// a sync_response without its source or subscription, so it is usable only in a capture of one device, once every
// subscription has sent one.
func findDumpLength(records []record, streamCount int) int {
	if streamCount != 1 {
		return 0
	}
	subscriptions := map[string]bool{}
	var syncIndexes []int
	for i, current := range records {
		if current.notification == nil {
			syncIndexes = append(syncIndexes, i)
		} else {
			subscriptions[current.message.SubscriptionName] = true
		}
	}
	if len(syncIndexes) < len(subscriptions) {
		return 0
	}
	return syncIndexes[len(subscriptions)-1]
}

// startStream names s, and creates its decoder unless the file continues an earlier one.
func (r *notificationReader) startStream(sink *telemetry.Sink, s *stream, hasDump bool) (err error) {
	if s.switchName == "" {
		s.switchName, err = r.selectSwitchName(sink, s)
		if err != nil {
			return err
		}
		r.isNameInUse[s.switchName] = true
	}
	if s.chassisID != "" {
		sink.AddChassisID(s.switchName, s.chassisID)
	}
	if s.decoder == nil || hasDump {
		s.decoder = gnmi.NewDecoder(s.switchName)
	}
	if !hasDump {
		_, err = s.decoder.AddResponse(syncResponse)
	}
	return err
}

func (r *notificationReader) selectSwitchName(sink *telemetry.Sink, s *stream) (string, error) {
	if name := getDefault(sink, "switch"); name != "" {
		if r.isNameInUse[name] {
			return "", telemetry.NewOptionError(errors.New("the default switch would merge the notifications of several devices: omit it"), newDefaultHint(""))
		}
		return name, nil
	}
	address := s.source
	if host, _, err := net.SplitHostPort(address); err == nil && !r.isNameInUse[host] {
		address = host
	}
	name := cmp.Or(s.hostname, s.target, address)
	if name == "" {
		return "", telemetry.NewOptionError(errors.New("the notifications have no source: specify their switch"), newDefaultHint("switch=NAME"))
	}
	return name, nil
}

// decodeRecord passes the notification of r to its decoder, and adds the report that it ends.
func (r record) decodeRecord(sink *telemetry.Sink) error {
	report, err := r.decoder.AddResponse(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: r.notification}})
	if err := errors.Join(err, r.addReport(sink, report)); err != nil {
		return err
	}
	if r.message.RecvTimestamp != 0 {
		r.received = max(r.received, events.FromCalendar(time.Unix(0, r.message.RecvTimestamp)))
		r.hasReceiveTime = true
	}
	return nil
}

// endDump adds the notifications so far as one complete report.
func (s *stream) endDump(sink *telemetry.Sink) error {
	report, err := s.decoder.AddResponse(syncResponse)
	return errors.Join(err, s.addReport(sink, report))
}

// addReport passes report to sink, unless it is nil or empty. A dump covers only the tables that it has rows of.
func (s *stream) addReport(sink *telemetry.Sink, report *events.Report) error {
	if report == nil || len(report.Facts) == 0 {
		return nil
	}
	if !s.hasReceiveTime {
		s.received = max(s.received, report.Time)
	}
	report.Received = s.received
	var tables []events.Table
	for _, fact := range report.Facts {
		tables = append(tables, fact.Table)
		if fact.Table == events.PortTable && !fact.Deleted && !s.decoder.HasInterfaceMode(fact.Port) {
			sink.AddNote("gNMI interfaces without a VLAN mode, treated as trunks")
		}
	}
	if report.Complete {
		report.Tables = events.NewTableSet(tables...)
	}
	return sink.AddReport(*report)
}
