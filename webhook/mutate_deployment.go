package webhook

import (
	"cmp"
	"context"
	"strings"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/policies"
)

const constraintsPointer = "/spec/template/spec/" + workload.ConstraintsKey

func (w *Webhooks) mutateDeployment(ctx context.Context, request *review) (answer, error) {
	object, err := request.readDeployment(request.object)
	if err != nil {
		return answer{}, err
	}
	old := previous[workload.Workload]{request: request, read: request.readDeployment}
	options := w.options(ctx, request)
	spread := w.Evaluator.Spread(policies.SpreadRequest{Object: object, Old: old.get, Namespace: options.Namespace, FieldManager: request.fieldManager})
	if old.err != nil {
		return answer{}, old.err
	}

	var changes patch
	switch {
	case workload.SameConstraints(spread.Constraints, object.Constraints):
	case len(spread.Constraints) == 0:
		changes = changes.remove(constraintsPointer)
	default:
		items := make([]string, len(spread.Constraints))
		for i, constraint := range spread.Constraints {
			items[i] = constraint.JSON
		}
		changes = changes.set(constraintsPointer, "["+strings.Join(items, ",")+"]")
	}
	changes = changes.annotate(object.HasAnnotations(), keys.Injected, object.Mark, spread.Mark)

	// The rules judge what will be stored.
	object.Constraints = spread.Constraints
	decided := verdictOn(w.Evaluator.Deployment(object, old.get, options))
	decided.patch, decided.warnings = changes, append(decided.warnings, spread.Warnings...)
	return decided, nil
}

func (r *review) readDeployment(object string) (*workload.Workload, error) {
	read, err := workload.Read(object)
	if err == nil {
		read.Namespace = cmp.Or(r.namespace, read.Namespace)
	}
	return read, err
}
