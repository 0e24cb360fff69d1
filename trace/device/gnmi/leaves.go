package gnmi

import pb "github.com/openconfig/gnmi/proto/gnmi"

// ListDecodedLeaves returns the paths of the leaves that a [Decoder] stores. Each key has an empty value.
func ListDecodedLeaves() [][]*pb.PathElem {
	paths := make([][]*pb.PathElem, len(fields))
	for i, f := range fields {
		paths[i] = f.path.bindKeys(make([]string, len(rowID{}.keyValues))...)
	}
	return paths
}
