package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxRoutingSteps keeps one rule's warnings about endpoints to a fraction of a second. It is
// enough for dozens of subsets over 60 zones. Policies past it are checked without endpoints.
const maxRoutingSteps = 20_000_000

func (s *ruleSubject) addService() {
	for _, at := range s.service.Localities() {
		_, hasNodes := slices.BinarySearchFunc(s.localities[:len(s.nodes)], at, locality.Locality.Compare)
		if !hasNodes {
			s.localities = append(s.localities, at)
		}
	}
	// With no node in sight, an endpoint that has no region is only one that we cannot place.
	noRegion := func(at locality.Locality) bool { return at.Region == "" }
	unplaced := len(s.nodes) == 0 && slices.ContainsFunc(s.localities, noRegion)
	if s.service.Resolution != cluster.Static || unplaced {
		return
	}
	steps := 0
	for i := 0; i < len(s.routes) && steps < maxRoutingSteps; i++ {
		if p := &s.routes[i]; !p.Unused && p.Routing.Mode != locality.Even {
			endpoints := p.Endpoints()
			steps += p.Routing.Steps(1+len(s.nodes), len(endpoints))
			if steps < maxRoutingSteps {
				p.endpoints = endpoints
			}
		}
	}
}

// podsByZone counts the pods, ready or not.
func podsByZone(endpoints []locality.Endpoints) map[locality.Locality]int64 {
	pods := map[locality.Locality]int64{}
	for _, group := range endpoints {
		pods[group.Locality.WholeZone()] += group.Ready + group.Unready
	}
	return pods
}
