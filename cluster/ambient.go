package cluster

import (
	"cmp"
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	dataplaneLabel         = "istio.io/dataplane-mode"
	waypointLabel          = "istio.io/use-waypoint"
	waypointNamespaceLabel = "istio.io/use-waypoint-namespace"
)

// Ambient reports whether a workload's traffic goes through ztunnel, and not through a sidecar.
func (v *View) Ambient(client Client) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.peek(client.Namespace).ambient(client.Labels)
}

// ambient follows Istio: a pod's label beats its namespace's, and a sidecar beats both.
func (ns *namespace) ambient(podLabels map[string]string) bool {
	if cmp.Or(podLabels[dataplaneLabel], ns.labels[dataplaneLabel]) != "ambient" {
		return false
	}
	injection := ns.labels["istio-injection"]
	injected := injection == "enabled" || injection == "" && ns.labels[destinationrule.RevisionLabel] != ""
	if asked := podLabels["sidecar.istio.io/inject"]; asked != "" {
		injected = asked == "true" && injection != "disabled"
	}
	return !injected && podLabels["security.istio.io/tlsMode"] != "istio"
}

// setDataplane works out a service's waypoint and mode from its labels, its namespace's and its endpoints'.
func (ns *namespace) setDataplane(service *Service) {
	labels := service.Labels
	if labels[waypointLabel] == "" {
		labels = ns.labels
	}
	if name := labels[waypointLabel]; name != "" && name != "none" {
		service.Waypoint = Key{Namespace: cmp.Or(labels[waypointNamespaceLabel], service.Namespace), Name: name}
	}
	groups := service.all.groups
	hasSidecar := func(group locality.Endpoints) bool { return !ns.ambient(group.Labels) }
	service.Ambient = !slices.ContainsFunc(groups, hasSidecar) && (len(groups) > 0 || ns.ambient(nil))
}

// AmbientWithoutWaypoint reports whether the service's callers in ambient mode ignore its DestinationRules, and its
// own workloads are such callers.
func (s *Service) AmbientWithoutWaypoint() bool {
	return s.Ambient && s.Waypoint == Key{}
}
