package istiod

import (
	"cmp"
	"context"
	"fmt"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/routes"
)

const (
	clusterType    = "type.googleapis.com/envoy.config.cluster.v3.Cluster"
	assignmentType = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment"
	// callerAddress is no pod's, so istiod takes a caller's locality and labels from its node.
	callerAddress = "203.0.113.1"
)

// ClusterLabel on a caller names its cluster, if that is not istiod's own.
const ClusterLabel = "topology.istio.io/cluster"

// Upstream is what a sidecar is told about one subset and port.
type Upstream struct {
	Cluster *clusterv3.Cluster
	// Wire is Cluster as it was sent. Envoy drains a cluster's connections when this changes.
	Wire []byte
	// Assignment is nil for a cluster that has no list of endpoints.
	Assignment *endpointv3.ClusterLoadAssignment
}

// Node is how a caller introduces itself.
func Node(caller routes.Caller) *corev3.Node {
	labels := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for key, value := range caller.Labels {
		labels.Fields[key] = structpb.NewStringValue(value)
	}
	at := locality.Parse(caller.Locality)
	return &corev3.Node{
		Id:       fmt.Sprintf("sidecar~%s~caller.%[2]s~%[2]s.svc.cluster.local", callerAddress, caller.Namespace),
		Locality: &corev3.Locality{Region: at.Region, Zone: at.Zone, SubZone: at.Subzone},
		Metadata: &structpb.Struct{Fields: map[string]*structpb.Value{
			"NAMESPACE":  structpb.NewStringValue(caller.Namespace),
			"CLUSTER_ID": structpb.NewStringValue(cmp.Or(caller.Labels[ClusterLabel], "Kubernetes")),
			"NETWORK":    structpb.NewStringValue(caller.Labels[locality.NetworkLabel]),
			"NODE_NAME":  structpb.NewStringValue(caller.Labels[locality.HostnameLabel]),
			"LABELS":     structpb.NewStructValue(labels),
		}},
	}
}

// Upstreams connects as a caller's sidecar, and returns all its clusters by name.
func (s *Server) Upstreams(ctx context.Context, caller routes.Caller) (map[string]*Upstream, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(s.connection).StreamAggregatedResources(ctx)
	if err != nil {
		return nil, err
	}
	clusters, err := ask(stream, &discoveryv3.DiscoveryRequest{Node: Node(caller), TypeUrl: clusterType})
	if err != nil {
		return nil, err
	}
	upstreams := map[string]*Upstream{}
	var names []string
	for _, resource := range clusters {
		cluster := &clusterv3.Cluster{}
		if err := resource.UnmarshalTo(cluster); err != nil {
			return nil, err
		}
		upstreams[cluster.GetName()] = &Upstream{Cluster: cluster, Wire: resource.GetValue(), Assignment: cluster.GetLoadAssignment()}
		if cluster.GetType() == clusterv3.Cluster_EDS {
			names = append(names, cluster.GetName())
		}
	}
	assignments, err := ask(stream, &discoveryv3.DiscoveryRequest{TypeUrl: assignmentType, ResourceNames: names})
	if err != nil {
		return nil, err
	}
	if len(assignments) != len(names) {
		return nil, fmt.Errorf("istiod sent the endpoints of %d clusters out of %d", len(assignments), len(names))
	}
	for _, resource := range assignments {
		assignment := &endpointv3.ClusterLoadAssignment{}
		if err := resource.UnmarshalTo(assignment); err != nil {
			return nil, err
		}
		upstreams[assignment.GetClusterName()].Assignment = assignment
	}
	return upstreams, nil
}

// ask skips pushes of other types that arrive before its answer.
func ask(stream discoveryv3.AggregatedDiscoveryService_StreamAggregatedResourcesClient, request *discoveryv3.DiscoveryRequest) ([]*anypb.Any, error) {
	if err := stream.Send(request); err != nil {
		return nil, err
	}
	for {
		response, err := stream.Recv()
		if err != nil || response.GetTypeUrl() == request.GetTypeUrl() {
			return response.GetResources(), err
		}
	}
}
