package webhook

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/policies/spread"
)

const constraintsPointer = "/spec/template/spec/" + workload.ConstraintsKey

var oldMarkPath = "request.oldObject.metadata.annotations." + gjson.Escape(keys.Injected)

func (w *Webhooks) mutateDeployment(ctx context.Context, request *review) (answer, error) {
	object, err := request.readDeployment(request.object)
	if err != nil {
		return answer{}, err
	}
	old := previous[workload.Workload]{request: request, read: request.readDeployment}
	options := w.options(ctx, request)
	policy := w.Evaluator.Spread(object.Namespace, options.Namespace)
	decision := policy.Decide(spread.Request{
		Object:       object,
		Old:          old.get,
		OldMark:      func() string { return request.text(oldMarkPath) },
		FieldManager: request.fieldManager,
	})
	if old.err != nil {
		return answer{}, old.err
	}

	var changes patch
	switch {
	case workload.SameConstraints(decision.Constraints, object.Constraints):
	case len(decision.Constraints) == 0:
		changes = changes.remove(constraintsPointer)
	default:
		items := make([]string, len(decision.Constraints))
		for i, constraint := range decision.Constraints {
			items[i] = constraint.JSON
		}
		changes = changes.set(constraintsPointer, "["+strings.Join(items, ",")+"]")
	}
	changes = changes.annotate(object.HasAnnotations(), keys.Injected, object.Mark, decision.Mark)

	// The checks see what will be stored.
	object.Constraints = decision.Constraints
	decided := verdictOn(w.Evaluator.Workload(object, old.get, options))
	decided.patch = changes
	decided.warnings = append(decided.warnings, decision.Warnings...)
	return decided, nil
}

func (r *review) readDeployment(object string) (*workload.Workload, error) {
	read, err := workload.Deployment.Read(object)
	if err == nil {
		read.Namespace = cmp.Or(r.namespace, read.Namespace)
	}
	return read, err
}
