package policies

import "github.com/zonewarden/zonewarden/cluster/workload"

// workloadSubject is a workload with what its checks need to know.
type workloadSubject struct {
	object    *workload.Workload
	old       func() *workload.Workload
	evaluator *Evaluator
	options   Options
}

// Workload returns a workload's findings. old is as for DestinationRule.
func (e *Evaluator) Workload(object *workload.Workload, old func() *workload.Workload, options Options) []Finding {
	mode := e.Mode(object.Namespace, options.Namespace)
	if mode == Disabled || !object.Complete() {
		return nil
	}
	return e.evaluate(&workloadSubject{object, old, e, options}, mode, options)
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
	return check.onWorkload(&workloadSubject{s.old(), nil, s.evaluator, s.options})
}

func (s *workloadSubject) certain(*Check) bool {
	return true
}

func (s *workloadSubject) ignoreAnnotation() string {
	return s.object.Ignore()
}
