package policies

import "github.com/zonewarden/zonewarden/cluster/workload"

// ConstraintsPath is the field path of a Deployment's spread constraints.
const ConstraintsPath = "spec.template.spec." + workload.ConstraintsKey

// deploymentSubject is a Deployment with what its rules need to know.
type deploymentSubject struct {
	*faultSink
	object  *workload.Workload
	judge   *Evaluator
	options Options
}

// Deployment returns a Deployment's findings. old is as for DestinationRule.
func (e *Evaluator) Deployment(object *workload.Workload, old func() *workload.Workload, options Options) []Finding {
	verdict := e.newVerdict(object.Namespace, options, object.Ignore)
	if verdict == nil || !object.Complete() {
		return nil
	}
	if old != nil {
		verdict.judgeOld = func() *faultSink {
			sink := newFaultCounter()
			if sink.rule = verdict.rule; old() != nil {
				sink.rule.checkDeployment(&deploymentSubject{sink, old(), e, options})
			}
			return sink
		}
	}
	subject := &deploymentSubject{&verdict.faultSink, object, e, options}
	for _, r := range e.applied {
		if r.checkDeployment != nil && (!r.NeedsCluster || !e.state.Stale()) {
			verdict.begin(r)
			verdict.old = nil
			r.checkDeployment(subject)
		}
	}
	return verdict.finish()
}
