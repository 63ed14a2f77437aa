package policies

import "github.com/zonewarden/zonewarden/cluster/workload"

var spreadMissing = Check{
	ID:           "spread-missing",
	Default:      Warn,
	Summary:      "A stored Deployment with several replicas qualifies for spread constraints but has none.",
	NeedsCluster: true,
	OnlyIn:       "the audit and check --cluster",
	onWorkload:   checkSpreadMissing,
}

func checkSpreadMissing(s *workloadSubject) (found findings) {
	if !s.options.Stored || len(s.object.Constraints) > 0 || s.hasOnePod() {
		return nil
	}
	if s.evaluator.wantsSpread(s.object, s.options.Namespace) {
		found.add(Fault{}, workload.ConstraintsPath, "is empty, so the pods may gather in one zone. "+
			"Zonewarden adds constraints at the next rollout, such as `kubectl rollout restart`.")
	}
	return found
}
