package webhook

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

const managedFieldsPointer = "/metadata/managedFields"

// noRule is what a creation replaces.
var noRule = &destinationrule.Rule{Spec: &locality.Spec{}, Written: &locality.Spec{}}

// mutateRule keeps a balanced rule the user's. Whatever a user's request holds of our weights
// and mark is taken out, and the stored ones are put back. So a re-apply loses none, and only
// the balancer can change them. Fields that admission adds belong to no field manager.
func (w *Webhooks) mutateRule(_ context.Context, request *review) (answer, error) {
	rule, err := request.readRule(request.object)
	if err != nil {
		return answer{}, err
	}
	stored := previous[destinationrule.Rule]{request: request, read: request.readRule}
	old := cmp.Or(stored.get(), noRule)
	if stored.err != nil {
		return answer{}, stored.err
	}
	update := weights.Update{
		Rule: rule, Stored: old, FieldManager: request.fieldManager(), Balanced: w.View.Balance(rule).Enabled,
	}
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

	health, storedHealth := rule.Annotations.Health, ""
	if update.Balanced && rule.Spec.Host == old.Spec.Host {
		storedHealth = old.Annotations.Health
	}
	if health != storedHealth && !w.isSelf(request) {
		changes = changes.annotate(hasAnnotations || mark != "", keys.Health, health, storedHealth)
	}

	decided := patched(patchOwners(changes, rule, update.Owners(spec)))
	if !update.Balanced && old.Annotations.Weights != "" && update.MayHavePinned() {
		decided.warnings = []string{unpinned}
	}
	return decided, nil
}

const unpinned = "Zonewarden took its weights out of this rule, which is no longer balanced. If your manifest has " +
	"copied them, apply it with --server-side: a patch does not show whose they are."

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
	labelled := *rule
	labelled.BalanceLabel = "enabled"
	return policies.Unbalanceable(&labelled) == ""
}
