package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
)

// SpreadRequest is a Deployment on its way into the cluster. Most decisions need neither of the
// functions, which are costly.
type SpreadRequest struct {
	Object    *workload.Workload
	Namespace cluster.Namespace
	// Old returns nil on creation.
	Old          func() *workload.Workload
	FieldManager func() string
}

// Spread is what a Deployment should end up with.
type Spread struct {
	Constraints []workload.Constraint
	// Mark lists which of them are ours, and is empty if none is.
	Mark     string
	Warnings []string
}

func spreadOf(d *workload.Workload) Spread {
	return Spread{Constraints: d.Constraints, Mark: d.Mark}
}

// Spread decides a Deployment's constraints. Applied to its own result, it changes nothing.
func (e *Evaluator) Spread(request SpreadRequest) Spread {
	object := request.Object
	if !object.Complete() {
		return spreadOf(object)
	}
	if own, declared := request.ownConstraints(); len(own) > 0 {
		withdraws := !workload.SameConstraints(own, object.Constraints)
		if withdraws && !declared && request.keepsConstraints() && request.keepsPods() {
			return spreadOf(request.Old())
		}
		return Spread{Constraints: own}
	}
	wanted, warnings := e.wantedSpread(object, request.Namespace)
	current := Spread{Constraints: constraintsOf(wanted, object), Mark: formatMark(wanted), Warnings: warnings}
	isCurrent := func(d *workload.Workload) bool {
		return len(wanted) > 0 && workload.SameConstraints(current.Constraints, d.Constraints)
	}
	if isCurrent(object) || request.Old() == nil || isCurrent(request.Old()) {
		return current
	}
	// Dropping nothing but ours, as kubectl replace does, is no change either.
	old := request.Old()
	dropsOurs := len(object.Constraints) == 0 && len(notInjected(old, old.Mark)) == 0
	if (dropsOurs || request.keepsConstraints()) && request.keepsPods() {
		return spreadOf(old)
	}
	return current
}

func (r *SpreadRequest) keepsConstraints() bool {
	return r.Old() != nil && workload.SameConstraints(r.Object.Constraints, r.Old().Constraints)
}

// keepsPods reports whether an update neither rolls the pods out nor asks us to.
func (r *SpreadRequest) keepsPods() bool {
	return r.Old().SpreadLabel == r.Object.SpreadLabel && r.Object.SamePods(r.Old())
}

// ownConstraints returns the user's constraints, and whether this very request declares them.
func (r *SpreadRequest) ownConstraints() (own []workload.Constraint, declared bool) {
	object := r.Object
	own = notInjected(object, object.Mark)
	marked := object.Mark != ""
	// A request can drop or change the mark and keep the constraints.
	if slices.ContainsFunc(own, workload.Constraint.HonorsTaints) && r.Old() != nil && r.Old().Mark != "" {
		own, marked = notInjected(object, object.Mark, r.Old().Mark), true
	}
	if !marked || len(object.Constraints) == 0 {
		return own, false
	}
	if applied := object.Applied(); len(applied) > 0 {
		return applied, r.Old() == nil || !workload.SameConstraints(applied, r.Old().Applied())
	}
	// The annotation outlives other kinds of change, such as a rollback.
	if last := object.LastApplied(); len(last) > 0 {
		declared = r.Old() == nil || !workload.SameConstraints(last, r.Old().LastApplied())
		if declared || r.FieldManager() == "kubectl-client-side-apply" {
			return last, declared
		}
	}
	return own, false
}

// notInjected returns the constraints that no mark accounts for. One of ours that someone has
// edited is theirs.
func notInjected(d *workload.Workload, marks ...string) []workload.Constraint {
	if len(d.Constraints) == 0 {
		return nil
	}
	var ours []workload.Constraint
	for _, mark := range marks {
		ours = append(ours, constraintsOf(parseMark(mark), d)...)
	}
	return slices.DeleteFunc(slices.Clone(d.Constraints), func(c workload.Constraint) bool {
		return slices.ContainsFunc(ours, c.Equal)
	})
}
