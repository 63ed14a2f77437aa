package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies"
)

// Reason is why a rule gets no weights. It is an Event's reason and a metric's label.
type Reason string

// The reasons. Only the controller can know the last two.
const (
	Disabled      Reason = "Disabled"
	Invalid       Reason = "Invalid"
	Shadowed      Reason = "Shadowed"
	SharedPolicy  Reason = "SharedPolicy"
	UnknownHost   Reason = "UnknownHost"
	Headless      Reason = "Headless"
	ResolvedByDNS Reason = "ResolvedByDNS"
	NoRegion      Reason = "NoRegion"
	Released      Reason = "Released"
	Reverted      Reason = "Reverted"
)

// Blocked says why a rule gets no weights.
type Blocked struct {
	Reason Reason
	// Message reads on from "Not balanced: ".
	Message string
}

// Blocked returns Plan(request).Blocked without solving anything, so it needs no demand.
func (p *Planner) Blocked(request Request) *Blocked {
	if blocked := p.blockedByRule(&request); blocked != nil {
		return blocked
	}
	return blockedByService(p.View.Service(request.Host, request.namespace()), &request)
}

func (p *Planner) blockedByRule(request *Request) *Blocked {
	labels, _ := p.View.Namespace(request.namespace())
	switch {
	case !p.Config.Enabled:
		return &Blocked{Disabled, "the configuration turns the balancer off."}
	case p.Policies != nil && p.Policies.ModeOf(request.namespace(), labels) == policies.Disabled:
		return &Blocked{Disabled, "Zonewarden is disabled in this namespace."}
	case request.Rule == nil:
		return nil
	}
	rule := *request.Rule
	rule.BalanceLabel = "enabled"
	if fault := policies.Unbalanceable(&rule); fault != "" {
		return &Blocked{Invalid, "[balance-invalid] " + fault}
	}
	standing := p.View.Standing(&rule)
	if fault := policies.Shadowed(&rule, standing); fault != "" {
		return &Blocked{Shadowed, "[shadowed-rule] " + fault}
	}
	for _, sibling := range standing.Rules {
		if sibling.Name != rule.Name && slices.ContainsFunc(sibling.Written.Subsets, inheritsBalancer) {
			return &Blocked{SharedPolicy, "the subsets of DestinationRule " + jsonread.Quote(sibling.Name) +
				" would inherit weights that are not made for their pods. Move them into this rule."}
		}
	}
	return nil
}

func inheritsBalancer(subset locality.Subset) bool {
	return subset.Policy == nil || subset.Policy.Balancer == nil
}

func blockedByService(service *cluster.Service, request *Request) *Blocked {
	switch {
	case service == nil:
		return &Blocked{UnknownHost, "the host matches no Service or ServiceEntry."}
	case service.Resolution == cluster.Headless:
		return &Blocked{Headless, "the service is headless, so callers pick the pod and weights have no effect."}
	case service.Resolution != cluster.Static:
		return &Blocked{ResolvedByDNS, "the service resolves by DNS, so its endpoints cannot be counted."}
	case slices.ContainsFunc(request.endpoints(service, 0, nil), isUnnameable):
		return &Blocked{NoRegion, "some endpoints have no region or no zone, so no weight can name them. " +
			"Label their nodes with " + locality.RegionLabel + " and " + locality.ZoneLabel + "."}
	default:
		return nil
	}
}

func isUnnameable(group locality.Endpoints) bool {
	return group.Ready > 0 && !group.Locality.Nameable()
}
