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

	changes := patch(nil).constrain("/spec/template/spec", object.Constraints, decision.Constraints)
	changes = changes.annotate(object.HasAnnotations(), keys.Injected, object.Mark, decision.Mark)

	// The checks see what will be stored.
	object.Constraints = decision.Constraints
	object.Mark = decision.Mark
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

// constrain brings the constraints of the pod spec at a path from one list to another.
func (p patch) constrain(podSpec string, from, to []workload.Constraint) patch {
	if workload.SameConstraints(from, to) {
		return p
	}
	path := podSpec + "/" + workload.ConstraintsKey
	if len(to) == 0 {
		return p.remove(path)
	}
	items := make([]string, len(to))
	for i, constraint := range to {
		items[i] = constraint.JSON
	}
	return p.set(path, "["+strings.Join(items, ",")+"]")
}
