package weights

import (
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Update is a user's write of a rule. Both rules are stripped, and on creation Stored is an empty one.
type Update struct {
	Rule, Stored *destinationrule.Rule
	FieldManager string
	// Balanced is set if a label, the rule's own or an inherited one, still asks for the balancer.
	Balanced bool
}

// Preserve returns the spec and the mark to store for an update: what the user wrote, with the stored weights in
// it. It first takes all that is ours out of Rule.Written, and then asks whether the rule is still balanceable.
func Preserve(update Update, balanceable func(*destinationrule.Rule) bool) (spec, mark string) {
	rule, stored := update.Rule, update.Stored
	if stored.MarkErr != nil {
		// A mark of a later format stays as it is, with the weights that it stands for.
		return rule.SpecJSON, stored.Annotations.Weights
	}
	update.stripStored()
	// The request's own mark is dropped, so whether it parses does not matter.
	rule.MarkErr = nil
	switch {
	case stored.Annotations.Weights == "" || stored.Tampered || !update.Balanced || !balanceable(rule):
		spec = rule.WrittenJSON
	case rule.WrittenJSON == stored.WrittenJSON:
		return stored.SpecJSON, stored.Annotations.Weights
	default:
		spec, mark = Render(rule, PlanFrom(rule, stored))
	}
	if jsonread.Same(spec, rule.SpecJSON) {
		return rule.SpecJSON, mark
	}
	return spec, mark
}

// stripStored takes the stored rule's additions out of the request, which may hold them without their mark or in
// another spelling. It spares weights that a user has pinned, by copying them into a manifest that is not balanced.
func (u Update) stripStored() {
	var pinned map[locality.Scope]bool
	if !u.Balanced {
		pinned = u.declaredWeights()
	}
	sameMark := u.Stored.Annotations.Weights == u.Rule.Annotations.Weights
	if len(pinned) == 0 && u.Rule.WrittenJSON == u.Stored.WrittenJSON {
		return
	}
	listed, _ := parseMark(u.Stored.Annotations.Weights) // Preserve has seen that it parses.
	hasCopies := listed.noteCopies(u.Stored)
	if len(pinned) > 0 || sameMark && hasCopies {
		u.Rule.Written, u.Rule.WrittenJSON = u.Rule.Spec, u.Rule.SpecJSON
	} else if sameMark {
		return
	}
	for scope := range pinned {
		delete(listed, scope)
	}
	listed.strip(u.Rule)
}
