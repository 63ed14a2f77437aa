package policies

import "github.com/zonewarden/zonewarden/cluster/workload"

// workloadSubject is a workload with what its checks need to know.
type workloadSubject struct {
	object    *workload.Workload
	old       func() *workload.Workload
	evaluator *Evaluator
	options   Options
	own       []ownConstraint
	// podLabels is read when a selector first needs it.
	podLabels map[string]string
}

func (e *Evaluator) newWorkloadSubject(object *workload.Workload, options Options) *workloadSubject {
	s := &workloadSubject{object: object, evaluator: e, options: options}
	s.addOwnConstraints()
	return s
}

// Workload returns a workload's findings. old is as for DestinationRule.
func (e *Evaluator) Workload(object *workload.Workload, old func() *workload.Workload, options Options) []Finding {
	mode := e.Mode(object.Namespace, options.Namespace)
	if mode == Disabled || !object.Complete() {
		return nil
	}
	s := e.newWorkloadSubject(object, options)
	s.old = old
	return e.evaluate(s, mode, options)
}

func (s *workloadSubject) run(check *Check) findings {
	if check.onWorkload == nil || check.NeedsCluster && s.evaluator.state.Stale() {
		return nil
	}
	return check.onWorkload(s)
}

func (s *workloadSubject) runOnOld(check *Check) findings {
	if s.old == nil || s.old() == nil {
		return nil
	}
	return check.onWorkload(s.evaluator.newWorkloadSubject(s.old(), s.options))
}

func (s *workloadSubject) certain(*Check) bool {
	return true
}

func (s *workloadSubject) ignoreAnnotation() string {
	return s.object.Ignore()
}
