package gnmi

import (
	"slices"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Limits on a request, which bound the work that it causes for each leaf.
const (
	maxPathCount  = 256
	maxPathLength = 64
)

// The wildcards of a requested path.
const (
	anyElement  = "*"
	anyElements = "..."
)

// pathFilter is a requested path, without module prefixes. It selects the subtrees of the nodes that it matches.
// An omitted key matches any value.
type pathFilter []*pb.PathElem

// newPathFilter returns the filter for path below prefix. Its error is a gRPC status.
func newPathFilter(prefix, path *pb.Path) (pathFilter, error) {
	for _, part := range []*pb.Path{prefix, path} {
		if origin := part.GetOrigin(); origin != "" && !strings.HasPrefix(origin, "openconfig") {
			return nil, status.Errorf(codes.Unimplemented, "unsupported origin %.40q: expected openconfig", origin)
		}
		//nolint:staticcheck // A path that has only the deprecated field would otherwise select the root.
		if len(part.GetElem()) == 0 && len(part.GetElement()) > 0 {
			return nil, status.Error(codes.InvalidArgument, "the path has the deprecated field element: expected elem")
		}
	}
	elements := slices.Concat(prefix.GetElem(), path.GetElem())
	if len(elements) > maxPathLength {
		return nil, status.Errorf(codes.InvalidArgument, "the path has %d elements: expected at most %d", len(elements), maxPathLength)
	}
	filter := make(pathFilter, len(elements))
	for i, element := range elements {
		name := trimModule(element.GetName())
		if name == "" {
			return nil, status.Errorf(codes.InvalidArgument, "element %d of the path has no name", i+1)
		}
		filter[i] = &pb.PathElem{Name: name, Key: element.GetKey()}
	}
	return filter, nil
}

// selectsPath reports whether f matches path or an ancestor of it.
func (f pathFilter) selectsPath(path []*pb.PathElem) bool {
	// After a mismatch, the last "..." absorbs one more element. Earlier ones need no retry.
	wildcardIndex, absorbedEnd := -1, 0
	filterIndex, pathIndex := 0, 0
	for filterIndex < len(f) {
		switch {
		case f[filterIndex].Name == anyElements:
			wildcardIndex = filterIndex
			absorbedEnd = pathIndex
			filterIndex++
		case pathIndex < len(path) && matchesElement(f[filterIndex], path[pathIndex]):
			filterIndex++
			pathIndex++
		case wildcardIndex >= 0 && absorbedEnd < len(path):
			absorbedEnd++
			filterIndex = wildcardIndex + 1
			pathIndex = absorbedEnd
		default:
			return false
		}
	}
	return true
}

func matchesElement(pattern, element *pb.PathElem) bool {
	if pattern.Name != anyElement && pattern.Name != element.Name {
		return false
	}
	for keyName, expected := range pattern.Key {
		actual, found := element.Key[keyName]
		if !found || expected != anyElement && expected != actual {
			return false
		}
	}
	return true
}

// selection is the part of the data tree that a client has requested, and the form in which it receives the leaves.
type selection struct {
	filters  []pathFilter
	encoding pb.Encoding
	target   string // the request's name for the target, which each notification repeats (2.2.2.1)
}

var supportedEncodings = []pb.Encoding{pb.Encoding_JSON, pb.Encoding_PROTO, pb.Encoding_JSON_IETF}

// newSelection validates the common fields of Get and Subscribe. Its error is a gRPC status.
func newSelection(prefix *pb.Path, paths []*pb.Path, encoding pb.Encoding) (*selection, error) {
	if !slices.Contains(supportedEncodings, encoding) {
		return nil, status.Errorf(codes.Unimplemented, "unsupported encoding %v: expected one of %v", encoding, supportedEncodings)
	}
	if len(paths) == 0 || len(paths) > maxPathCount {
		return nil, status.Errorf(codes.InvalidArgument, "the request has %d paths: expected 1 to %d", len(paths), maxPathCount)
	}
	s := &selection{encoding: encoding, target: prefix.GetTarget()}
	for _, path := range paths {
		filter, err := newPathFilter(prefix, path)
		if err != nil {
			return nil, err
		}
		s.filters = append(s.filters, filter)
	}
	return s, nil
}

// withFilters returns a copy of s that has the given filters.
func (s *selection) withFilters(filters ...pathFilter) *selection {
	return &selection{filters: filters, encoding: s.encoding, target: s.target}
}

func (s *selection) selectsPath(path []*pb.PathElem) bool {
	return slices.ContainsFunc(s.filters, func(filter pathFilter) bool { return filter.selectsPath(path) })
}

// encodeMessage returns the part of m that s selects, or nil if there is none. A subscriber to only some leaves of a
// deleted node receives the deletes of those leaves, so no path lies outside its subscription.
func (s *selection) encodeMessage(m message) *pb.Notification {
	notification := &pb.Notification{Timestamp: m.timestamp}
	for _, deleted := range m.deletes {
		if s.selectsPath(deleted.path) {
			notification.Delete = append(notification.Delete, &pb.Path{Elem: deleted.path})
			continue
		}
		for _, deletedLeaf := range deleted.leaves {
			if s.selectsPath(deletedLeaf.path) {
				notification.Delete = append(notification.Delete, &pb.Path{Elem: deletedLeaf.path})
			}
		}
	}
	for _, updated := range m.updates {
		if s.selectsPath(updated.path) {
			update := &pb.Update{Path: &pb.Path{Elem: updated.path}, Val: encodeValue(updated.value, s.encoding)}
			notification.Update = append(notification.Update, update)
		}
	}
	if len(notification.Delete) == 0 && len(notification.Update) == 0 {
		return nil
	}
	if s.target != "" {
		notification.Prefix = &pb.Path{Target: s.target}
	}
	return notification
}
