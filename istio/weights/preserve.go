package weights

import (
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Preserve returns the spec and the mark to store for a user's update of old: what the user wrote, with the
// stored weights in it. It changes rule.Written, so that nothing of ours counts as the user's. balanceable is
// asked after that. manager is the request's field manager.
func Preserve(rule, old *destinationrule.Rule, manager string, balanceable func(*destinationrule.Rule) bool) (spec, mark string) {
	stored := old.Annotations.Weights
	stripStored(rule, old, manager)
	// The request's own mark is dropped, so whether it parses does not matter.
	rule.MarkErr = nil
	switch {
	case stored == "" || old.Tampered || !rule.Balanced() || !balanceable(rule):
		spec = rule.WrittenJSON
	case rule.WrittenJSON == old.WrittenJSON:
		return old.SpecJSON, stored
	default:
		spec, mark = Render(rule, PlanFrom(rule, old))
	}
	if jsonread.Same(spec, rule.SpecJSON) {
		spec = rule.SpecJSON
	}
	return spec, mark
}
