package webhook

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

const managedFieldsPointer = "/metadata/managedFields"

// mutateRule keeps a balanced rule the user's. Whatever a user's request holds of our weights
// and mark is taken out, and the stored ones are put back. So a re-apply loses none, and only
// the balancer can change them. Fields that admission adds belong to no field manager.
func (w *Webhooks) mutateRule(_ context.Context, request *review) (answer, error) {
	rule, err := request.readRule(request.object)
	if err != nil {
		return answer{}, err
	}
	stored := previous[destinationrule.Rule]{request: request, read: request.readRule}
	old := cmp.Or(stored.get(), &destinationrule.Rule{})
	if stored.err != nil {
		return answer{}, stored.err
	}
	update := weights.Update{Rule: rule, Stored: old, FieldManager: request.fieldManager()}
	// Anyone who may edit the rule may take the weights out, as `zonewarden release` does.
	if update.FieldManager == keys.Name && (rule.Annotations.Weights == "" || w.isSelf(request)) {
		return patched(patchOwners(nil, rule, weights.OwnersAfterBalancing(rule, old))), nil
	}
	spec, mark := weights.Preserve(update, balanceable)
	var changes patch
	if spec != rule.SpecJSON {
		changes = changes.set("/spec", spec)
	}
	hasAnnotations := gjson.Get(rule.JSON, "metadata.annotations").IsObject()
	changes = changes.annotate(hasAnnotations, keys.Weights, rule.Annotations.Weights, mark)
	return patched(patchOwners(changes, rule, update.Owners(spec))), nil
}

func (w *Webhooks) isSelf(request *review) bool {
	self := w.Self()
	return self != "" && request.username() == self
}

func patchOwners(changes patch, rule *destinationrule.Rule, owners string) patch {
	if owners == "" || jsonread.Same(owners, weights.Owners(rule)) {
		return changes
	}
	return changes.set(managedFieldsPointer, owners)
}

func balanceable(rule *destinationrule.Rule) bool {
	return policies.Unbalanceable(rule) == ""
}
