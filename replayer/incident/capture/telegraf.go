package capture

import (
	"errors"
	"maps"
	"slices"

	pb "github.com/openconfig/gnmi/proto/gnmi"
)

// convertMetric converts a metric of Telegraf's gnmi input. Its path tag, if any, is a prefix of each leaf's path, and
// a field name is a suffix. The two may overlap or leave a gap.
func (c *converter) convertMetric(m *message) error {
	prefix, err := parsePath(m.Tags["path"])
	if err != nil {
		return err
	}
	if len(m.Fields) == 0 || decodeString(m.Fields["operation"]) == "delete" {
		c.addMetricDelete(prefix, m.Tags)
		return c.sink.CountRow()
	}
	for _, fieldName := range slices.Sorted(maps.Keys(m.Fields)) {
		suffix, err := parsePath(fieldName)
		if err := errors.Join(err, c.sink.CountRow()); err != nil {
			return err
		}
		path := findMetricLeaf(prefix, suffix, m.Tags)
		switch {
		case path == nil && hasPathPrefix(suffix, prefix):
			c.addOtherLeaf(suffix, m.Fields[fieldName])
		case path == nil:
			c.addOtherLeaf(slices.Concat(prefix, suffix), m.Fields[fieldName])
		default:
			if len(prefix) == 0 && len(suffix) < len(path) {
				c.sink.AddNote("Telegraf fields without a path, identified by their names and tags: set canonical_field_names")
			}
			c.addChange(path, m.Fields[fieldName])
		}
	}
	return nil
}

// findMetricLeaf returns the first decoded leaf that has prefix, suffix and a tag for each key, or nil.
func findMetricLeaf(prefix, suffix []*pb.PathElem, tags map[string]string) []*pb.PathElem {
	if len(suffix) == 0 || tags["index"] != "" || tags["subinterface_index"] != "" { // a subinterface has an oper-status too
		return nil
	}
	for _, leaf := range decodedLeaves {
		if !hasPathPrefix(leaf, prefix) || !hasSameNames(leaf[max(0, len(leaf)-len(suffix)):], suffix) {
			continue
		}
		if path, hasAllKeys := bindKeys(leaf, tags); hasAllKeys {
			return path
		}
	}
	return nil
}

// addMetricDelete deletes the MAC entry, LLDP neighbor or STP port that tags identify. Telegraf does not record the
// deleted path, so the name of an interface alone does not show what was deleted.
func (c *converter) addMetricDelete(prefix []*pb.PathElem, tags map[string]string) {
	for _, leaf := range decodedLeaves {
		path, hasAllKeys := bindKeys(leaf, tags)
		var listIndexes []int
		for i, element := range leaf {
			if len(element.GetKey()) > 0 {
				listIndexes = append(listIndexes, i)
			}
		}
		if hasAllKeys && len(listIndexes) > 1 && hasPathPrefix(leaf, prefix) {
			c.addChange(path[:slices.Max(listIndexes)+1], nil)
			return
		}
	}
	c.sink.SkipRow("Telegraf deletes whose tags identify no MAC entry, LLDP neighbor or STP port")
}
