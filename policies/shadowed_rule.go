package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var shadowedRule = Check{
	ID:           "shadowed-rule",
	Default:      Warn,
	Summary:      "Another DestinationRule's policy wins for this host.",
	NeedsCluster: true,
	onRule:       func(s *ruleSubject) findings { return checkShadowed(s.object, s.standing) },
}

// Shadowed returns the first way in which another rule wins over this one, or "".
func Shadowed(rule *destinationrule.Rule, standing cluster.Precedence) string {
	return firstOf(checkShadowed(rule, standing))
}

func checkShadowed(rule *destinationrule.Rule, standing cluster.Precedence) (found findings) {
	position := slices.IndexFunc(standing.Rules, rule.SameObject)
	if position < 0 {
		if len(standing.Rules) > 0 {
			found.add(Fault{}, "spec.host",
				"DestinationRule %s comes first for this host, so this rule has no effect. Move its settings there.",
				nameOf(standing.Rules[0]))
		}
		return found
	}
	if owner := standing.PolicyOwner(); rule.Written.Policy != nil && owner != standing.Rules[position] {
		found.add(Fault{}, "spec.trafficPolicy",
			"DestinationRule %s comes first and has a trafficPolicy for this host, so this one has no effect. Merge the two.",
			nameOf(owner))
	}
	definedBy := map[string]*destinationrule.Rule{}
	for _, earlier := range slices.Backward(standing.Rules[:position]) {
		for _, subset := range earlier.Spec.Subsets {
			definedBy[subset.Name] = earlier
		}
	}
	for _, subset := range rule.Written.Subsets {
		if earlier := definedBy[subset.Name]; earlier != nil && subset.Policy != nil {
			found.add(Fault{Scope: locality.Scope{Subset: subset.Name}}, subset.Policy.Place.String(),
				"DestinationRule %s comes first and has a subset of this name, so this policy has no effect. Rename one.",
				nameOf(earlier))
		}
	}
	return found
}

func nameOf(rule *destinationrule.Rule) string {
	return quote(cluster.KeyOf(rule).String())
}
