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
	checkRule:    func(s *ruleSubject) { checkShadowed(s.object, s.standing, s.report) },
}

// Shadowed returns the first way in which another rule wins over this one, or "".
func Shadowed(rule *destinationrule.Rule, standing cluster.Precedence) string {
	return firstFault(func(report func(Fault, describe)) { checkShadowed(rule, standing, report) })
}

func checkShadowed(rule *destinationrule.Rule, standing cluster.Precedence, report func(Fault, describe)) {
	name := func(other *destinationrule.Rule) string { return quote(cluster.KeyOf(other).String()) }
	position := slices.IndexFunc(standing.Rules, func(other *destinationrule.Rule) bool { return cluster.KeyOf(other) == cluster.KeyOf(rule) })
	if position < 0 {
		if len(standing.Rules) > 0 {
			report(Fault{}, func() (string, string) {
				return "spec.host", "DestinationRule " + name(standing.Rules[0]) + " comes first for this host, so this rule has no effect. Move its settings there."
			})
		}
		return
	}
	if owner := standing.PolicyOwner(); rule.Written.Policy != nil && owner != standing.Rules[position] {
		report(Fault{}, func() (string, string) {
			return "spec.trafficPolicy", "DestinationRule " + name(owner) + " comes first and has a trafficPolicy for this host, so this one has no effect. Merge the two."
		})
	}
	definedBy := map[string]*destinationrule.Rule{}
	for _, earlier := range slices.Backward(standing.Rules[:position]) {
		for _, subset := range earlier.Spec.Subsets {
			definedBy[subset.Name] = earlier
		}
	}
	for _, subset := range rule.Written.Subsets {
		if earlier := definedBy[subset.Name]; earlier != nil && subset.Policy != nil {
			report(Fault{Scope: locality.Scope{Subset: subset.Name}}, func() (string, string) {
				return subset.Policy.Place.String(), "DestinationRule " + name(earlier) + " comes first and has a subset of this name, so this policy has no effect. Rename one."
			})
		}
	}
}
