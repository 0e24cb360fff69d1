package capture

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/events/telemetry"
)

const otherPathReason = "gNMI updates and deletes of paths that no table has"

// converter restores the notification of one message.
type converter struct {
	sink         *telemetry.Sink
	notification *pb.Notification
	hostname     string // if the message has the device's name
	chassisID    string // if the message has the device's LLDP chassis id
}

func (c *converter) convertMessage(m *message) error {
	// Telegraf's unit is configurable, and the parser infers it from the number of digits.
	deviceTime, err := c.sink.GetOptions().Parse(strconv.FormatInt(m.Timestamp, 10))
	if err != nil {
		return fmt.Errorf("timestamp: %w", err)
	}
	c.notification = &pb.Notification{Timestamp: deviceTime.Calendar().UnixNano()}
	switch {
	case m.Fields != nil:
		return c.convertMetric(m)
	case m.Tags != nil || m.Values != nil:
		return c.convertEvent(m)
	}
	for _, update := range m.Updates {
		for _, value := range update.Values {
			if err := c.addPath(m.Prefix, update.Path, nil, value); err != nil {
				return err
			}
		}
	}
	return c.addDeletes(m)
}

func (c *converter) convertEvent(m *message) error {
	for _, path := range slices.Sorted(maps.Keys(m.Values)) {
		if err := c.addPath("", path, m.Tags, m.Values[path]); err != nil {
			return err
		}
	}
	return c.addDeletes(m)
}

func (c *converter) addDeletes(m *message) error {
	for _, path := range m.Deletes {
		if err := c.addPath(m.Prefix, path, m.Tags, nil); err != nil {
			return err
		}
	}
	return nil
}

// addPath adds an update of a path from gnmic, or a delete if value is nil. tags has the keys that the path omits.
func (c *converter) addPath(prefixText, pathText string, tags map[string]string, value jsontext.Value) error {
	prefix, prefixErr := parsePath(prefixText)
	path, pathErr := parsePath(pathText)
	if err := errors.Join(prefixErr, pathErr, c.sink.CountRow()); err != nil {
		return err
	}
	path = slices.Concat(prefix, path)
	leaf := findDecodedLeaf(path)
	if leaf == nil {
		c.addOtherLeaf(path, value)
		return nil
	}
	bound, _ := bindKeys(leaf[:len(path)], tags)
	for i, element := range path {
		maps.Copy(bound[i].Key, element.GetKey())
	}
	c.addChange(bound, value)
	return nil
}

// addChange adds an update, or a delete if value is nil.
func (c *converter) addChange(path []*pb.PathElem, value jsontext.Value) {
	if value == nil {
		c.notification.Delete = append(c.notification.Delete, &pb.Path{Elem: path})
		return
	}
	typed := &pb.TypedValue{Value: &pb.TypedValue_JsonVal{JsonVal: value}}
	c.notification.Update = append(c.notification.Update, &pb.Update{Path: &pb.Path{Elem: path}, Val: typed})
}

// addOtherLeaf records the identity of the device, and skips any other path.
func (c *converter) addOtherLeaf(path []*pb.PathElem, value jsontext.Value) {
	var pathText string
	for _, element := range path {
		pathText += "/" + element.GetName()
	}
	switch pathText {
	case "/system/state/hostname", "/lldp/state/system-name":
		c.hostname = decodeString(value)
	case "/lldp/state/chassis-id":
		c.chassisID = decodeString(value)
	default:
		c.sink.SkipRow(otherPathReason)
	}
}

// decodeString returns "" unless value is a string.
func decodeString(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}
