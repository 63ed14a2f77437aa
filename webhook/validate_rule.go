package webhook

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

func (w *Webhooks) validateRule(ctx context.Context, request *review) (answer, error) {
	options := w.options(ctx, request)
	rule, err := request.readRule(request.object)
	if err != nil {
		// A stored rule past our limits must still be able to lose its finalizers.
		oldSpec := gjson.Get(request.body, "request.oldObject.spec")
		sameSpec := request.operation == update && jsonread.Equal(gjson.Get(request.object, "spec"), oldSpec)
		if sameSpec || w.Evaluator.Mode(request.namespace, options.Namespace) != policies.Enforce {
			return warned("Zonewarden cannot judge this DestinationRule: " + err.Error()), nil
		}
		return answer{}, err
	}
	// An old rule that cannot be read excuses no fault.
	old := previous[destinationrule.Rule]{request: request, read: request.readRule}
	return verdictOn(w.Evaluator.DestinationRule(rule, old.get, options)), nil
}

func (r *review) readRule(object string) (*destinationrule.Rule, error) {
	rule, err := weights.ReadStripped(object)
	if err == nil {
		rule.Namespace = cmp.Or(r.namespace, rule.Namespace)
	}
	return rule, err
}
