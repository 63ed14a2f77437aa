// Package precedence models which DestinationRules istiod gives a caller, and how it merges them. It is pure.
package precedence

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Rules are of one namespace and host, in the order in which istiod merges them: those with a
// workloadSelector first, then by age. The first gives the result its exportTo and selector.
type Rules []*destinationrule.Rule

// PolicyOwner returns the rule whose top-level trafficPolicy wins, or nil.
func (r Rules) PolicyOwner() *destinationrule.Rule {
	for _, rule := range r {
		if rule.Spec.Policy != nil {
			return rule
		}
	}
	return nil
}

// Spec returns the merged rule as Istio sees it: the first policy wins whole, and subsets add up.
// With no rule it is empty.
func (r Rules) Spec() *locality.Spec {
	merged := &locality.Spec{}
	for _, rule := range r {
		merged.Policy = cmp.Or(merged.Policy, rule.Spec.Policy)
		merged.Subsets = append(merged.Subsets, rule.Spec.Subsets...)
	}
	return merged
}

// WrittenFor returns a rule as its user wrote it, with what istiod merges in from its siblings:
// the policy that its subsets inherit, or the subsets that inherit its policy.
func (r Rules) WrittenFor(rule *destinationrule.Rule) *locality.Spec {
	owner := r.PolicyOwner()
	if len(r) < 2 || owner == nil || !slices.ContainsFunc(r, rule.SameObject) {
		return rule.Written
	}
	merged := *rule.Written
	merged.Policy = cmp.Or(merged.Policy, owner.Written.Policy)
	for _, sibling := range r {
		if rule.SameObject(owner) && !rule.SameObject(sibling) {
			merged.Subsets = append(slices.Clip(merged.Subsets), sibling.Written.Subsets...)
		}
	}
	if merged.PolicyCount() > destinationrule.MaxPolicies {
		return rule.Written
	}
	return &merged
}

// merge combines one host's rules, given oldest first. Each rule joins every earlier group that
// it fits, and the last group alone decides whether it also starts one of its own.
func merge(rules Rules) []Rules {
	var groups []Rules
	for _, withSelector := range [...]bool{true, false} {
		for i, rule := range rules {
			if (rule.Spec.Selector != nil) != withSelector {
				continue
			}
			var joins, absorbed bool
			for at, group := range groups {
				joins, absorbed = fit(rule.Spec, group[0].Spec)
				if joins {
					groups[at] = append(group, rule)
				}
			}
			if !absorbed {
				groups = append(groups, slices.Clip(rules[i:i+1]))
			}
		}
	}
	return groups
}

// fit reports whether a rule joins the group that first began, and whether it then starts no group itself.
// istiod compares exportTo as written, so an unset one and "*" do not fit.
func fit(rule, first *locality.Spec) (joins, absorbed bool) {
	if rule.Selector != nil {
		same := maps.Equal(rule.Selector, first.Selector)
		return same, same
	}
	exportTo := first.ExportTo
	if first.Selector != nil {
		exportTo = []string{"."}
	}
	covers := includes(rule.ExportTo, exportTo)
	same := covers && includes(exportTo, rule.ExportTo)
	joins = same || covers && len(exportTo) > 0
	return joins, same || joins && first.Selector == nil
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
