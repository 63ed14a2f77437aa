package balancer

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies"
)

// obstacle is why a labelled rule gets no weights. The zero value is none.
type obstacle struct {
	// reason is the Event's reason and the metric's label.
	reason, message string
}

// obstacleTo returns what keeps a labelled rule from being balanced, or else its service.
func (c *Controller) obstacleTo(rule *destinationrule.Rule, host string) (obstacle, *cluster.Service) {
	labels, _ := c.View.Namespace(rule.Namespace)
	switch {
	case !c.Config.Enabled:
		return obstacle{"Disabled", "the configuration turns the balancer off."}, nil
	case c.released.Load():
		return obstacle{"Released", "`zonewarden release` has paused the balancer. Run it with --resume."}, nil
	case c.Policies.ModeOf(rule.Namespace, labels) == policies.Disabled:
		return obstacle{"Disabled", "Zonewarden is disabled in this namespace."}, nil
	}
	if fault := policies.Unbalanceable(rule); fault != "" {
		return obstacle{"Invalid", "[balance-invalid] " + fault}, nil
	}
	if found := sharingObstacle(rule, c.View.Standing(rule)); found.reason != "" {
		return found, nil
	}
	// Weights and Events would show the layout of a service that the namespace may not see.
	service := c.View.Service(host, rule.Namespace)
	return serviceObstacle(service), service
}

func sharingObstacle(rule *destinationrule.Rule, standing cluster.Precedence) obstacle {
	if fault := policies.Shadowed(rule, standing); fault != "" {
		return obstacle{"Shadowed", "[shadowed-rule] " + fault}
	}
	for _, sibling := range standing.Rules {
		inherits := func(subset locality.Subset) bool {
			return subset.Policy == nil || subset.Policy.Balancer == nil
		}
		if cluster.KeyOf(sibling) != cluster.KeyOf(rule) && slices.ContainsFunc(sibling.Written.Subsets, inherits) {
			return obstacle{"SharedPolicy", "the subsets of DestinationRule " + jsonread.Quote(sibling.Name) +
				" would inherit weights that are not made for their pods. Move them into this rule."}
		}
	}
	return obstacle{}
}

func serviceObstacle(service *cluster.Service) obstacle {
	switch {
	case service == nil:
		return obstacle{"UnknownHost", "the host matches no Service or ServiceEntry."}
	case service.Resolution == cluster.Headless:
		return obstacle{"Headless", "the service is headless, so callers pick the pod and weights have no effect."}
	case service.Resolution != cluster.Static:
		return obstacle{"ResolvedByDNS", "the service resolves by DNS, so its endpoints cannot be counted."}
	case slices.ContainsFunc(service.Endpoints(0, nil), func(e locality.Endpoints) bool { return e.Ready > 0 && !e.Locality.Nameable() }):
		return obstacle{"NoRegion", "some endpoints have no region or no zone, so no weight can name them. Label their nodes with " +
			locality.RegionLabel + " and " + locality.ZoneLabel + "."}
	default:
		return obstacle{}
	}
}
