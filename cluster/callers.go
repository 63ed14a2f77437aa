package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

const (
	// gatewayNameLabel is on the pods of a Gateway of the Gateway API, which a waypoint also is.
	gatewayNameLabel = "gateway.networking.k8s.io/gateway-name"
	// managedGatewayLabel is on those of them that Istio runs.
	managedGatewayLabel = "gateway.istio.io/managed"
)

// CallerPods counts the ready pods that match any of the selectors, each pod once.
func (v *View) CallerPods(selectors []destinationrule.CallerSelector) PodCounts {
	if len(selectors) == 1 {
		return v.ReadyPods(selectors[0].Namespace, selectors[0].Selector)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	var groups []*podGroup
	for _, each := range selectors {
		groups = append(groups, v.matchingGroups(each.Namespace, each.Selector)...)
	}
	return v.countOnce(groups)
}

// WaypointPods counts the ready pods of a service's waypoint.
func (v *View) WaypointPods(service *Service) PodCounts {
	if service.Waypoint == (Key{}) {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.countOnce(v.gatewayGroups(service.Waypoint))
}

// GatewayPods counts the ready pods of the gateways that have a route to a host.
func (v *View) GatewayPods(host string) PodCounts {
	v.mu.Lock()
	defer v.mu.Unlock()
	var groups []*podGroup
	for _, gateway := range v.gateways.gatewaysTo(host) {
		if gateway.kind == gatewayAPI {
			groups = append(groups, slices.DeleteFunc(v.gatewayGroups(gateway.key), ignoresRules)...)
		} else if selector := v.gateways.selectors[gateway.key]; len(selector) > 0 {
			// By default an Istio Gateway selects pods in every namespace.
			groups = append(groups, v.matchingGroups("", labels.SelectorFromValidatedSet(selector))...)
		}
	}
	return v.countOnce(groups)
}

// ignoresRules is true of another vendor's gateway, unless it has a sidecar.
func ignoresRules(group *podGroup) bool {
	return !group.hasProxy && !group.labels.Has(managedGatewayLabel)
}

func (v *View) gatewayGroups(gateway Key) []*podGroup {
	named := labels.SelectorFromValidatedSet(labels.Set{gatewayNameLabel: gateway.Name})
	return v.matchingGroups(gateway.Namespace, named)
}

func (v *View) matchingGroups(namespace string, selector labels.Selector) []*podGroup {
	return slices.DeleteFunc(v.groupsToSearch(namespace, selector), func(group *podGroup) bool {
		return !selector.Matches(group.labels)
	})
}

func (v *View) countOnce(groups []*podGroup) PodCounts {
	counts := PodCounts{}
	counted := map[*podGroup]bool{}
	for _, group := range groups {
		if counted[group] {
			continue
		}
		counted[group] = true
		for at, count := range v.readyIn(group) {
			counts[at] += count
		}
	}
	return counts
}
