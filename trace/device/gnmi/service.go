package gnmi

import (
	"context"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const protocolVersion = "0.10.0"

// service is the gRPC service of a target.
type service struct {
	pb.UnimplementedGNMIServer
	target *Target
}

// Capabilities implements the RPC (3.2).
func (*service) Capabilities(context.Context, *pb.CapabilityRequest) (*pb.CapabilityResponse, error) {
	response := &pb.CapabilityResponse{SupportedEncodings: supportedEncodings, GNMIVersion: protocolVersion}
	for _, model := range models {
		data := &pb.ModelData{Name: model.name, Organization: "OpenConfig working group", Version: model.version}
		response.SupportedModels = append(response.SupportedModels, data)
	}
	return response, nil
}

// Get implements the RPC (3.3). It returns one notification for each path, with an update for each leaf.
func (s *service) Get(ctx context.Context, request *pb.GetRequest) (*pb.GetResponse, error) {
	paths := request.GetPath()
	if len(paths) == 0 {
		paths = []*pb.Path{{}}
	}
	selected, err := newSelection(request.GetPrefix(), paths, request.GetEncoding())
	if err != nil {
		return nil, err
	}
	if request.GetType() == pb.GetRequest_CONFIG {
		return nil, status.Error(codes.NotFound, "the target has state data only")
	}
	dump, err := s.target.createDump()
	if err != nil {
		return nil, err
	}
	allLeaves := message{timestamp: getTimestamp(dump.time)}
	for m := range s.target.renderer.renderBatch(dump) {
		allLeaves.updates = append(allLeaves.updates, m.updates...)
	}
	response := &pb.GetResponse{}
	for i, filter := range selected.filters {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		notification := selected.withFilters(filter).encodeMessage(allLeaves)
		if notification == nil {
			return nil, status.Errorf(codes.NotFound, "path %d of the request matches no leaf", i+1)
		}
		response.Notification = append(response.Notification, notification)
	}
	return response, nil
}

// Set refuses every request.
func (*service) Set(context.Context, *pb.SetRequest) (*pb.SetResponse, error) {
	return nil, status.Error(codes.PermissionDenied, "the target is read-only")
}
