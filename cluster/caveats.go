package cluster

import (
	"fmt"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/meshconfig"
)

// Caveats returns a sentence for each thing about the mesh as a whole that makes every answer less certain.
func (v *View) Caveats() []string {
	var caveats []string
	if fault := v.MeshFault(); fault != nil {
		caveats = append(caveats, fmt.Sprintf("istiod rejects the mesh's configuration: %v. "+
			"It keeps the last good one, which is taken here to be Istio's default.", fault))
	}
	if version := v.Istio().Version; !version.Supported() {
		caveats = append(caveats, fmt.Sprintf("This is Istio %s, and the model covers %s to %s.",
			version, meshconfig.Oldest, meshconfig.Newest))
	}
	if wanted := v.missingMeshConfigMap(); wanted != "" {
		caveats = append(caveats, fmt.Sprintf("istiod keeps the mesh's settings in the ConfigMap %q, which was not read. "+
			"Set istio.configMap to that name.", wanted))
	}
	switch without, all := v.NodesWithoutZone(); without {
	case 0:
	case all:
		caveats = append(caveats, "No node has the label "+locality.ZoneLabel+
			", so Istio cannot keep calls in a zone, and how many cross one is unknown.")
	default:
		caveats = append(caveats, fmt.Sprintf("%d of %d nodes lack the label %s. Istio takes them for one zone.",
			without, all, locality.ZoneLabel))
	}
	return caveats
}

// CaveatsFor returns a sentence for each assumption that fails when a client calls a host.
func (v *View) CaveatsFor(traffic *Traffic, client Client) []string {
	var caveats []string
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	if v.SpansClusters(traffic.Host) {
		add("The mesh spans clusters, because %s. Endpoints and callers in other clusters are missing here.",
			v.OtherClusters())
	}
	if key, isService := v.serviceKey(traffic.Host); isService && !v.Discovered(key.Namespace) {
		add("The mesh's discoverySelectors leave out the namespace %q, so istiod reads nothing in it.", key.Namespace)
	}
	service := traffic.Service
	if service == nil {
		return caveats
	}
	sidecar, hidden := v.HidingSidecar(traffic.Host, service, client)
	switch ambient := v.Ambient(client); {
	case ambient && service.Waypoint == Key{}:
		add("The caller is in ambient mode and the service has no waypoint. ztunnel reads no DestinationRule: " +
			"give the service a waypoint, or set its trafficDistribution.")
	case ambient:
		add("Calls go through the waypoint %q, which applies the rule from its own zone and namespace, "+
			"not the caller's.", service.Waypoint)
	case hidden:
		add("The Sidecar %q does not import this host. Unless a VirtualService brings it in, "+
			"calls bypass these rules or are refused.", sidecar)
	}
	if service.TopologyMode && service.Distribution == "" {
		add("Istio ignores the Service's topology-mode annotation. Set trafficDistribution: PreferSameZone instead.")
	}
	if service.NodeLocal {
		add("The Service has internalTrafficPolicy: Local, so calls from a node with none of its pods fail.")
	}
	if service.Podless {
		add("Some of the Service's endpoints have no pod. Istio gives those no locality, whatever their zone says.")
	}
	if len(traffic.Routes) > 0 && traffic.Routes[0].Balancer().BackendUtilization {
		add("Under backendUtilization, pods' load reports divide the calls. They are taken here to be equal.")
	}
	return caveats
}
