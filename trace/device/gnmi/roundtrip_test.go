package gnmi_test

import (
	"fmt"
	"slices"
	"testing"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
	"github.com/falsepath/falsepath/trace/device/gnmi"
)

// decodingClient is a subscriber to every path of one target.
type decodingClient struct {
	*fixture
	encoding  pb.Encoding
	stream    pb.GNMI_SubscribeClient
	decoder   *gnmi.Decoder
	isStarted bool // the stream has had a report
}

func (c *decodingClient) resubscribe(switchName string) {
	c.stream = c.subscribe(&pb.SubscriptionList{Encoding: c.encoding}, "/")
	c.decoder = gnmi.NewDecoder(switchName)
}

// transferReport publishes report, and returns what the client decodes before the marker with markerNumber.
func (c *decodingClient) transferReport(report *events.Report, markerNumber int64) *events.Report {
	published := make(chan error, 1)
	go func() {
		if err := c.target.Publish(c.ctx, report); err != nil {
			published <- err
			return
		}
		published <- c.target.SendMarker(c.ctx, markerNumber)
	}()
	if report.Complete && c.isStarted {
		_, err := c.stream.Recv()
		checkCode(c.t, err, codes.Unavailable)
		c.resubscribe(report.Switch)
	}
	c.isStarted = true

	var decoded *events.Report
	for {
		response, err := c.stream.Recv()
		checkNoError(c.t, err)
		if updates := response.GetUpdate().GetUpdate(); len(updates) == 1 && formatPath(updates[0].GetPath()) == gnmi.MarkerPath {
			if decoded != nil || !report.Complete { // a marker inside a dump is the previous one
				break
			}
			continue
		}
		decoded, err = c.decoder.AddResponse(response)
		checkNoError(c.t, err)
	}
	checkNoError(c.t, <-published)
	if decoded != nil {
		return decoded
	}
	decoded, err := c.decoder.Flush()
	checkNoError(c.t, err)
	return decoded
}

// TestDecodedReportEqualsPublishedReport covers every combination of the deviations that gNMI has, with the others
// set and unset, in each encoding. The histories have lost, repeated and reordered reports.
func TestDecodedReportEqualsPublishedReport(t *testing.T) {
	config := generate.DefaultConfig()
	config.Inputs = 60
	config.Fabric.Switches = new(4)
	config.Fabric.Hosts = new(6)
	config.Fabric.VendorNames = new(0.7)
	config.Limits = events.NewModelLimits(2)
	config.Limits.NoPoll = true
	for _, capability := range gnmi.UnsupportedCapabilities {
		config.Limits = config.Limits.With(capability, false)
	}
	deviations := []events.DeviceProfile{events.ShortPortNames, events.DomainName, events.ReplaceOnChange}
	deviations = append(deviations, events.AllDeviations&^(deviations[0]|deviations[1]|deviations[2]))
	encodings := []pb.Encoding{pb.Encoding_PROTO, pb.Encoding_JSON, pb.Encoding_JSON_IETF}
	coveredColumns := map[*events.Column]bool{}
	for seed := range uint64(48) {
		var profile events.DeviceProfile
		for bit, deviation := range deviations {
			if seed>>bit&1 != 0 {
				profile |= deviation
			}
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			checkRoundTrip(t, generate.Trace(&config, seed), profile, encodings[seed/16], coveredColumns)
		})
	}
	for _, column := range events.Columns {
		if !coveredColumns[column] && column != events.OneWayColumn && column != events.PeerLinkColumn {
			t.Errorf("no report had a value in the column %s", column.Name)
		}
	}
}

func checkRoundTrip(t *testing.T, history events.Trace, profile events.DeviceProfile, encoding pb.Encoding, coveredColumns map[*events.Column]bool) {
	clients := map[string]*decodingClient{}
	for index, name := range history.Switches {
		clients[name] = &decodingClient{fixture: startTarget(t, index, history.Switches...), encoding: encoding}
		clients[name].resubscribe(name)
	}
	allEvents, err := history.ReadEvents()
	checkNoError(t, err)
	for index, event := range allEvents {
		if event.Arrival == nil {
			continue
		}
		report := event.Arrival.Report
		report.Transport.Profile = profile
		decoded := clients[report.Switch].transferReport(&report, int64(index))
		if decoded == nil && !report.Complete && len(report.Facts) == 0 {
			continue
		}
		if decoded == nil || decoded.Time != report.Time || decoded.Complete != report.Complete || !slices.Equal(decoded.Facts, report.Facts) {
			t.Fatalf("profile %v, encoding %v: decoded\n%+v\nexpected\n%+v", profile, encoding, decoded, report)
		}
		for i := range report.Facts {
			for _, column := range events.Columns {
				coveredColumns[column] = coveredColumns[column] || !column.IsZero(&report.Facts[i])
			}
		}
	}
}
