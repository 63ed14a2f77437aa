package policies

import (
	"fmt"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityLost = Check{
	ID:      "locality-lost",
	Default: Warn,
	Summary: "Through something left out, a port entry or subset routes differently from its parent, or " +
		"a setting works in only some of the policies that it reaches.",
	onRule: checkLocalityLost,
}

func checkLocalityLost(s *ruleSubject) findings {
	// The balancer programs every scope, and balance-invalid covers those that it cannot.
	if len(s.routes) == 1 || s.balanced {
		return nil
	}
	found := checkDroppedByChild(s)
	reaches := reachesOf(s.routes)
	for _, block := range s.written {
		if reach := reaches[block]; reach.working != nil && reach.idle != nil {
			found.add(Fault{Scope: block.Scope, Subject: "partial"}, settingPath(block),
				"works for %v, but %v has no outlierDetection and goes to every zone. Add it there.",
				reach.working.Scope, reach.idle.Scope)
		}
	}
	return found
}

func checkDroppedByChild(s *ruleSubject) (found findings) {
	byScope := make(map[locality.Scope]*route, len(s.routes))
	reported := map[*locality.Block]bool{}
	for i := range s.routes {
		child := &s.routes[i]
		byScope[child.Scope] = child
		block, balancer := child.Nearest, child.Balancer()
		// A child that spells out its own choice has left nothing out.
		explicit := balancer.Locality != nil || balancer.ZoneAware != nil || balancer.Passthrough
		if !s.owns(block) || reported[block] || explicit {
			continue
		}
		parent := byScope[locality.Scope{Port: child.Scope.Port}]
		if block.Scope.Port != 0 {
			parent = byScope[locality.Scope{Subset: block.Scope.Subset}]
		}
		nothingToLose := parent.Routing.Mode == locality.Even && !isOff(parent.Setting())
		if nothingToLose || child.Routing.SameAs(&parent.Routing) {
			continue
		}
		reported[block] = true
		change := fmt.Sprintf("%v gets %s instead of %s",
			block.Scope, routingName(&child.Routing), routingName(&parent.Routing))
		if block.Scope.Port != 0 {
			found.add(Fault{Scope: block.Scope}, block.Place.String(),
				"a port entry inherits nothing, so %s. Repeat loadBalancer and outlierDetection here.", change)
		} else {
			found.add(Fault{Scope: block.Scope}, block.Place.String()+".loadBalancer",
				"replaces the parent's whole, so %s. Repeat the locality setting here.", change)
		}
	}
	return found
}

func routingName(routing *locality.Routing) string {
	switch {
	case routing.Mode == locality.Even:
		return "an even spread"
	case routing.Mode == locality.Distribute:
		return "the weights"
	case routing.Mode == locality.ZoneAware:
		return "zone-aware routing"
	case len(routing.Setting.Failover)+len(routing.Setting.Priority) > 0:
		return "the ordered failover"
	default:
		return "plain failover"
	}
}
