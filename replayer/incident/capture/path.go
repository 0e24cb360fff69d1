package capture

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/falsepath/falsepath/trace/device/gnmi"
)

var (
	decodedLeaves = gnmi.ListDecodedLeaves()

	originPattern  = regexp.MustCompile(`^[\w-]+:(/|$)`)
	elementPattern = regexp.MustCompile(`^/*([^/\[\]]+)((?:\[[^=\]]+=(?:\\.|[^\]\\])*\])*)`)
	keyPattern     = regexp.MustCompile(`\[([^=\]]+)=((?:\\.|[^\]\\])*)\]`)
	escapePattern  = regexp.MustCompile(`\\(.)`)
)

// parsePath parses text such as "origin:/a/b[key=value]/c". The names have no module prefix, and hyphens for underscores.
func parsePath(text string) ([]*pb.PathElem, error) {
	var path []*pb.PathElem
	rest := originPattern.ReplaceAllString(text, "")
	for strings.Trim(rest, "/") != "" {
		match := elementPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%.200q is not a gNMI path", text)
		}
		name := match[1][strings.LastIndexByte(match[1], ':')+1:]
		element := &pb.PathElem{Name: strings.ReplaceAll(name, "_", "-"), Key: map[string]string{}}
		for _, key := range keyPattern.FindAllStringSubmatch(match[2], -1) {
			element.Key[key[1]] = escapePattern.ReplaceAllString(key[2], "$1")
		}
		path = append(path, element)
		rest = rest[len(match[0]):]
	}
	return path, nil
}

func hasSameNames(a, b []*pb.PathElem) bool {
	return slices.EqualFunc(a, b, func(a, b *pb.PathElem) bool { return a.GetName() == b.GetName() })
}

func hasPathPrefix(path, prefix []*pb.PathElem) bool {
	return len(prefix) <= len(path) && hasSameNames(path[:len(prefix)], prefix)
}

// findDecodedLeaf returns a leaf at or below path that the decoder stores, or nil.
func findDecodedLeaf(path []*pb.PathElem) []*pb.PathElem {
	for _, leaf := range decodedLeaves {
		if hasPathPrefix(leaf, path) {
			return leaf
		}
	}
	return nil
}

// bindKeys returns a copy of schema whose keys have the values in tags. gnmic names a tag LIST_KEY. Telegraf names it
// KEY or LIST_KEY, with underscores for hyphens. hasAllKeys is false if a key has no tag.
func bindKeys(schema []*pb.PathElem, tags map[string]string) (path []*pb.PathElem, hasAllKeys bool) {
	hasAllKeys = true
	for _, element := range schema {
		keys := map[string]string{}
		for keyName := range element.GetKey() {
			qualifiedName := element.GetName() + "_" + keyName
			keys[keyName] = cmp.Or(tags[qualifiedName], tags[strings.ReplaceAll(qualifiedName, "-", "_")], tags[strings.ReplaceAll(keyName, "-", "_")])
			hasAllKeys = hasAllKeys && keys[keyName] != ""
		}
		path = append(path, &pb.PathElem{Name: element.GetName(), Key: keys})
	}
	return path, hasAllKeys
}
