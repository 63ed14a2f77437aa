// Package eligibility says what in the cluster keeps a rule from being balanced. It lies below the
// checks, so that none advises a label that would have no effect. The planner adds what is wrong
// with the rule itself.
package eligibility

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// Reason is why a rule gets no weights. It is an Event's reason and a metric's label.
type Reason string

// The reasons that this package finds.
const (
	Invalid       Reason = "Invalid"
	SharedPolicy  Reason = "SharedPolicy"
	UnknownHost   Reason = "UnknownHost"
	Headless      Reason = "Headless"
	ResolvedByDNS Reason = "ResolvedByDNS"
	NoRegion      Reason = "NoRegion"
	MultiCluster  Reason = "MultiCluster"
	NodeLocal     Reason = "NodeLocal"
	TooLarge      Reason = "TooLarge"
	OtherLocality Reason = "OtherLocality"
)

// Blocked says why a rule gets no weights.
type Blocked struct {
	Reason Reason
	// Message reads on from "Not balanced: ".
	Message string
}

// Of returns what would block a rule if it had the balance label, or nil. The service may be nil.
func Of(view *cluster.View, rule *destinationrule.Rule, host string, service *cluster.Service) *Blocked {
	options, _ := rule.Options()
	if blocked := cmp.Or(OfSiblings(rule, view.Standing(rule)), OfService(view, host, service, options)); blocked != nil {
		return blocked
	}
	drain := slices.Concat(options.Drain, view.Drains())
	return cmp.Or(OfEndpoints(service.Endpoints(0, nil), drain), OfSize(rule, service))
}

// OfSiblings looks at the other rules that Istio merges with a rule.
func OfSiblings(rule *destinationrule.Rule, standing cluster.Precedence) *Blocked {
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

// OfService looks at whether a service's endpoints can be counted. It may be nil.
func OfService(view *cluster.View, host string, service *cluster.Service, options destinationrule.Options) *Blocked {
	switch {
	case service == nil:
		return &Blocked{UnknownHost, "the host matches no Service or ServiceEntry."}
	case service.Resolution == cluster.Headless:
		return &Blocked{Headless, "the service is headless, so callers pick the pod and weights have no effect."}
	case service.Resolution != cluster.Static:
		return &Blocked{ResolvedByDNS, "the service resolves by DNS, so its endpoints cannot be counted."}
	case service.NodeLocal:
		return &Blocked{NodeLocal, "the Service has internalTrafficPolicy: Local, so calls stay on their node."}
	}
	standby, err := Standby(service, options)
	if err != nil {
		return &Blocked{Invalid, fmt.Sprintf("the service's annotation %s does not parse. Give %v.", keys.Standby, err)}
	}
	if !standby.IsSet() && view.SpansClusters(host) {
		return &Blocked{MultiCluster, "the mesh spans clusters, and weights would cut off failover to the others. " +
			"Annotate the rule or the Service " + keys.Standby + ` with the regions to keep, or with "none". ` +
			"It spans them because " + string(view.OtherClusters()) + "."}
	}
	return nil
}

// OfSize looks at whether a rule could still be stored with its weights.
func OfSize(rule *destinationrule.Rule, service *cluster.Service) *Blocked {
	if weights.Fits(rule, service.Localities()) {
		return nil
	}
	return &Blocked{TooLarge, fmt.Sprintf("with weights for each subset and port in each zone, the rule could pass "+
		"%d MiB. Split the service.", weights.MaxBytes>>20)}
}

// OfDefaults is for a rule that only inherits its label. The balancer gives each policy a setting of
// its own, and no one has asked for that to replace a choice made for the mesh or the Service.
func OfDefaults(spec *locality.Spec, defaults locality.Defaults) *Blocked {
	if !slices.ContainsFunc(spec.Policies(), func(policy locality.Policy) bool { return policy.Setting() == nil }) {
		return nil
	}
	mesh := cmp.Or(defaults.Mesh.Locality, &locality.Setting{})
	byLabel := slices.ContainsFunc(mesh.Priority, func(key string) bool { return !locality.IsTopologyKey(key) })
	var replaced string
	switch {
	case defaults.Distribution == locality.PreferSameNode:
		replaced = "the Service's trafficDistribution"
	case defaults.Distribution != "":
		return nil
	case defaults.Mesh.ZoneAware != nil:
		replaced = "the mesh's zoneAwareLbSetting"
	case len(mesh.Distribute) > 0 || len(mesh.Failover) > 0 || byLabel:
		replaced = "the mesh's localityLbSetting"
	default:
		return nil
	}
	return &Blocked{OtherLocality, "weights would replace " + replaced + ". To let them, label a DestinationRule itself."}
}

// Standby returns the rule's standby annotation, or else the service's.
func Standby(service *cluster.Service, options destinationrule.Options) (destinationrule.Standby, error) {
	if options.Standby.IsSet() {
		return options.Standby, nil
	}
	return destinationrule.ParseStandby(service.Annotations[keys.Standby])
}

// OfEndpoints looks for endpoints that no row can name, and that would so get nothing. A drain
// matters more than they do, as long as they are the smaller part of what is left to carry it.
func OfEndpoints(endpoints []locality.Endpoints, drain []destinationrule.Drained) *Blocked {
	options := destinationrule.Options{Drain: drain}
	var unnameable, drained, serving int64
	for _, group := range endpoints {
		switch {
		case !group.Locality.Nameable():
			unnameable += group.Capacity()
		case options.Drains(group.Locality):
			drained += group.Capacity()
		default:
			serving += group.Capacity()
		}
	}
	if unnameable == 0 || drained > 0 && unnameable <= serving {
		return nil
	}
	message := "some endpoints have no region or no zone, so no weight can name them"
	if drained > 0 {
		message += ", and the drain is not in effect"
	}
	return &Blocked{NoRegion,
		message + ". Label their nodes with " + locality.RegionLabel + " and " + locality.ZoneLabel + "."}
}
