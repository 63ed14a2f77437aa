package spread

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
)

// Request is a workload on its way into the cluster. Most decisions need few of the
// functions, which are costly.
type Request struct {
	Object *workload.Workload
	// Old returns nil on creation.
	Old func() *workload.Workload
	// OldMark is Old's mark, for less than the cost of reading it all.
	OldMark      func() string
	FieldManager func() string
}

// Decision is what a workload should end up with.
type Decision struct {
	Constraints []workload.Constraint
	// Mark lists which of them are ours, and is empty if none is.
	Mark     string
	Warnings []string
}

func unchanged(w *workload.Workload) Decision {
	return Decision{Constraints: w.Constraints, Mark: w.Mark}
}

// Decide decides a workload's constraints. Applied to its own result, it changes nothing.
func (p Policy) Decide(request Request) Decision {
	object := request.Object
	if !object.Complete() {
		return unchanged(object)
	}
	if object.Primary {
		if copied := p.copied(object); copied != nil {
			return p.decidePrimary(request, copied)
		}
	}
	if own, declared := request.ownConstraints(); len(own) > 0 {
		withdraws := !workload.SameConstraints(own, object.Constraints)
		if withdraws && !declared && request.keepsConstraints() && request.keepsPods() {
			return unchanged(request.Old())
		}
		return Decision{Constraints: own}
	}
	wanted, warnings := p.wanted(object)
	current := inject(wanted, object)
	current.Warnings = warnings
	isCurrent := func(w *workload.Workload) bool {
		return len(wanted) > 0 && workload.SameConstraints(current.Constraints, w.Constraints)
	}
	settled := isCurrent(object) && request.OldMark() == current.Mark
	if !settled && request.Old() != nil && !isCurrent(request.Old()) {
		// An update that differs only in ours is no change. kubectl replace drops them, and we may
		// have added them ourselves, before a later webhook rewrote an image back to the stored one.
		old := request.Old()
		onlyOurs := len(notInjected(old, old.Mark)) == 0
		if (onlyOurs || request.keepsConstraints()) && request.keepsPods() {
			return unchanged(old)
		}
	}
	if mark, found := p.rollsBackTo(request, current.Mark); found {
		return inject(parseMark(mark), object)
	}
	return current
}

// rollsBackTo finds the revision with running pods that an update returns to, if its constraints are
// not the current ones. With those, the template would be a new one and replace the healthy pods.
func (p Policy) rollsBackTo(request Request, currentMark string) (mark string, found bool) {
	object := request.Object
	key := cluster.WorkloadKey{Kind: object.Kind, Key: cluster.Key{Namespace: object.Namespace, Name: object.Name}}
	// One with constraints and no mark has the user's, which this update does not.
	revisions := slices.DeleteFunc(p.View.Revisions(key), func(r *cluster.Owner) bool {
		return r.Constrained && r.Mark == ""
	})
	differs := func(r *cluster.Owner) bool { return r.Mark != currentMark }
	if !slices.ContainsFunc(revisions, differs) || request.Old() == nil || object.SamePods(request.Old()) {
		return "", false
	}
	if object.SpreadLabel != "" && object.SpreadLabel != request.Old().SpreadLabel {
		return "", false
	}
	fingerprint := object.Fingerprint()
	most := 0
	for _, revision := range revisions {
		if revision.Fingerprint == fingerprint && revision.Replicas > most {
			mark, most = revision.Mark, revision.Replicas
		}
	}
	return mark, most > 0 && mark != currentMark
}

func inject(injections []injection, w *workload.Workload) Decision {
	return Decision{Constraints: constraintsOf(injections, w), Mark: formatMark(injections)}
}

// decidePrimary gives Flagger's primary the constraints of its canary with its own selector.
// Flagger rewrites a selector only where the label's value is the canary's name.
func (p Policy) decidePrimary(request Request, copied []injection) Decision {
	if request.keepsConstraints() && request.keepsPods() {
		return unchanged(request.Old())
	}
	if mode, _ := p.mode(request.Object.SpreadLabel); mode == Disabled {
		return Decision{}
	}
	return inject(copied, request.Object)
}

func (r *Request) keepsConstraints() bool {
	return r.Old() != nil && workload.SameConstraints(r.Object.Constraints, r.Old().Constraints)
}

// keepsPods reports whether an update neither rolls the pods out nor asks us to.
func (r *Request) keepsPods() bool {
	return r.Old().SpreadLabel == r.Object.SpreadLabel && r.Object.SamePods(r.Old())
}

// ownConstraints returns the user's constraints, and whether this very request declares them.
func (r *Request) ownConstraints() (own []workload.Constraint, declared bool) {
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
