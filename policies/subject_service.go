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
	if len(s.service.Ports) > 0 {
		markUnused(s.policies, s.service.Ports)
	}
	steps := 0
	for i := 0; i < len(s.policies) && steps < maxRoutingSteps; i++ {
		if p := &s.policies[i]; !p.unused && p.routing.Mode != locality.Even {
			endpoints := s.service.Endpoints(p.Scope.Port, p.Labels)
			steps += p.routing.Steps(1+len(s.nodes), len(endpoints))
			if steps < maxRoutingSteps {
				p.endpoints = endpoints
			}
		}
	}
}

// markUnused goes backwards, as a subset's port policies follow its default.
func markUnused(policies []routedPolicy, ports []uint32) {
	taken := 0
	for i := range slices.Backward(policies) {
		switch p := &policies[i]; {
		case p.Scope.Port == 0:
			p.unused = taken == len(ports)
			taken = 0
		case slices.Contains(ports, p.Scope.Port):
			taken++
		default:
			p.unused = true
		}
	}
}
